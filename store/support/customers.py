"""Which conversations are those of a customer on a chat platform."""

from datetime import datetime
from typing import NamedTuple

from store.database import Cursor


class CustomerConversation(NamedTuple):
    """When its customer last wrote, and the latest turn whose deliveries have been made up."""

    conversation_id: int
    channel: str
    customer: str
    heard_at: datetime
    posted: int


def latest(cursor: Cursor, channel: str, customer: str) -> CustomerConversation | None:
    """Return a customer's latest conversation, if they have any."""
    row = cursor.execute(
        "FROM customers WHERE channel = ? AND customer = ? ORDER BY conversation_id DESC",
        [channel, customer],
    ).fetchone()
    return CustomerConversation(*row) if row else None


def of_conversation(cursor: Cursor, conversation_id: int) -> CustomerConversation | None:
    """Return whose a conversation is, if it is a customer's."""
    row = cursor.execute("FROM customers WHERE conversation_id = ?", [conversation_id]).fetchone()
    return CustomerConversation(*row) if row else None


def with_unposted_turns(cursor: Cursor) -> list[int]:
    """Return the conversations that have a turn with no deliveries yet."""
    rows = cursor.execute(
        "SELECT DISTINCT conversation_id FROM customers JOIN messages USING (conversation_id) "
        "WHERE id > posted"
    )
    return [id_ for (id_,) in rows.fetchall()]


def save(cursor: Cursor, conversation: CustomerConversation) -> None:
    """Add or update one."""
    cursor.execute("INSERT OR REPLACE INTO customers VALUES (?, ?, ?, ?, ?)", conversation)
