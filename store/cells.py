"""The cells of documents' tables, and the files whose tables are still to be read."""

from collections.abc import Iterable

from rag.core.tables import Cell
from store.database import Cursor, insert, scalar

_COLUMNS = ", ".join(f'"{name}"' for name in Cell._fields)


def add(cursor: Cursor, cells: Iterable[tuple[int, Cell]]) -> None:
    """Add cells, each after the id of its document."""
    insert(cursor, "cells", ("document_id", *Cell._fields), ((id_, *cell) for id_, cell in cells))


def of_document(cursor: Cursor, document_id: int) -> list[Cell]:
    """Return a document's cells, in order."""
    if not are_stored(cursor):
        return []
    query = f"SELECT {_COLUMNS} FROM cells WHERE document_id = ? ORDER BY start"
    rows = cursor.execute(query, [document_id]).fetchall()
    return [Cell._make(tuple(x) if isinstance(x, list) else x for x in row) for row in rows]


def are_stored(cursor: Cursor) -> bool:
    """Tell whether the file has cells. One of format 2 that is opened read-only has none."""
    return bool(scalar(cursor, "SELECT format > 2 FROM meta"))


def unread_files(cursor: Cursor) -> list[int]:
    """Return the files with tables that were stored before cells were."""
    if not are_stored(cursor):
        return []
    query = "SELECT DISTINCT file_id FROM documents SEMI JOIN unread_tables ON id = document_id"
    return sorted(file_id for (file_id,) in cursor.execute(query).fetchall())


def clear_unread(cursor: Cursor) -> None:
    """Forget which files are unread, once a job has them."""
    cursor.execute("DELETE FROM unread_tables")
