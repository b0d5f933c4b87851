"""Records of what awaits a person: gaps, conflicts, topics and handoffs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from rag.core.documents import Passage
from rag.core.times import Moment

Cause = Literal["refused", "missed", "unverified", "thumbs_down", "handoff"]
Trigger = Literal["intent", "struggling", "fallbacks", "code_word", "image", "taken"]
State = Literal["conflict", "clear", "not checked"]
Ruling = Literal["first", "second", "both"]

OPEN_CONFLICT = "This rests on an open conflict"  # how an answer's note about one begins
CAUSES: dict[Cause, str] = {
    "refused": "refused",
    "missed": "a missed part of a question",
    "unverified": "failed verification",
    "thumbs_down": "thumbs down",
    "handoff": "handed off",
}
TRIGGERS: dict[Trigger, str] = {
    "intent": "an intent that goes to a person",
    "struggling": "the model was struggling",
    "fallbacks": "repeated fallbacks",
    "code_word": "the code word",
    "image": "an image",
    "taken": "a person who took over",
}


@dataclass(frozen=True)
class Gap:
    """Unanswered questions of one meaning. `wordings` has the commonest first.

    `collection` is where they were asked, if that was one collection. `events` are the ids of
    the times that they were asked.
    """

    id: int
    wordings: tuple[str, ...]
    count: int
    causes: dict[Cause, int]
    last_asked: Moment
    collection: str
    events: tuple[int, ...]

    @property
    def question(self) -> str:
        """Its commonest wording."""
        return self.wordings[0]


@dataclass(frozen=True)
class Side:
    """One side of a conflict: a passage, and the offsets of the conflicting sentence in it."""

    passage: Passage
    start: int
    end: int

    @property
    def sentence(self) -> str:
        """The conflicting sentence."""
        return self.passage.text[self.start : self.end]


@dataclass(frozen=True)
class Conflict:
    """Two passages that disagree. It is open until a `ruling` says which prevails, or both."""

    id: int
    first: Side
    second: Side
    found_by: str
    reason: str
    ruling: Ruling | None


@dataclass(frozen=True)
class Topic:
    """A topic summary, and the ids of the entries that it cites. `model` is empty if it quotes."""

    title: str
    collection: str
    text: str
    cites: tuple[str, ...]
    model: str


@dataclass(frozen=True)
class Handoff:
    """A conversation that was handed to a person. It is in the queue until it is closed.

    `summary` quotes the user, and `brief` is the model's summary, if it wrote one. `channel` is
    platform/merchant/bot, where the user is a customer on a chat platform, and `customer` is that
    platform's id for them.
    """

    id: int
    conversation: int
    trigger: Trigger
    intent: str
    summary: str
    reasoning: str
    created_at: Moment
    paused_until: Moment
    closed_at: Moment | None
    has_image: bool
    brief: str = ""
    channel: str = ""
    merchant: str = ""
    customer: str = ""

    @property
    def is_pausing(self) -> bool:
        """Whether the assistant is silent in its conversation."""
        return self.closed_at is None and datetime.now() < self.paused_until
