"""An answer, with all that is needed to check it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from rag.core.documents import Passage
from rag.retrieve.trace import Trace

Mode = Literal["answer", "quote"]
Layer = Literal["generated", "quoted", "refused", "searched"]
Standing = Literal["stored", "changed", "deleted"]

REFUSAL = "I don't have that information in my knowledge base."


@dataclass(frozen=True)
class Source:
    """A passage behind an answer, cited in it as [number]. `quotes` are offsets into its text.

    In a stored answer, `standing` says what has become of the document since.
    """

    number: int
    passage: Passage
    cited: bool
    quotes: tuple[tuple[int, int], ...] = ()
    standing: Standing = "stored"


@dataclass(frozen=True)
class Answer:
    """A reply to a question.

    `layer` says how it was made, and `gate_score` how surely the documents hold the answer (None
    where that could not be scored). `notes` tell the reader what was missing or went wrong.
    `prompt` is the messages that went to the model, if any did, and `prompted` the ids of the
    passages in them. `timings_ms` has the stages after the search.
    """

    question: str
    text: str
    layer: Layer
    sources: tuple[Source, ...]
    gate_score: float | None
    notes: tuple[str, ...]
    trace: Trace
    prompt: tuple[dict[str, str], ...] = ()
    prompted: tuple[int, ...] = ()
    timings_ms: dict[str, float] = field(default_factory=dict)
    asked_at: datetime = field(default_factory=datetime.now)

    @classmethod
    def of_search(cls, trace: Trace) -> "Answer":
        """Present a bare search as a turn of a conversation: its results, and no text."""
        sources = tuple(Source(n, each, True) for n, each in enumerate(trace.passages, start=1))
        return cls(trace.query, "", "searched", sources, None, trace.warnings, trace)
