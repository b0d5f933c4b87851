"""What questions and conversations take and give. Scripts depend on these keys."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from rag.answer.result import Answer, Claim, Confidence, Layer, Media, Mode, Source
from rag.core.conversations import Conversation
from rag.retrieve.trace import Detected
from rag.serve.messages import Id, Located, Request, Scoped, ScopeReply
from rag.serve.messages.graph import GraphReply


class AnswerOptions(Scoped):
    """How to answer. In a `conversation`, an id or "new", it follows on and is stored.

    `reply_in` is a language's code, and `rewrite` what the question means, a line for each part.
    A `bot` lends its profile, language and desk settings.
    """

    top_k: int | None = Field(None, ge=1, le=1000)
    image: bytes | None = None
    mode: Mode = "answer"
    conversation: Id | Literal["new"] | None = None
    rewrite: str = ""
    reply_in: str | None = None
    model: str | None = None
    bot: str | None = None


class AskRequest(AnswerOptions):
    """Answer a question."""

    question: str


class QueryRequest(AnswerOptions):
    """Answer a question, and with `include_entities` give the graph of its sources."""

    query: str
    include_entities: bool = True


class FeedbackRequest(Request):
    """Rate a stored turn, or with no `thumb` take that back. A `comment` flags it."""

    turn: Id
    thumb: Literal["up", "down"] | None
    comment: str | None = None


class ConversationsRequest(Request):
    """List the conversations that have each word of a text."""

    text: str = ""


class ConversationRequest(Request):
    """Name a conversation."""

    conversation: Id


class TranscriptRequest(ConversationRequest):
    """Write a conversation with its sources, as Markdown or as a PDF."""

    format: Literal["md", "pdf"] = "md"


class Cited(Located):
    """A source of an answer, cited in it as [number]. `quotes` are offsets into its text."""

    number: int
    cited: bool
    quotes: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, source: Source) -> Self:
        """Describe a source."""
        return cls.at(
            source.passage, number=source.number, cited=source.cited, quotes=source.quotes
        )


class Missed(Located):
    """A passage that came closest before a refusal, and its score at the gate."""

    score: float


class AskReply(BaseModel):
    """An answer, its sources, and what checking each sentence found."""

    question: str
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
    confidence: Confidence | None = None
    short_answer: str = ""
    scopes: list[ScopeReply] = []

    @classmethod
    def of(cls, answer: Answer) -> Self:
        """Describe an answer."""
        misses = (miss for part in answer.leaves for miss in part.near_misses)
        return cls(
            question=answer.question,
            answer=answer.text,
            layer=answer.layer,
            sources=[Cited.of(each) for each in answer.sources],
            claims=answer.claims,
            faithfulness=answer.faithfulness,
            similarity=answer.similarity,
            gate_score=answer.gate_score,
            media=answer.media,
            conflicts=answer.conflicts,
            handoff=answer.handoff,
            detected=[each for part in answer.leaves for each in part.trace.detected],
            near_misses=[Missed.at(each.passage, score=each.score) for each in misses],
            understood=answer.rewrite.splitlines(),
            model=answer.model,
            conversation=answer.conversation,
            turn=answer.id,
            warnings=answer.notes,
            confidence=answer.confidence,
            short_answer=answer.short_answer,
            scopes=[scope for part in answer.leaves if (scope := ScopeReply.of(part.trace.scope))],
        )


class QueryReply(AskReply):
    """An answer, and the entities of its sources if those were asked for."""

    entity_graph: GraphReply | None


class FeedbackReply(BaseModel):
    """A turn's thumb and flag as they now stand."""

    turn: int
    thumb: Literal["up", "down"] | None
    comment: str | None


class ConversationReply(BaseModel):
    """A conversation, and the latest answer to each of its turns."""

    conversation: Conversation
    turns: list[AskReply]


class ConversationsReply(BaseModel):
    """Conversations, newest first."""

    conversations: list[Conversation]
