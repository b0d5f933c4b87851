"""Conversations and their messages."""

from datetime import datetime

from rag.core.conversations import Conversation
from store.database import Cursor, new_ids, scalar


def create(cursor: Cursor, title: str) -> int:
    """Start a conversation and return its id."""
    [id_] = new_ids(cursor, 1)
    cursor.execute("INSERT INTO conversations VALUES (?, ?, ?)", [id_, title, datetime.now()])
    return id_


def exists(cursor: Cursor, conversation_id: int) -> bool:
    """Tell whether there is such a conversation."""
    return bool(scalar(cursor, "SELECT 1 FROM conversations WHERE id = ?", [conversation_id]))


def listing(cursor: Cursor) -> list[Conversation]:
    """List conversations, newest first."""
    rows = cursor.execute("SELECT id, title, started_at FROM conversations ORDER BY id DESC")
    return [Conversation(*row) for row in rows.fetchall()]


def add_message(
    cursor: Cursor, conversation_id: int, role: str, text: str, detail: str | None = None
) -> None:
    """Append a message. An answer's `detail` is JSON: its sources, gate score and trace."""
    cursor.execute(
        "INSERT INTO messages VALUES (nextval('ids'), ?, ?, ?, ?, ?)",
        [conversation_id, role, text, detail, datetime.now()],
    )


def messages(cursor: Cursor, conversation_id: int) -> list[tuple[str, str, str | None]]:
    """Return the role, text and detail of each message, oldest first."""
    return cursor.execute(
        "SELECT role, text, detail FROM messages WHERE conversation_id = ? ORDER BY id",
        [conversation_id],
    ).fetchall()


def details(cursor: Cursor) -> list[tuple[int, str]]:
    """Return the id and detail of every answer."""
    return cursor.execute("SELECT id, detail FROM messages WHERE detail IS NOT NULL").fetchall()


def replace_message(cursor: Cursor, message_id: int, text: str, detail: str) -> None:
    """Change what a message says."""
    cursor.execute(
        "UPDATE messages SET text = ?, detail = ? WHERE id = ?", [text, detail, message_id]
    )
