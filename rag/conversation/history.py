"""Recording answered questions, and reading them back."""

from collections.abc import Callable
from dataclasses import replace

from pydantic import TypeAdapter

from rag.answer.result import Answer, Standing
from rag.core.conversations import Conversation
from rag.core.errors import NotFoundError
from store import conversations, documents
from store.database import Cursor, Database

_ANSWER = TypeAdapter(Answer)
_STANDINGS: dict[bool | None, Standing] = {True: "stored", False: "changed", None: "deleted"}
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
    with database.record() as cursor:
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
        found = [_ANSWER.validate_json(detail) for _, _, detail in messages if detail]
        passages = [source.passage for answer in found for source in answer.sources]
        standings = (_STANDINGS[each] for each in documents.standings(cursor, passages))
    return [
        replace(answer, sources=tuple(replace(s, standing=next(standings)) for s in answer.sources))
        for answer in found
    ]


def rewrite(cursor: Cursor, change: Callable[[Answer], Answer]) -> int:
    """Apply a change to every stored answer, and count those that it affected."""
    affected = 0
    for message_id, detail in conversations.details(cursor):
        before = _ANSWER.validate_json(detail)
        if (after := change(before)) != before:
            detail = _ANSWER.dump_json(after).decode()
            conversations.replace_message(cursor, message_id, after.text, detail)
            affected += 1
    return affected


def _require(cursor: Cursor, conversation_id: int) -> None:
    if not conversations.exists(cursor, conversation_id):
        raise NotFoundError(f"There is no conversation {conversation_id}.")
