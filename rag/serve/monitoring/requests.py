"""Watching requests: each is logged, counted, traced if that is wanted, and kept for a while."""

import logging
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime

import numpy as np

from rag.core.config.server import LogSettings
from rag.core.timeline import Step, recording
from rag.serve.messages.system import Fault, Latency, Traffic
from rag.serve.monitoring.events import CURRENT, RequestEvent
from rag.serve.monitoring.telemetry import Metrics, Spans

_log = logging.getLogger("rag.requests")
_KEPT = 10_000
_SHOWN = 10
_LEVELS = {"ok": logging.INFO, "rejected": logging.INFO, "failed": logging.ERROR}


class Monitor:
    """The latest requests of this process. Nothing of them is stored."""

    def __init__(self, settings: LogSettings) -> None:
        self.metrics = Metrics()
        self._spans = Spans(settings.otlp_endpoint) if settings.otlp_endpoint else None
        self._with_text = settings.text
        self._events: deque[RequestEvent] = deque(maxlen=_KEPT)
        self._lock, self._started = threading.Lock(), time.time()

    @contextmanager
    def watching(self, event: RequestEvent) -> Iterator[None]:
        """Time a request. One whose `operation` is empty by the end is forgotten."""
        token, started = CURRENT.set(event), time.perf_counter()
        timeline = Step("request")
        try:
            with recording(timeline) if self._spans else nullcontext():
                yield
        except Exception as error:
            event.fail(error)
            raise
        finally:
            event.milliseconds = 1000 * (time.perf_counter() - started)
            if event.operation:
                self._record(event, timeline)
            CURRENT.reset(token)

    def traffic(self) -> Traffic:
        """Sum up the requests that are kept."""
        with self._lock:
            events = list(self._events)
        operations: dict[str, list[float]] = defaultdict(list)
        stages: dict[str, list[float]] = defaultdict(list)
        for event in (each for each in events if each.outcome == "ok"):
            operations[event.operation].append(event.milliseconds)
            for stage, milliseconds in event.stages.items():
                stages[stage].append(milliseconds)
        outcomes, cached = Counter(e.outcome for e in events), Counter(e.cached for e in events)
        # The server's own come first, or callers' mistakes would crowd them out.
        faults = [e for kind in ("failed", "rejected") for e in events[::-1] if e.outcome == kind]
        return Traffic(
            since=datetime.fromtimestamp(
                events[0].started if len(events) == _KEPT else self._started
            ),
            requests=len(events),
            rejected=outcomes["rejected"],
            failed=outcomes["failed"],
            searches=cached[True] + cached[False],
            cache_hits=cached[True],
            operations={name: _latency(times) for name, times in sorted(operations.items())},
            stages={name: _latency(times) for name, times in stages.items()},
            layers=Counter(each.layer for each in events if each.layer),
            topics=dict(Counter(t for e in events for t in set(e.topics)).most_common(_SHOWN)),
            errors=[
                Fault(
                    at=datetime.fromtimestamp(e.started),
                    request_id=e.id,
                    operation=e.operation,
                    type=e.error,
                )
                for e in faults[:_SHOWN]
            ],
        )

    def close(self) -> None:
        """Send the spans that wait."""
        if self._spans:
            self._spans.close()

    def _record(self, event: RequestEvent, timeline: Step) -> None:
        names = ["operation", "outcome", "status", "error", "key", "layer"]
        if self._with_text:
            names.append("question")
        fields = {name: value for name in names if (value := getattr(event, name))}
        fields["ms"] = round(event.milliseconds, 1)
        _log.log(_LEVELS[event.outcome], "request", extra={"fields": fields})
        self.metrics.add(event)
        if self._spans:
            self._spans.add(event, fields, timeline)
        event.question = ""
        with self._lock:
            self._events.append(event)


def _latency(milliseconds: list[float]) -> Latency:
    p50, p95, p99 = np.percentile(milliseconds, [50, 95, 99]).tolist()
    return Latency(count=len(milliseconds), p50=p50, p95=p95, p99=p99)
