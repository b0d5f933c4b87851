"""Keeping the support desk's records in step with the conversations that they came from."""

from collections.abc import Sequence

from store.database import Cursor

_IN_CONVERSATIONS = "conversation_id IN (SELECT unnest(?::BIGINT[]))"


def delete_desk_records(cursor: Cursor, conversation_id: int) -> None:
    """Delete a conversation's gaps and handoffs."""
    for table in ("gaps", "handoffs"):
        cursor.execute(f"DELETE FROM {table} WHERE conversation_id = ?", [conversation_id])


def redact_desk_records(cursor: Cursor, conversation_ids: Sequence[int]) -> None:
    """Keep only the user's own words: a rewrite or a model's reasoning may repeat a document."""
    ids = [list(conversation_ids)]
    cursor.execute(f"UPDATE gaps SET question = asked WHERE {_IN_CONVERSATIONS}", ids)
    cursor.execute(f"UPDATE handoffs SET reasoning = '' WHERE {_IN_CONVERSATIONS}", ids)
