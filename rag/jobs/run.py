"""What a handler sees of the job that it runs."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rag.core.documents import OnProgress, Progress
from rag.core.jobs import STOPPING, Item, JobState
from store import jobs
from store.database import Database

_SETTLED = 3  # seconds of work before an estimate is worth showing


class Stopped(BaseException):
    """Ends a run from within `report`. It is no Exception, so no handler takes it for a fault."""


class JobRun:
    """One stretch of work on a job. A long wait in it should end when `stopping` is set."""

    def __init__(
        self, database: Database, job_id: int, secret: str | None, on_progress: OnProgress
    ) -> None:
        self.id, self.secret = job_id, secret
        self.arguments: Mapping[str, Any] = {}
        self.ending: JobState | None = None
        self.stopping = threading.Event()
        self.is_patient = False
        self.progress = Progress("Starting", 0)
        self._database, self._on_progress = database, on_progress
        self._first: tuple[float, float] | None = None  # a time, and the fraction done by then
        self._position, self._label, self._done, self._share = 0, "", 0.0, 1.0

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the pace so far."""
        if self._first is None:
            return None
        seconds, gained = time.monotonic() - self._first[0], self.progress.fraction - self._first[1]
        is_known = seconds > _SETTLED and gained > 0 and self.progress.fraction < 1
        return seconds * (1 - self.progress.fraction) / gained if is_known else None

    def stop(self, state: JobState) -> None:
        """End it at its next report, into a state."""
        self.ending, self.progress = state, replace(self.progress, message=STOPPING)
        self.stopping.set()

    def items(self) -> Iterator[Item]:
        """Yield each item that has not ended. Until the next, `report` and `finish` are of it."""
        with self._database.read() as cursor:
            stored = jobs.items(cursor, self.id)
        total = sum(item.weight for _, item, _ in stored) or 1
        self._done = sum(item.weight for _, item, outcome in stored if outcome) / total
        for number, (position, item, outcome) in enumerate(stored, start=1):
            if outcome is None:
                self._position, self._share = position, item.weight / total
                self._label = f"{item.label} ({number} of {len(stored)})"
                self.report(Progress("", 0))
                with self._database.read() as cursor:
                    row = jobs.content(cursor, self.id, position)
                if row:  # else it was purged meanwhile
                    yield replace(item, content=row[0])
                self._done += self._share
        self._label, self._done, self._share = "", 1.0, 0.0

    def finish(self, outcome: Mapping[str, Any], *, ok: bool, keep_content: bool = False) -> None:
        """Record how the item ended. A retry takes up those that are not `ok`."""
        with self._database.record() as cursor:
            jobs.finish_item(cursor, self.id, self._position, outcome, ok, keep_content)

    def report(self, step: Progress) -> None:
        """Say how far the item has come, or the job if it has none. This is where it stops."""
        if self.ending:
            raise Stopped
        fraction = min(1.0, max(self.progress.fraction, self._done + step.fraction * self._share))
        self.progress = Progress(": ".join(filter(None, (self._label, step.message))), fraction)
        self._first = self._first or (time.monotonic(), fraction)
        try:
            self._on_progress(self.progress)
        except Exception as error:
            self.ending = "cancelled"
            raise Stopped from error


Handler = Callable[[JobRun], str]  # it returns a message, if it has one
