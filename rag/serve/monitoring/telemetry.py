"""Requests as Prometheus metrics and as OpenTelemetry spans."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from rag.core.documents import Stats
from rag.core.timeline import Step
from rag.serve.monitoring.events import RequestEvent

if TYPE_CHECKING:
    from opentelemetry.trace import Span

_BUCKETS = (
    0.001,
    0.0025,
    0.005,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    0.5,
    1,
    2.5,
    5,
    10,
    30,
    60,
    120,
    300,
)


class Metrics:
    """Counts since the process started."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        ours: dict[str, Any] = {"namespace": "throughline", "registry": self._registry}
        timed: dict[str, Any] = ours | {"buckets": _BUCKETS}
        self._requests = Counter("requests", "Requests.", ["operation", "outcome"], **ours)
        self._answers = Counter(
            "answers", "Answers, by the layer that gave them.", ["layer"], **ours
        )
        self._searches = Counter("searches", "Searches, by cache hit or miss.", ["cache"], **ours)
        self._seconds = Histogram("request_seconds", "A request's time.", ["operation"], **timed)
        self._stages = Histogram("stage_seconds", "A stage's time.", ["stage"], **timed)
        self._stored = Gauge("stored", "What the knowledge base holds.", ["what"], **ours)

    def add(self, event: RequestEvent) -> None:
        """Count a request."""
        self._requests.labels(event.operation, event.outcome).inc()
        self._seconds.labels(event.operation).observe(event.milliseconds / 1000)
        for stage, milliseconds in event.stages.items():
            self._stages.labels(stage).observe(milliseconds / 1000)
        if event.layer:
            self._answers.labels(event.layer).inc()
        if event.cached is not None:
            self._searches.labels("hit" if event.cached else "miss").inc()

    def exposition(self, stats: Stats) -> bytes:
        """Write the metrics in Prometheus's text format."""
        for what in ("files", "documents", "chunks", "entities", "edges"):
            self._stored.labels(what).set(getattr(stats, what))
        return generate_latest(self._registry)


class Spans:
    """Sends each request and its stages to a collector, in the background."""

    def __init__(self, endpoint: str) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        self._provider = TracerProvider(resource=Resource.create({"service.name": "throughline"}))
        exporter = OTLPSpanExporter(endpoint, timeout=5)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))

    def add(self, event: RequestEvent, fields: Mapping[str, Any], timeline: Step) -> None:
        """Send a request, under its caller's span if it named one, with its stages under it."""
        from opentelemetry.propagate import extract
        from opentelemetry.trace import SpanKind, StatusCode

        stages = {f"stage.{name}.ms": ms for name, ms in event.stages.items()}
        own = {"request_id": event.id, **fields, **stages}
        span = self._provider.get_tracer("throughline").start_span(
            event.operation,
            extract({"traceparent": event.traceparent}),
            SpanKind.SERVER,
            {f"throughline.{name}": value for name, value in own.items()},
            start_time=timeline.started,
        )
        if event.outcome == "failed":
            span.set_status(StatusCode.ERROR, event.error)
        self._add_steps(span, timeline)

    def close(self) -> None:
        """Send what waits, and stop."""
        self._provider.shutdown()

    def _add_steps(self, span: "Span", step: Step) -> None:
        """Send the steps within a span, and end it. One may go on after its client has left."""
        from opentelemetry.trace import StatusCode, set_span_in_context

        tracer = self._provider.get_tracer("throughline")
        for inner in step.steps:
            child = tracer.start_span(
                inner.name, set_span_in_context(span), start_time=inner.started
            )
            if inner.error:
                child.set_status(StatusCode.ERROR, inner.error)
            self._add_steps(child, inner)
        span.end(step.ended or None)
