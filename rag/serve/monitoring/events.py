"""The log entry of the current request, to which operations add their searches and answers."""

import secrets
import time
from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from rag.answer.result import Answer
from rag.core import errors
from rag.retrieve.trace import Trace

Outcome = Literal["ok", "rejected", "failed"]

_SERVER_ERRORS = (
    errors.ModelUnavailableError,
    errors.SearchError,
    errors.StoreError,
    errors.VirusScannerError,
)
_CALLER_ERRORS = (errors.ReadOnlyError, errors.WrongPathError)


@dataclass
class RequestEvent:
    """A request is `rejected` for the caller's mistake, and has `failed` for the server's."""

    operation: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    started: float = field(default_factory=time.time)
    milliseconds: float = 0
    outcome: Outcome = "ok"
    status: int = 0
    error: str = ""
    key: str = ""
    traceparent: str = ""
    question: str = ""
    layer: str = ""
    cached: bool | None = None
    topics: tuple[str, ...] = ()
    stages: Counter[str] = field(default_factory=Counter)

    def fail(self, error: BaseException) -> None:
        """Note what ended the request."""
        is_server_error = isinstance(error, _SERVER_ERRORS) and not isinstance(
            error, _CALLER_ERRORS
        )
        is_expected = isinstance(error, errors.ThroughlineError) and not is_server_error
        self.outcome, self.error = "rejected" if is_expected else "failed", type(error).__name__


CURRENT: ContextVar[RequestEvent | None] = ContextVar("event", default=None)


def note_search(trace: Trace) -> None:
    """Add a search to the request under way, if one is watched."""
    if (event := CURRENT.get()) and trace.timings_ms["total"]:  # some turns need no search
        event.question, event.cached = trace.query, trace.cached
        event.stages.update({n: ms for n, ms in trace.timings_ms.items() if n != "total"})
        best = [each.passage.title for each in trace.results[:1] if each.passage.title]
        event.topics += tuple(trace.entities or best)


def note_answer(answer: Answer) -> None:
    """Add an answer and its searches. A refusal's near misses do not count as its topics."""
    if event := CURRENT.get():
        for part in answer.leaves:
            topics = event.topics + tuple(part.trace.entities)
            note_search(part.trace)
            event.stages.update({n: ms for n, ms in part.timings_ms.items() if n != "total"})
            event.topics = topics if part.layer == "refused" else event.topics
        event.question = answer.question
        event.layer = "" if answer.layer == "searched" else answer.layer
