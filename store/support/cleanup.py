"""Keeping the support desk's records in step with the conversations that they came from."""

from collections.abc import Mapping

from store.access import owners
from store.database import Cursor

_IN_CONVERSATIONS = "conversation_id IN (SELECT unnest(?::BIGINT[]))"


def delete_desk_records(cursor: Cursor, conversation_id: int) -> None:
    """Delete a conversation's gaps, handoffs and deliveries."""
    discard_since(cursor, conversation_id, 0)
    cursor.execute("DELETE FROM deliveries WHERE conversation = ?", [conversation_id])


def discard_since(cursor: Cursor, conversation_id: int, since: int) -> None:
    """Delete a conversation's gaps, handoffs and images whose ids come after one."""
    given, own = [conversation_id, since], "WHERE conversation_id = ? AND id > ?"
    owners.forget(cursor, f"SELECT id FROM gaps {own}", given)
    of_handoffs = f"WHERE handoff_id IN (SELECT id FROM handoffs {own})"
    cursor.execute(f"DELETE FROM handoff_briefs {of_handoffs}", given)
    for table in ("gaps", "handoffs", "user_images"):
        cursor.execute(f"DELETE FROM {table} {own}", given)


def redact_desk_records(cursor: Cursor, turns: Mapping[int, int]) -> None:
    """Keep only the user's own words: a rewrite or a model's reasoning may repeat a document.

    `turns` has the conversation of each turn that was redacted.
    """
    ids = [list(turns.values())]
    cursor.execute(f"UPDATE gaps SET question = asked WHERE {_IN_CONVERSATIONS}", ids)
    cursor.execute(f"UPDATE handoffs SET reasoning = '' WHERE {_IN_CONVERSATIONS}", ids)
    briefed = f"SELECT id FROM handoffs WHERE {_IN_CONVERSATIONS}"
    cursor.execute(f"DELETE FROM handoff_briefs WHERE handoff_id IN ({briefed})", ids)
    sent = "DELETE FROM deliveries WHERE turn IN (SELECT unnest(?::BIGINT[]))"
    cursor.execute(sent, [list(turns)])
