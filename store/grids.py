"""The cells of saved grids. A reading goes with its document, and a review with its file."""

from collections.abc import Sequence

from store.database import Cursor


def cells(cursor: Cursor, grid: str) -> list[tuple[int, str, str]]:
    """Return each cell's file id, its column's key and its JSON."""
    query = "SELECT file_id, key, detail FROM grid_cells WHERE grid = ?"
    return cursor.execute(query, [grid]).fetchall()


def put(
    cursor: Cursor, grid: str, document_id: int, key: str, detail: str | None, *, is_review: bool
) -> None:
    """Save a reading or a review, or with None drop it. Its grid and document may have gone."""
    cursor.execute(
        """DELETE FROM grid_cells WHERE grid = ? AND key = ?
           AND file_id IN (SELECT file_id FROM documents WHERE id = ?)""",
        [grid, key, document_id],
    )
    if detail is not None:
        cursor.execute(
            """INSERT INTO grid_cells SELECT name, file_id, if(?, NULL, id), ?, ?
               FROM documents, grids WHERE id = ? AND name = ?""",
            [is_review, key, detail, document_id, grid],
        )


def keep_only(cursor: Cursor, grid: str, keys: Sequence[str]) -> None:
    """Drop a grid's readings in all other columns. Reviews stay, in case a question comes back."""
    cursor.execute(
        """DELETE FROM grid_cells
           WHERE grid = ? AND document_id IS NOT NULL AND NOT list_contains(?::VARCHAR[], key)""",
        [grid, list(keys)],
    )


def remove(cursor: Cursor, grid: str) -> None:
    """Drop all of a grid's cells."""
    cursor.execute("DELETE FROM grid_cells WHERE grid = ?", [grid])
