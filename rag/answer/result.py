"""An answer, with all that is needed to check it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from rag.core.documents import Passage
from rag.retrieve.trace import Trace

Mode = Literal["answer", "quote", "summary"]
# A handoff goes to a person, whose reply is a turn too. The assistant is paused meanwhile.
DeskLayer = Literal["handoff", "paused", "person", "ignored"]
Layer = Literal["fixed", "generated", "quoted", "clarify", "refused", "searched", DeskLayer]
Standing = Literal["stored", "changed", "deleted"]
Verdict = Literal["supported", "corrected", "unsupported", "unchecked"]

UNSUPPORTED = "[unsupported]"
STOPPED = "Stopped before the end."
_STRONGEST_FIRST: tuple[Layer, ...] = ("generated", "quoted", "clarify", "refused")


@dataclass(frozen=True)
class Source:
    """A passage behind an answer, cited in it as [number].

    `quotes` are offsets into its text: what the answer quotes, or what supports its sentences.
    In a stored answer, `standing` says what has become of the document since.
    """

    number: int
    passage: Passage
    cited: bool
    quotes: tuple[tuple[int, int], ...] = ()
    standing: Standing = "stored"


@dataclass(frozen=True)
class Claim:
    """A sentence that the model wrote, the numbers of its sources, and what checking it found."""

    text: str
    sources: tuple[int, ...]
    verdict: Verdict
    reason: str = ""

    @property
    def holds(self) -> bool:
        """Whether its sources support it."""
        return self.verdict in ("supported", "corrected")

    @property
    def marked(self) -> str:
        """The sentence with its citations, or with the mark of having no support."""
        tail = [UNSUPPORTED] if self.verdict == "unsupported" else [f"[{n}]" for n in self.sources]
        return " ".join([self.text, *tail])


@dataclass(frozen=True)
class NearMiss:
    """A passage that the gate read before a refusal, and its score there."""

    passage: Passage
    score: float


@dataclass(frozen=True)
class Media:
    """An image or a link of the entry that is an answer's source number `source`."""

    kind: Literal["image", "url"]
    address: str
    source: int
    score: float


@dataclass(frozen=True)
class Answer:
    """A reply to a question.

    `layer` says how it was made, and `gate_score` how surely the documents hold the answer (None
    where that was not scored). `notes` tell the reader what was missing or went wrong.
    `prompt` is the messages that went to the model, if any did, and `prompted` the ids of the
    passages in them. `timings_ms` has the stages other than the search.

    `rewrite` is the question as it was understood, where that differs. A compound question has
    `parts`, each an answer with its own trace. `choices` stand for the documents that a question
    back offers, and `drew_on` for those behind the earlier turns that this one saw.

    A fixed reply has the `similarity` of the question to its entry's. `conflicts` are the ids of
    the open ones that it rests on, and `handoff` is the id of one that it began or waits on.

    Once stored, an answer has an `id`, a `conversation`, and perhaps a `flag`: a reader's comment.
    If it answers an earlier turn again, `redoes` is the id of that turn's first answer.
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
    mode: Mode = "answer"
    model: str = ""
    claims: tuple[Claim, ...] = ()
    near_misses: tuple[NearMiss, ...] = ()
    rewrite: str = ""
    parts: tuple["Answer", ...] = ()
    choices: tuple[Passage, ...] = ()
    drew_on: tuple[Passage, ...] = ()
    first_token_ms: float | None = None
    id: int | None = None
    conversation: int | None = None
    redoes: int | None = None
    flag: str | None = None
    similarity: float | None = None
    media: tuple[Media, ...] = ()
    conflicts: tuple[int, ...] = ()
    handoff: int | None = None

    @property
    def standalone(self) -> str:
        """The question in words that need no earlier turn."""
        return self.rewrite or self.question

    @property
    def topic(self) -> str:
        """The standalone question on one line, under which ratings and marks are kept."""
        return " ".join(self.standalone.splitlines())

    @property
    def faithfulness(self) -> float | None:
        """The share of its sentences that their sources support; None if not all were checked."""
        if self.layer in ("fixed", "quoted"):
            return 1.0
        if not self.claims or any(claim.verdict == "unchecked" for claim in self.claims):
            return None
        return sum(claim.holds for claim in self.claims) / len(self.claims)

    @property
    def trusted(self) -> str:
        """Its text less the sentences that have no support."""
        text = self.text
        for claim in self.claims:
            text = text.replace(claim.marked, "") if claim.verdict == "unsupported" else text
        return text.strip()

    @property
    def leaves(self) -> tuple["Answer", ...]:
        """Its parts, or else itself."""
        return self.parts or (self,)

    def with_notes(self, *notes: str) -> "Answer":
        """Return it with more notes."""
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def with_documents_of(self, earlier: Iterable["Answer"]) -> "Answer":
        """Return it with a record of the documents behind some earlier answers that it saw."""
        passages = list(self.drew_on)
        for leaf in (leaf for answer in earlier for leaf in answer.leaves):
            passages += [*leaf.drew_on, *leaf.choices, *(each.passage for each in leaf.sources)]
        return replace(self, drew_on=tuple({p.document_id: p.blank for p in passages}.values()))

    def map_parts(self, change: Callable[["Answer"], "Answer"]) -> "Answer":
        """Apply a change to each of its parts, and then to itself."""
        return change(replace(self, parts=tuple(map(change, self.parts))))

    @classmethod
    def of_search(cls, trace: Trace) -> "Answer":
        """Present a bare search as a turn of a conversation: its results, and no text."""
        sources = tuple(Source(n, each, True) for n, each in enumerate(trace.passages, start=1))
        return cls(trace.query, "", "searched", sources, None, trace.warnings, trace)

    @classmethod
    def of_parts(cls, parts: Sequence["Answer"]) -> "Answer":
        """Join the answers to a compound question. Quote mode adds no words of its own."""
        if len(parts) == 1:
            return parts[0]
        first = parts[0]
        texts = (p.text if p.mode == "quote" else f"## {p.question}\n{p.text}" for p in parts)
        scores = [part.gate_score for part in parts if part.gate_score is not None]
        return cls(
            question=first.question,
            text="\n\n".join(texts),
            layer=min((part.layer for part in parts), key=_STRONGEST_FIRST.index),
            sources=tuple(source for part in parts for source in part.sources),
            gate_score=max(scores, default=None),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            trace=first.trace,
            mode=first.mode,
            model=max(part.model for part in parts),
            claims=tuple(claim for part in parts for claim in part.claims),
            media=tuple(each for part in parts for each in part.media),
            conflicts=tuple(dict.fromkeys(each for part in parts for each in part.conflicts)),
            parts=tuple(parts),
            drew_on=tuple(dict.fromkeys(each for part in parts for each in part.drew_on)),
        )
