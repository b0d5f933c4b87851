"""The queue of conversations that were handed to a person."""

from dataclasses import astuple
from datetime import datetime

from rag.core.review import Handoff
from store.access import owners
from store.database import Cursor, new_ids

_IS_IN_REACH = owners.is_in_reach("conversation_id")
# The images of the handoff `h`. Ids have one sequence, so they tell which came first.
_IMAGES = """
    FROM (
        SELECT id, conversation_id, image FROM handoffs WHERE image IS NOT NULL
        UNION ALL FROM user_images
    ) sent
    WHERE sent.conversation_id = h.conversation_id AND sent.id < coalesce(h.next_id, sent.id + 1)
"""
_HANDOFFS = (
    "(SELECT *, lead(id) OVER (PARTITION BY conversation_id ORDER BY id) next_id FROM handoffs)"
)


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
        SELECT h.* EXCLUDE (next_id) REPLACE (EXISTS (SELECT 1 {_IMAGES}) AS image),
               coalesce(text, ''), coalesce(channel, ''),
               coalesce((SELECT merchant FROM owners WHERE owners.id = conversation_id), ''),
               coalesce(customer, '')
        FROM {_HANDOFFS} h LEFT JOIN handoff_briefs ON handoff_id = id
             LEFT JOIN customers USING (conversation_id)
        WHERE coalesce(conversation_id = ?, true) AND {_IS_IN_REACH} ORDER BY h.created_at, h.id
        """,
        [conversation_id],
    )
    return [Handoff(*row) for row in rows.fetchall()]


def images(cursor: Cursor, handoff_id: int) -> list[bytes]:
    """Return those of its conversation, up to any later handoff, oldest first."""
    rows = cursor.execute(
        f"""
        SELECT own.image FROM (FROM {_HANDOFFS} WHERE id = ? AND {_IS_IN_REACH}) h,
               LATERAL (SELECT sent.id, sent.image {_IMAGES}) own
        ORDER BY own.id
        """,
        [handoff_id],
    )
    return [image for (image,) in rows.fetchall()]


def add_image(cursor: Cursor, conversation_id: int, content: bytes) -> None:
    """Keep an image that the user sent, for whoever takes the conversation."""
    [id_] = new_ids(cursor, 1)
    cursor.execute("INSERT INTO user_images VALUES (?, ?, ?)", [id_, conversation_id, content])


def pause_until(cursor: Cursor, handoff_id: int, until: datetime) -> None:
    """Move the end of a handoff's pause."""
    cursor.execute("UPDATE handoffs SET paused_until = ? WHERE id = ?", [until, handoff_id])


def close(cursor: Cursor, handoff_id: int) -> None:
    """Take a handoff out of the queue."""
    cursor.execute("UPDATE handoffs SET closed_at = ? WHERE id = ?", [datetime.now(), handoff_id])
