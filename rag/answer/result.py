"""An answer, with all that is needed to check it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, get_args

from rag.core.documents import Passage
from rag.core.errors import INSTALLATION_NOTICES
from rag.retrieve.trace import Trace

Mode = Literal["answer", "quote", "summary"]
# A handoff goes to a person, whose reply is a turn too. The assistant is paused meanwhile.
DeskLayer = Literal["handoff", "paused", "person", "ignored"]
Layer = Literal[
    "fixed", "computed", "generated", "quoted", "clarify", "refused", "searched", DeskLayer
]
Standing = Literal["stored", "changed", "deleted"]
Verdict = Literal["supported", "corrected", "unsupported", "unchecked"]
Confidence = Literal["high", "medium", "low"]

LOW_CONFIDENCE = "Low confidence: this is the nearest that was found, and may not be the answer."
UNSUPPORTED = "[unsupported]"
STOPPED = "Stopped before the end."
_STRONGEST_FIRST: tuple[Layer, ...] = ("generated", "computed", "quoted", "clarify", "refused")


@dataclass(frozen=True)
class Source:
    """A passage behind an answer, cited in it as [number].

    `quotes` are offsets into its text: what the answer quotes, or what supports its sentences.
    In a stored answer, `standing` says whether the document has since been changed or deleted.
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
        """The sentence followed by its citations, or by "[unsupported]"."""
        tail = [UNSUPPORTED] if self.verdict == "unsupported" else [f"[{n}]" for n in self.sources]
        return " ".join([self.text, *tail])


@dataclass(frozen=True)
class NearMiss:
    """A passage that the gate read before a refusal, and its score there."""

    passage: Passage
    score: float


@dataclass(frozen=True)
class Media:
    """An image or a link to show with an answer. `source` is the number of its entry."""

    kind: Literal["image", "url"]
    address: str
    source: int
    score: float


@dataclass(frozen=True)
class Answer:
    """A reply to a question. The names of its fields are part of the stored format.

    Attributes:
        question: What was asked.
        text: The reply, with citations such as [1].
        layer: How it was made, such as "generated", "computed", "quoted" or "refused".
        sources: The passages behind it. Those that the text cites are marked `cited`.
        gate_score: How surely the documents hold the answer, from 0 to 1; None if not scored.
        notes: What was missing or went wrong, for the reader.
        trace: The search that found the passages.
        prompt: The messages that went to the LLM, if any did.
        prompted: The ids of the passages in those messages.
        timings_ms: The time of each stage other than the search.
        model: The LLM that was asked, if one was.
        claims: Each sentence that the LLM wrote, with the result of verifying it.
        near_misses: For a refusal, the best passages that the gate read.
        rewrite: The question as it was understood, if that differs.
        parts: For a compound question, the answer to each part, with its own trace.
        choices: For "Which document do you mean?", a passage that stands for each option.
        drew_on: A passage without text for each other document whose words it may repeat, such
            as those behind earlier turns. A purge of one of them clears this answer too.
        id: Its id once it is stored in a `conversation`.
        redoes: If it answers a turn again, the id of that turn's first answer.
        flag: A reader's comment, if the turn is flagged.
        similarity: For a fixed reply, the similarity of the question to the FAQ entry's.
        media: The images and links of the cited entries.
        conflicts: The ids of the open conflicts that it relies on.
        handoff: The id of the handoff that it began or waits on.
        confidence: How likely it is to be right, in a word; None if that was not judged.
        short_answer: The few quoted words that answer, with which the text opens; or nothing.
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
    confidence: Confidence | None = None
    short_answer: str = ""

    @property
    def standalone(self) -> str:
        """The question in words that need no earlier turn."""
        return self.rewrite or self.question

    @property
    def own_notes(self) -> tuple[str, ...]:
        """Its notes, less those that every answer would repeat, as that there is no LLM."""
        return tuple(note for note in self.notes if not note.startswith(INSTALLATION_NOTICES))

    @property
    def topic(self) -> str:
        """The standalone question on one line, under which ratings and marks are kept."""
        return " ".join(self.standalone.splitlines())

    @property
    def faithfulness(self) -> float | None:
        """The share of its sentences that their sources support; None if not all were checked."""
        if self.layer in ("fixed", "computed", "quoted"):
            return 1.0
        if not self.claims or any(claim.verdict == "unchecked" for claim in self.claims):
            return None
        return sum(claim.holds for claim in self.claims) / len(self.claims)

    @property
    def trusted(self) -> str:
        """Its text without the unsupported sentences."""
        text = self.text
        for claim in self.claims:
            text = text.replace(claim.marked, "") if claim.verdict == "unsupported" else text
        return text.strip()

    @property
    def leaves(self) -> tuple["Answer", ...]:
        """Its parts if it has any, or else a tuple of itself."""
        return self.parts or (self,)

    def with_notes(self, *notes: str) -> "Answer":
        """Return a copy with more notes."""
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def with_documents_of(self, earlier: Iterable["Answer"]) -> "Answer":
        """Return a copy whose `drew_on` includes the documents behind some earlier answers."""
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
        judged = [part.confidence for part in parts if part.confidence]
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
            confidence=max(judged, key=get_args(Confidence).index, default=None),
            parts=tuple(parts),
            drew_on=tuple(dict.fromkeys(each for part in parts for each in part.drew_on)),
        )
