"""Conversations and their messages. A turn is a question and its answer, under the answer's id."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rag.core.conversations import Conversation
from store.access import owners
from store.database import Cursor, new_ids, scalar
from store.key_value import PREFERENCES
from store.support.cleanup import delete_desk_records


class StoredTurn(NamedTuple):
    """A stored answer. `detail` is JSON: its question, sources, checks and trace."""

    id: int
    conversation_id: int
    detail: str
    flag: str | None


_TURNS = f"""SELECT id, conversation_id, detail, flag FROM messages
             WHERE detail IS NOT NULL AND {owners.is_shown("conversation_id")}"""


def create(cursor: Cursor, title: str) -> int:
    """Start a conversation and return its id."""
    [id_] = new_ids(cursor, 1)
    cursor.execute("INSERT INTO conversations VALUES (?, ?, ?, [])", [id_, title, datetime.now()])
    owners.claim(cursor, id_)
    return id_


def exists(cursor: Cursor, conversation_id: int) -> bool:
    """Tell whether there is such a conversation that the viewer may see."""
    query = f"SELECT 1 FROM conversations c WHERE id = ? AND {owners.is_shown('c.id')}"
    return bool(scalar(cursor, query, [conversation_id]))


def listing(cursor: Cursor, pieces: Sequence[str]) -> list[Conversation]:
    """List those that have every piece in their title, tags, messages or flags; newest first."""
    rows = cursor.execute(
        f"""
        SELECT c.id, title, started_at, coalesce(tags, []), count(flag)
        FROM conversations c LEFT JOIN messages m ON m.conversation_id = c.id
        WHERE {owners.is_shown("c.id")}
        GROUP BY c.id, title, started_at, tags
        HAVING coalesce(list_bool_and([
            contains(strip_accents(lower(concat_ws(
                ' ', title, array_to_string(tags, ' '), string_agg(text), string_agg(flag)
            ))), strip_accents(lower(piece))) FOR piece IN ?::VARCHAR[]
        ]), true)
        ORDER BY c.id DESC
        """,
        [list(pieces)],
    ).fetchall()
    return [
        Conversation(id_, title, at, tuple(tags), flags) for id_, title, at, tags, flags in rows
    ]


def rename(cursor: Cursor, conversation_id: int, title: str) -> None:
    """Give a conversation another title."""
    cursor.execute("UPDATE conversations SET title = ? WHERE id = ?", [title, conversation_id])


def tag(cursor: Cursor, conversation_id: int, tags: Sequence[str]) -> None:
    """Replace a conversation's tags."""
    cursor.execute("UPDATE conversations SET tags = ? WHERE id = ?", [list(tags), conversation_id])


def clear(cursor: Cursor, conversation_id: int) -> None:
    """Remove a conversation's messages, and what the support desk recorded about them."""
    cursor.execute("DELETE FROM messages WHERE conversation_id = ?", [conversation_id])
    delete_desk_records(cursor, conversation_id)
    save_unanswered(cursor, conversation_id, {})


def unanswered(cursor: Cursor, conversation_id: int) -> dict[str, str]:
    """Return the questions that were put and have no turn yet, each by its key."""
    return dict(json.loads(PREFERENCES.get(cursor, f"unanswered in {conversation_id}") or "{}"))


def save_unanswered(cursor: Cursor, conversation_id: int, questions: dict[str, str]) -> None:
    """Replace those."""
    if questions:
        PREFERENCES.put(cursor, f"unanswered in {conversation_id}", json.dumps(questions))
    else:
        PREFERENCES.remove(cursor, f"unanswered in {conversation_id}")


def remove(cursor: Cursor, conversation_id: int) -> None:
    """Remove a conversation."""
    clear(cursor, conversation_id)
    cursor.execute("DELETE FROM conversations WHERE id = ?", [conversation_id])
    cursor.execute("DELETE FROM customers WHERE conversation_id = ?", [conversation_id])
    owners.forget(cursor, "?", [conversation_id])


def add_turn(cursor: Cursor, conversation_id: int, question: str, text: str, detail: str) -> int:
    """Append a turn and return its id. An untitled conversation takes the question as its title."""
    ids = sorted(new_ids(cursor, 2))
    messages = (("user", question, None), ("assistant", text, detail))
    for id_, message in zip(ids, messages, strict=True):
        cursor.execute(
            "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, NULL)",
            [id_, conversation_id, *message, datetime.now()],
        )
    cursor.execute(
        "UPDATE conversations SET title = ? WHERE id = ? AND title = ''",
        [question, conversation_id],
    )
    if question:  # a person's reply has none, and cites nothing
        owners.widen(cursor, conversation_id)
    return ids[-1]


def turns(cursor: Cursor, conversation_id: int | None = None) -> list[StoredTurn]:
    """Return a conversation's turns, or all; oldest first."""
    query = f"{_TURNS} AND coalesce(conversation_id = ?, true) ORDER BY id"
    return [StoredTurn(*row) for row in cursor.execute(query, [conversation_id]).fetchall()]


def turn(cursor: Cursor, turn_id: int) -> StoredTurn | None:
    """Return a turn, or None if there is no such turn."""
    row = cursor.execute(f"{_TURNS} AND id = ?", [turn_id]).fetchone()
    return StoredTurn(*row) if row else None


def questions_elsewhere(cursor: Cursor, conversation_id: int | None, limit: int) -> dict[int, str]:
    """Return the questions of the latest turns of the viewer's other conversations, by turn."""
    rows = cursor.execute(
        f"""
        SELECT id, lag(text) OVER (PARTITION BY conversation_id ORDER BY id) FROM messages
        WHERE conversation_id IS DISTINCT FROM ? AND {owners.is_by_viewer("conversation_id")}
        QUALIFY role = 'assistant' ORDER BY id DESC LIMIT ?
        """,
        [conversation_id, limit],
    )
    return dict(rows.fetchall())


def replace_answer(cursor: Cursor, turn_id: int, text: str, detail: str) -> None:
    """Change what an answer says."""
    cursor.execute("UPDATE messages SET text = ?, detail = ? WHERE id = ?", [text, detail, turn_id])


def flag(cursor: Cursor, turn_id: int, comment: str | None) -> None:
    """Flag an answer with a comment, or with None take the flag off."""
    cursor.execute("UPDATE messages SET flag = ? WHERE id = ?", [comment, turn_id])
