"""The cells of saved grids. A reading goes with its document, and a review with its file."""

from collections.abc import Sequence

from store.access.variables import PREFIX
from store.database import Cursor

_GRID = f"{PREFIX} || ?"


def cells(cursor: Cursor, grid: str) -> list[tuple[int, str, str]]:
    """Return each cell's file id, its column's key and its JSON."""
    query = f"SELECT file_id, key, detail FROM grid_cells WHERE grid = {_GRID}"
    return cursor.execute(query, [grid]).fetchall()


def put(
    cursor: Cursor, grid: str, document_id: int, key: str, detail: str | None, *, is_review: bool
) -> None:
    """Save a reading or a review, or with None drop it. Its grid and document may have gone."""
    cursor.execute(
        f"""DELETE FROM grid_cells WHERE grid = {_GRID} AND key = ?
           AND file_id IN (SELECT file_id FROM documents WHERE id = ?)""",
        [grid, key, document_id],
    )
    if detail is not None:
        cursor.execute(
            f"""INSERT INTO grid_cells SELECT name, file_id, if(?, NULL, id), ?, ?
               FROM documents, grids WHERE id = ? AND name = {_GRID}""",
            [is_review, key, detail, document_id, grid],
        )


def keep_only(cursor: Cursor, grid: str, keys: Sequence[str]) -> None:
    """Drop a grid's readings in all other columns. Reviews stay, in case a question comes back."""
    cursor.execute(
        f"""DELETE FROM grid_cells
           WHERE grid = {_GRID} AND document_id IS NOT NULL
           AND NOT list_contains(?::VARCHAR[], key)""",
        [grid, list(keys)],
    )


def remove(cursor: Cursor, grid: str) -> None:
    """Drop all of a grid's cells."""
    cursor.execute(f"DELETE FROM grid_cells WHERE grid = {_GRID}", [grid])
