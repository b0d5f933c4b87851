"""Each time that a question went unanswered."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rag.core.review import Cause
from store.access import owners
from store.database import Cursor, new_ids


class GapEvent(NamedTuple):
    """One time that a question went unanswered.

    `question` is as it was understood, `asked` as it was typed. `scope` has its profile and filters
    as JSON.
    """

    id: int
    cause: Cause
    question: str
    asked: str
    asked_at: datetime
    conversation_id: int | None
    scope: str


def add(cursor: Cursor, event: GapEvent) -> None:
    """Store an event under a new id."""
    [id_] = new_ids(cursor, 1)
    cursor.execute("INSERT INTO gaps VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", [id_, *event[1:]])
    owners.claim(cursor, id_)


def withdraw(cursor: Cursor, cause: Cause, asked_at: datetime) -> None:
    """Remove the events of one cause that the answer given at a time led to."""
    cursor.execute("DELETE FROM gaps WHERE cause = ? AND asked_at = ?", [cause, asked_at])


def still_open(cursor: Cursor) -> list[GapEvent]:
    """List the events that nothing has closed, oldest first."""
    is_open = f"closed_by IS NULL AND {owners.is_in_reach('g.id')}"
    query = f"SELECT * EXCLUDE (closed_by) FROM gaps g WHERE {is_open} ORDER BY id"
    return [GapEvent(*row) for row in cursor.execute(query).fetchall()]


def close(cursor: Cursor, ids: Sequence[int], by: str) -> None:
    """Close some events, and note by what."""
    cursor.execute(
        "UPDATE gaps SET closed_by = ? WHERE id IN (SELECT unnest(?::BIGINT[]))", [by, list(ids)]
    )
