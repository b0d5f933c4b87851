"""The queue of conversations that were handed to a person."""

from dataclasses import astuple
from datetime import datetime

from rag.core.review import Handoff
from store.access import owners
from store.database import Cursor, new_ids, scalar

_IS_IN_REACH = owners.is_in_reach("conversation_id")


def add(cursor: Cursor, handoff: Handoff, image: bytes | None) -> int:
    """Queue a handoff in place of any that its conversation still has, and return its id."""
    cursor.execute(
        "UPDATE handoffs SET closed_at = ? WHERE conversation_id = ? AND closed_at IS NULL",
        [handoff.created_at, handoff.conversation],
    )
    [id_] = new_ids(cursor, 1)
    values = [id_, *astuple(handoff)[1:9], image]
    cursor.execute("INSERT INTO handoffs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    if handoff.brief:
        cursor.execute("INSERT INTO handoff_briefs VALUES (?, ?)", [id_, handoff.brief])
    return id_


def listing(cursor: Cursor, conversation_id: int | None = None) -> list[Handoff]:
    """List a conversation's handoffs, or all; oldest first."""
    rows = cursor.execute(
        f"""
        SELECT h.* REPLACE (image IS NOT NULL AS image), coalesce(text, ''), coalesce(channel, ''),
               coalesce((SELECT merchant FROM owners WHERE owners.id = conversation_id), '')
        FROM handoffs h LEFT JOIN handoff_briefs ON handoff_id = id
             LEFT JOIN customers USING (conversation_id)
        WHERE coalesce(conversation_id = ?, true) AND {_IS_IN_REACH} ORDER BY h.id
        """,
        [conversation_id],
    )
    return [Handoff(*row) for row in rows.fetchall()]


def image(cursor: Cursor, handoff_id: int) -> bytes | None:
    """Return the image that was handed off."""
    query = f"SELECT image FROM handoffs WHERE id = ? AND {_IS_IN_REACH}"
    found: bytes | None = scalar(cursor, query, [handoff_id])
    return found


def set_image(cursor: Cursor, handoff_id: int, content: bytes) -> None:
    """Keep the latest image that the user sent."""
    cursor.execute("UPDATE handoffs SET image = ? WHERE id = ?", [content, handoff_id])


def pause_until(cursor: Cursor, handoff_id: int, until: datetime) -> None:
    """Move the end of a handoff's pause."""
    cursor.execute("UPDATE handoffs SET paused_until = ? WHERE id = ?", [until, handoff_id])


def close(cursor: Cursor, handoff_id: int) -> None:
    """Take a handoff out of the queue."""
    cursor.execute("UPDATE handoffs SET closed_at = ? WHERE id = ?", [datetime.now(), handoff_id])
