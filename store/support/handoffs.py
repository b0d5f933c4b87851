"""The queue of conversations that were handed to a person."""

from dataclasses import astuple
from datetime import datetime

from rag.core.review import Handoff
from store.access import owners
from store.database import Cursor, new_ids

_IS_IN_REACH = owners.is_in_reach("conversation_id")


def add(cursor: Cursor, handoff: Handoff, image: bytes | None) -> int:
    """Queue a handoff in place of any that its conversation still has, and return its id."""
    cursor.execute(
        "UPDATE handoffs SET closed_at = ? WHERE conversation_id = ? AND closed_at IS NULL",
        [datetime.now(), handoff.conversation],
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
        SELECT h.* REPLACE (
                   image IS NOT NULL OR id IN (SELECT handoff_id FROM handoff_images) AS image
               ), coalesce(text, ''), coalesce(channel, ''),
               coalesce((SELECT merchant FROM owners WHERE owners.id = conversation_id), ''),
               coalesce(customer, '')
        FROM handoffs h LEFT JOIN handoff_briefs ON handoff_id = id
             LEFT JOIN customers USING (conversation_id)
        WHERE coalesce(conversation_id = ?, true) AND {_IS_IN_REACH} ORDER BY h.created_at, h.id
        """,
        [conversation_id],
    )
    return [Handoff(*row) for row in rows.fetchall()]


def images(cursor: Cursor, handoff_id: int) -> list[bytes]:
    """Return the image that was handed off, and then those that came during the pause."""
    rows = cursor.execute(
        f"""
        WITH own AS (FROM handoffs WHERE id = ? AND {_IS_IN_REACH})
        SELECT id, image FROM own WHERE image IS NOT NULL
        UNION ALL SELECT id, image FROM handoff_images WHERE handoff_id IN (SELECT id FROM own)
        ORDER BY id
        """,
        [handoff_id],
    )
    return [image for _, image in rows.fetchall()]


def add_image(cursor: Cursor, handoff_id: int, content: bytes) -> None:
    """Keep an image that the user sent during the pause."""
    [id_] = new_ids(cursor, 1)
    cursor.execute("INSERT INTO handoff_images VALUES (?, ?, ?)", [id_, handoff_id, content])


def pause_until(cursor: Cursor, handoff_id: int, until: datetime) -> None:
    """Move the end of a handoff's pause."""
    cursor.execute("UPDATE handoffs SET paused_until = ? WHERE id = ?", [until, handoff_id])


def close(cursor: Cursor, handoff_id: int) -> None:
    """Take a handoff out of the queue."""
    cursor.execute("UPDATE handoffs SET closed_at = ? WHERE id = ?", [datetime.now(), handoff_id])
