"""Collections, files and their original bytes."""

from datetime import datetime

from rag.core.documents import FileKey, StoredFile
from store import documents
from store.database import Cursor, mark_changed, new_ids, scalar

_LOCATION = "rtrim(f.source, '/') || '/' || f.path"


def collection_kinds(cursor: Cursor) -> dict[str, str]:
    """Return each collection's kind."""
    return dict(cursor.execute("SELECT name, kind FROM collections ORDER BY name").fetchall())


def find(cursor: Cursor, key: FileKey) -> tuple[int, str | None] | None:
    """Return the id and digest of the file at this place, if it is stored."""
    return cursor.execute(
        f"SELECT id, digest FROM files f WHERE collection = ? AND {_LOCATION} = ?",
        [key.collection, key.location],
    ).fetchone()


def save(cursor: Cursor, key: FileKey, content: bytes, *, kind: str | None) -> int:
    """Store a file's bytes, as not yet complete, and return its id. A known file keeps its name."""
    cursor.execute(
        "INSERT INTO collections VALUES ($1, coalesce($2, 'documents')) "
        "ON CONFLICT DO UPDATE SET kind = coalesce($2, kind)",
        [key.collection, kind],
    )
    known = find(cursor, key)
    file_id = known[0] if known else new_ids(cursor, 1)[0]
    cursor.execute(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE "
        "SET size = excluded.size, ingested_at = excluded.ingested_at, digest = NULL",
        [file_id, key.collection, key.source, key.path, len(content), datetime.now()],
    )
    cursor.execute("INSERT OR REPLACE INTO originals VALUES (?, ?)", [file_id, content])
    return file_id


def set_digest(cursor: Cursor, file_id: int, digest: str | None) -> None:
    """Record that the file is wholly in, or with None that ingesting it again has work to do."""
    cursor.execute("UPDATE files SET digest = ? WHERE id = ?", [digest, file_id])


def original(cursor: Cursor, file_id: int) -> bytes:
    """Return the bytes that were ingested."""
    return bytes(scalar(cursor, "SELECT content FROM originals WHERE file_id = ?", [file_id]))


def remove(cursor: Cursor, file_id: int) -> None:
    """Remove a file with its documents, and its collection if that is left empty."""
    documents.remove(cursor, [stored.id for stored in documents.in_file(cursor, file_id).values()])
    cursor.execute("DELETE FROM originals WHERE file_id = ?", [file_id])
    cursor.execute("DELETE FROM files WHERE id = ?", [file_id])
    cursor.execute("DELETE FROM collections WHERE name NOT IN (SELECT collection FROM files)")
    mark_changed(cursor)


def listing(cursor: Cursor) -> list[StoredFile]:
    """List every file with its counts."""
    rows = cursor.execute(
        f"""
        SELECT f.id, f.collection, f.path, {_LOCATION}, count(DISTINCT d.id), count(c.id),
               f.size, f.ingested_at
        FROM files f LEFT JOIN documents d ON d.file_id = f.id
                     LEFT JOIN chunks c ON c.document_id = d.id
        GROUP BY ALL ORDER BY 2, 3, 4
        """
    ).fetchall()
    return [StoredFile(*row) for row in rows]
