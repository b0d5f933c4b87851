"""Conflicts between passages, and the rulings on them. Both go by digests of the text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from store.database import Cursor, insert, new_ids, scalar

_STORED = "(SELECT md5(text) FROM chunks)"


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
    """A clash, a chunk with each of its texts, and the digest of the sentence that prevails."""

    id: int
    clash: ConflictPair
    first_chunk: int
    second_chunk: int
    winner: str | None


def add(cursor: Cursor, clashes: Iterable[ConflictPair]) -> None:
    """Store the clashes that are not known yet."""
    known = "SELECT 1 FROM conflicts WHERE sentences = ? AND first IN ? AND second IN ?"
    for clash in clashes:
        texts = [clash.first, clash.second]
        if not scalar(cursor, known, [clash.sentences, texts, texts]):
            insert(
                cursor, "conflicts", ("id", *ConflictPair._fields), [(*new_ids(cursor, 1), *clash)]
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
    """Record which sentence prevails: neither, with an empty digest. None reopens it."""
    cursor.execute("DELETE FROM rulings WHERE sentences = ?", [sentences])
    if winner is not None:
        cursor.execute("INSERT INTO rulings VALUES (?, ?)", [sentences, winner])


def note_compared(cursor: Cursor, digests: Sequence[str], *, is_whole: bool) -> None:
    """Record that some texts were compared with their neighbours, wholly or as far as could be."""
    cursor.execute(
        "INSERT OR REPLACE INTO comparisons SELECT DISTINCT unnest(?::VARCHAR[]), ?",
        [list(digests), is_whole],
    )


def compared(cursor: Cursor, digests: Sequence[str] | None = None) -> dict[str, bool]:
    """Tell of each text that was compared, or of some, whether it was so wholly."""
    query = "FROM comparisons WHERE $1::VARCHAR[] IS NULL OR digest IN $1"
    return dict(cursor.execute(query, [digests]).fetchall())


def sweep(cursor: Cursor) -> None:
    """Forget the conflicts and comparisons of texts that are no longer stored."""
    if scalar(cursor, "SELECT EXISTS (FROM comparisons) OR EXISTS (FROM conflicts)"):
        cursor.execute(
            f"DELETE FROM comparisons WHERE digest NOT IN {_STORED};"
            f"DELETE FROM conflicts WHERE first NOT IN {_STORED} OR second NOT IN {_STORED}"
        )
