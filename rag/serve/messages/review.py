"""What the operations on gaps, conflicts, topics and handoffs take and give."""

from typing import Self

from pydantic import BaseModel, Field

from rag.core.review import Conflict, Gap, Handoff, Ruling, Side, State, Topic
from rag.serve.messages import Id, Located, Request
from rag.serve.messages.chat import AskReply


class ItemRequest(Request):
    """Name a gap or a handoff."""

    id: Id


class AnswerGapRequest(ItemRequest):
    """Close a gap with an FAQ entry; by default under its commonest wording."""

    text: str
    question: str | None = None
    wordings: tuple[str, ...] | None = None
    collection: str | None = None
    images: tuple[str, ...] = ()
    links: tuple[str, ...] = ()


class RulingRequest(ItemRequest):
    """Say which side of a conflict prevails, or that both hold. With none, it is open again."""

    ruling: Ruling | None


class ReviewRequest(Request):
    """Look for conflicts and topics. A `model` of "" uses no LLM."""

    model: str | None = None


class PersonRequest(ItemRequest):
    """Reply in a conversation that was handed off, and perhaps `resume` the assistant.

    With `closed_too`, it is delivered even if the handoff has left the queue meanwhile.
    """

    text: str
    resume: bool = False
    closed_too: bool = False


class GapsReply(BaseModel):
    """The open gaps, most often asked first."""

    gaps: list[Gap]


class AnswerGapReply(BaseModel):
    """The id of the new entry."""

    record_id: str


class RerunReply(BaseModel):
    """Whether a gap has closed, and what its question is answered with now."""

    closed: bool
    reply: AskReply


class Stated(Located):
    """A passage, and the sentence of it that is in conflict."""

    sentence: str

    @classmethod
    def of(cls, side: Side) -> Self:
        """Describe a side."""
        return cls.at(side.passage, sentence=side.sentence)


class Disagreement(BaseModel):
    """Two passages that disagree. It is open while it has no `ruling`."""

    id: int
    first: Stated
    second: Stated
    found_by: str
    reason: str
    ruling: Ruling | None

    @classmethod
    def of(cls, conflict: Conflict) -> Self:
        """Describe a conflict."""
        sides = {"first": Stated.of(conflict.first), "second": Stated.of(conflict.second)}
        return cls(**vars(conflict) | sides)


class ConflictsReply(BaseModel):
    """The conflicts, and how many passages are in each state."""

    conflicts: list[Disagreement]
    states: dict[State, int]


class TopicsReply(BaseModel):
    """The topic summaries."""

    topics: list[Topic]
    boost: float = Field(1, description="What a summary's score is multiplied by for an overview.")


class HandoffsReply(BaseModel):
    """The queue, longest waiting first."""

    handoffs: list[Handoff]
