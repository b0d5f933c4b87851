"""Conflicts between passages, and the rulings on them. Both are keyed by digests of the text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from store.database import Cursor, insert, new_ids, scalar

_DIGESTS = "(SELECT md5(text) FROM chunks)"


class ConflictPair(NamedTuple):
    """A sentence in each of two texts. `sentences` is a digest of the two sentences."""

    first: str
    first_start: int
    first_end: int
    second: str
    second_start: int
    second_end: int
    sentences: str
    found_by: str
    reason: str


class StoredConflict(NamedTuple):
    """A conflict, the id of a chunk with each of its texts, and the winning sentence's digest."""

    id: int
    pair: ConflictPair
    first_chunk: int
    second_chunk: int
    winner: str | None


def add(cursor: Cursor, pairs: Iterable[ConflictPair]) -> None:
    """Store the conflicts that are not known yet."""
    known = "SELECT 1 FROM conflicts WHERE sentences = ? AND first IN ? AND second IN ?"
    for pair in pairs:
        texts = [pair.first, pair.second]
        if not scalar(cursor, known, [pair.sentences, texts, texts]):
            insert(
                cursor, "conflicts", ("id", *ConflictPair._fields), [(*new_ids(cursor, 1), *pair)]
            )


def listing(cursor: Cursor, digests: Sequence[str] | None = None) -> list[StoredConflict]:
    """List the conflicts between stored texts, newest first: all, or those of some texts."""
    wanted = "FROM conflicts WHERE $1::VARCHAR[] IS NULL OR first IN $1 OR second IN $1"
    if not scalar(cursor, f"SELECT EXISTS ({wanted})", [digests]):
        return []
    rows = cursor.execute(
        f"""
        WITH texts AS (SELECT md5(text) AS digest, min(id) AS id FROM chunks GROUP BY 1)
        SELECT c.*, a.id, b.id, winner FROM ({wanted}) c
        JOIN texts a ON a.digest = first JOIN texts b ON b.digest = second
        LEFT JOIN rulings USING (sentences) ORDER BY c.id DESC
        """,
        [digests],
    )
    return [StoredConflict(row[0], ConflictPair(*row[1:-3]), *row[-3:]) for row in rows.fetchall()]


def rule(cursor: Cursor, sentences: str, winner: str | None) -> None:
    """Record the winning sentence's digest. An empty one means that both hold; None reopens it."""
    cursor.execute("DELETE FROM rulings WHERE sentences = ?", [sentences])
    if winner is not None:
        cursor.execute("INSERT INTO rulings VALUES (?, ?)", [sentences, winner])


def mark_compared(cursor: Cursor, digests: Sequence[str], *, is_complete: bool) -> None:
    """Record that texts were compared with their neighbours, and whether every check could run."""
    cursor.execute(
        "INSERT OR REPLACE INTO comparisons SELECT DISTINCT unnest(?::VARCHAR[]), ?",
        [list(digests), is_complete],
    )


def compared(cursor: Cursor, digests: Sequence[str] | None = None) -> dict[str, bool]:
    """Return, for each compared text among the digests, whether every check could run."""
    query = "FROM comparisons WHERE $1::VARCHAR[] IS NULL OR digest IN $1"
    return dict(cursor.execute(query, [digests]).fetchall())


def sweep(cursor: Cursor) -> None:
    """Forget the conflicts and comparisons of texts that are no longer stored."""
    if scalar(cursor, "SELECT EXISTS (FROM comparisons) OR EXISTS (FROM conflicts)"):
        cursor.execute(
            f"DELETE FROM comparisons WHERE digest NOT IN {_DIGESTS};"
            f"DELETE FROM conflicts WHERE first NOT IN {_DIGESTS} OR second NOT IN {_DIGESTS}"
        )
