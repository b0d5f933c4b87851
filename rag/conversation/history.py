"""Recording answered questions, and reading them back."""

from dataclasses import replace

from pydantic import TypeAdapter

from rag.answer.result import Answer
from rag.core.conversations import Conversation
from rag.core.errors import NotFoundError
from store import conversations
from store.database import Cursor, Database

_ANSWER = TypeAdapter(Answer)
_RUNNERS_UP = 20  # candidates kept beyond the results; each carries its passage's text


def listing(database: Database) -> list[Conversation]:
    """List conversations, newest first."""
    with database.read() as cursor:
        return conversations.listing(cursor)


def record(database: Database, answer: Answer, conversation_id: int | None) -> int:
    """Store a question and its answer together, the answer with its sources and trace."""
    trace = answer.trace
    last = max((result.rank for result in trace.results), default=0)
    kept = replace(trace, candidates=trace.candidates[: last + _RUNNERS_UP])
    detail = _ANSWER.dump_json(replace(answer, trace=kept)).decode()
    with database.write() as cursor:
        if conversation_id is None:
            conversation_id = conversations.create(cursor, answer.question)
        _require(cursor, conversation_id)
        conversations.add_message(cursor, conversation_id, "user", answer.question)
        conversations.add_message(cursor, conversation_id, "assistant", answer.text, detail)
    return conversation_id


def answers(database: Database, conversation_id: int) -> list[Answer]:
    """Return a conversation's answers, oldest first."""
    with database.read() as cursor:
        _require(cursor, conversation_id)
        messages = conversations.messages(cursor, conversation_id)
    return [_ANSWER.validate_json(detail) for _, _, detail in messages if detail]


def _require(cursor: Cursor, conversation_id: int) -> None:
    if not conversations.exists(cursor, conversation_id):
        raise NotFoundError(f"There is no conversation {conversation_id}.")
