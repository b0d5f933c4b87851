"""What questions and conversations take and give. Scripts depend on these keys."""

from typing import Literal, Self

from pydantic import BaseModel

from rag.answer.result import Answer, Claim, Layer, Media, Mode
from rag.core.conversations import Conversation
from rag.retrieve.trace import Detected
from rag.serve.messages import Id, Located, Request, Scoped


class AskRequest(Scoped):
    """Answer a question. In a `conversation`, an id or "new", it follows on and is stored.

    `reply_in` is a language's code, and `rewrite` what the question means, a line for each part.
    """

    question: str
    image: bytes | None = None
    mode: Mode = "answer"
    conversation: Id | Literal["new"] | None = None
    rewrite: str = ""
    reply_in: str | None = None
    model: str | None = None


class ConversationsRequest(Request):
    """List the conversations that have each word of a text."""

    text: str = ""


class TranscriptRequest(Request):
    """Write a conversation with its sources, as Markdown or as a PDF."""

    conversation: Id
    to: Literal["md", "pdf"] = "md"


class Cited(Located):
    """A source of an answer, cited in it as [number]. `quotes` are offsets into its text."""

    number: int
    cited: bool
    quotes: tuple[tuple[int, int], ...]


class Missed(Located):
    """A passage that came closest before a refusal, and its score at the gate."""

    score: float


class AskReply(BaseModel):
    """An answer, its sources, and what checking each sentence found."""

    answer: str
    layer: Layer
    sources: list[Cited]
    claims: tuple[Claim, ...]
    faithfulness: float | None
    similarity: float | None
    gate_score: float | None
    media: tuple[Media, ...]
    conflicts: tuple[int, ...]
    handoff: int | None
    detected: list[Detected]
    near_misses: list[Missed]
    understood: list[str]
    model: str
    conversation: int | None
    turn: int | None
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, answer: Answer) -> Self:
        """Describe an answer."""
        same: tuple[str, ...] = (
            "layer",
            "claims",
            "faithfulness",
            "gate_score",
            "model",
            "conversation",
        )
        same += ("similarity", "media", "conflicts", "handoff")
        misses = (miss for part in answer.leaves for miss in part.near_misses)
        return cls(
            **{name: getattr(answer, name) for name in same},
            answer=answer.text,
            turn=answer.id,
            detected=[each for part in answer.leaves for each in part.trace.detected],
            sources=[
                Cited.at(each.passage, number=each.number, cited=each.cited, quotes=each.quotes)
                for each in answer.sources
            ],
            near_misses=[Missed.at(each.passage, score=each.score) for each in misses],
            understood=answer.rewrite.splitlines(),
            warnings=answer.notes,
        )


class ConversationsReply(BaseModel):
    """Conversations, newest first."""

    conversations: list[Conversation]
