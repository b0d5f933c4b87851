"""The versions of each file, and their original bytes."""

from datetime import datetime
from hashlib import sha256

from rag.core.documents import Version
from store.database import Cursor, insert, scalar


def add(cursor: Cursor, file_id: int, content: bytes, *, keep: int) -> None:
    """Record a file's bytes as a new version, unless they are those of its latest."""
    digest, known = sha256(content).hexdigest(), listing(cursor, file_id)
    number = known[0].number if known else 0
    if not known or known[0].sha256 != digest:
        number += 1
    if not scalar(cursor, "SELECT 1 FROM contents WHERE sha256 = ?", [digest]):
        insert(cursor, "contents", ("sha256", "content"), [(digest, content)])
    cursor.execute(
        "INSERT INTO versions VALUES (?, ?, ?, ?, ?, true) "
        "ON CONFLICT DO UPDATE SET is_kept = true",
        [file_id, number, digest, len(content), datetime.now()],
    )
    if number > keep:
        drop_bytes(cursor, file_id, up_to=number - keep)


def listing(cursor: Cursor, file_id: int) -> list[Version]:
    """List a file's versions, latest first."""
    rows = cursor.execute(
        "SELECT * EXCLUDE (file_id) FROM versions WHERE file_id = ? ORDER BY number DESC", [file_id]
    )
    return [Version(*row) for row in rows.fetchall()]


def content(cursor: Cursor, version: Version) -> bytes | None:
    """Return a version's bytes, if they are kept."""
    found = scalar(cursor, "SELECT content FROM contents WHERE sha256 = ?", [version.sha256])
    return bytes(found) if found is not None and version.is_kept else None


def duplicates(cursor: Cursor, file_id: int) -> list[int]:
    """Return the other files of its collection that now have a file's bytes, earliest first."""
    rows = cursor.execute(
        """
        WITH latest AS (
            SELECT id, collection, arg_max(sha256, number) AS sha256
            FROM versions JOIN files ON id = file_id GROUP BY ALL
        )
        SELECT other.id FROM latest own JOIN latest other USING (collection, sha256)
        WHERE own.id = $1 AND other.id <> $1 ORDER BY 1
        """,
        [file_id],
    ).fetchall()
    return [id_ for (id_,) in rows]


def drop_bytes(cursor: Cursor, file_id: int, *, up_to: int = 2**31 - 1) -> None:
    """Delete the stored bytes of a file's versions, up to a number. Their metadata stays."""
    cursor.execute(
        "UPDATE versions SET is_kept = false WHERE file_id = ? AND number <= ?", [file_id, up_to]
    )
    cursor.execute(
        "DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM versions WHERE is_kept)"
    )


def remove(cursor: Cursor, file_id: int) -> None:
    """Remove a file's versions."""
    drop_bytes(cursor, file_id)
    cursor.execute("DELETE FROM versions WHERE file_id = ?", [file_id])
