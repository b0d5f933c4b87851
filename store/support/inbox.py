"""Customers' messages, from when they are acknowledged until they are answered."""

from datetime import datetime, timedelta
from typing import NamedTuple

from store.database import Cursor, new_ids

_KEYS_KEPT = timedelta(days=30)  # far longer than any platform goes on redelivering


class Waiting(NamedTuple):
    """A message that is not answered yet. Its answer `began` after that id, `starts` times."""

    channel: str
    key: str
    customer: str
    starts: int
    began: int | None
    detail: str


def add(
    cursor: Cursor, channel: str, key: str, customer: str, sent_at: datetime, detail: str
) -> None:
    """Store a message, unless it has come before."""
    cursor.execute(
        "INSERT OR IGNORE INTO inbox VALUES (?, ?, nextval('ids'), ?, ?, 0, NULL, ?)",
        [channel, key, customer, sent_at, detail],
    )


def next_of_each_customer(cursor: Cursor) -> list[Waiting]:
    """Return each customer's earliest message, or the one under way; the longest waiting first."""
    rows = cursor.execute(
        """
        SELECT channel, key, customer, starts, began, detail FROM inbox WHERE detail IS NOT NULL
        QUALIFY row_number() OVER (
            PARTITION BY channel, customer ORDER BY began NULLS LAST, sent_at, id
        ) = 1 ORDER BY id
        """
    )
    return [Waiting(*row) for row in rows.fetchall()]


def begin(cursor: Cursor, message: Waiting) -> int:
    """Count a start on a message, and return an id that came before all work on it."""
    began = message.began or new_ids(cursor, 1)[0]
    cursor.execute(
        "UPDATE inbox SET starts = starts + 1, began = ? WHERE channel = ? AND key = ?",
        [began, message.channel, message.key],
    )
    return began


def finish(cursor: Cursor, message: Waiting) -> None:
    """Keep only a message's key."""
    cursor.execute(
        "UPDATE inbox SET detail = NULL, customer = '' WHERE channel = ? AND key = ?",
        [message.channel, message.key],
    )


def drop_waiting(cursor: Cursor, channel: str | None = None) -> None:
    """Leave unanswered what waits on a channel, or on any."""
    waiting = "detail IS NOT NULL AND coalesce(channel = ?, true)"
    cursor.execute(f"UPDATE inbox SET detail = NULL, customer = '' WHERE {waiting}", [channel])


def prune(cursor: Cursor) -> None:
    """Forget the keys of old messages."""
    before = datetime.now() - _KEYS_KEPT
    cursor.execute("DELETE FROM inbox WHERE detail IS NULL AND sent_at < ?", [before])
