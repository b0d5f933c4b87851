"""A person's corrections to the graph."""

from collections.abc import Sequence
from dataclasses import astuple

from rag.core.graph import Edit
from store.database import Cursor, scalar


def listing(cursor: Cursor) -> list[Edit]:
    """List the edits, oldest first."""
    return [Edit(*row) for row in cursor.execute("FROM edits ORDER BY id").fetchall()]


def add(cursor: Cursor, edit: Edit) -> None:
    """Store an edit."""
    cursor.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?)", astuple(edit))


def remove(cursor: Cursor, edit_id: int) -> None:
    """Forget an edit."""
    cursor.execute("DELETE FROM edits WHERE id = ?", [edit_id])


def rejected_pairs(cursor: Cursor) -> list[tuple[str, str]]:
    """Return the pairs of keys between which every link was rejected."""
    rows = cursor.execute("SELECT subject, object FROM edits WHERE kind = 'reject' AND value = ''")
    return rows.fetchall()


def keys_in_corpus(cursor: Cursor, keys: Sequence[str]) -> set[str]:
    """Return those of some keys that a stored document gives."""
    rows = cursor.execute(
        """
        SELECT unnest(?::VARCHAR[]) INTERSECT (
            SELECT key FROM name_spans UNION SELECT unnest(keys) FROM findings
        )
        """,
        [list(keys)],
    )
    return {key for (key,) in rows.fetchall()}


def occur_together(cursor: Cursor, words: Sequence[str]) -> bool:
    """Tell whether some stored chunk, or some model's reply to one, has all of some words."""
    query = """
        SELECT EXISTS (
            FROM (SELECT text FROM chunks UNION ALL SELECT reply FROM extractions)
            WHERE list_bool_and([contains(lower(text), lower(word)) FOR word IN ?::VARCHAR[]])
        )
    """
    return not words or bool(scalar(cursor, query, [list(words)]))
