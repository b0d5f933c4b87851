"""Queries that find inconsistent rows, and the statements that repair them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from store.database import Cursor, mark_changed, scalar, staged
from store.documents import PER_CHUNK_TABLES
from store.index import vectors

_EDGE = 'chunk_id, source, target, label, origin, start, "end"'


class IntegrityRule(NamedTuple):
    """Rows that should not exist. A repair deletes them, unless the user is given a `remedy`."""

    name: str
    rows: str  # a table and a condition
    remedy: str = ""


def rules(cursor: Cursor) -> list[IntegrityRule]:
    """List the rules, in the order in which they must be repaired."""
    again, recut = "Add those files again.", "Re-chunk those files, or add them again."
    no_chunk = "WHERE chunk_id NOT IN (SELECT id FROM chunks)"
    per_chunk = [*vectors.tables(cursor), *(name for name in PER_CHUNK_TABLES if name != "edges")]
    return [
        IntegrityRule(
            "documents of no file", "documents WHERE file_id NOT IN (SELECT id FROM files)"
        ),
        IntegrityRule(
            "chunks of no document", "chunks WHERE document_id NOT IN (SELECT id FROM documents)"
        ),
        *(
            IntegrityRule(
                f"{table.rstrip('_0123456789').replace('_', ' ')} of no chunk",
                f"{table} {no_chunk}",
            )
            for table in per_chunk
        ),
        IntegrityRule(
            "dangling edges",
            f"edges {no_chunk} OR origin = 'text' AND "
            "(source NOT IN (SELECT key FROM names) OR target NOT IN (SELECT key FROM names))",
        ),
        IntegrityRule(
            "duplicate edges",
            f"edges WHERE rowid NOT IN (SELECT min(rowid) FROM edges GROUP BY {_EDGE})",
        ),
        *(
            IntegrityRule(
                "vectors that are not of unit length",
                f"{table} WHERE NOT abs(array_inner_product(vector, vector) - 1) < 0.01",
            )
            for table in vectors.tables(cursor)
        ),
        IntegrityRule("damaged originals", "contents WHERE sha256(content) <> sha256"),
        IntegrityRule(
            "files whose original is missing",
            "versions WHERE is_kept AND sha256 NOT IN (SELECT sha256 FROM contents) AND "
            "(file_id, number) IN (SELECT file_id, max(number) FROM versions GROUP BY 1)",
            again,
        ),
        IntegrityRule(
            "files with no document",
            "files WHERE id NOT IN (FROM documents SELECT file_id) "
            "AND lower(path) NOT SIMILAR TO '.*[.](zip|mbox)'",  # these only hold other files
            recut,
        ),
        IntegrityRule(
            "documents with no chunk",
            "documents WHERE id NOT IN (SELECT document_id FROM chunks)",
            recut,
        ),
    ]


def count(cursor: Cursor, rule: IntegrityRule) -> int:
    """Count the rows that break a rule."""
    return int(scalar(cursor, f"SELECT count(*) FROM {rule.rows}"))


def repair(cursor: Cursor, rule: IntegrityRule) -> None:
    """Delete the rows that break a rule, or see to it that their files are read again."""
    if not rule.remedy:
        cursor.execute(f"DELETE FROM {rule.rows}")
    else:
        column = "id" if rule.rows.startswith("files") else "file_id"
        mark_unfinished(cursor, f"SELECT {column} FROM {rule.rows}")
    mark_changed(cursor)


def mark_unfinished(cursor: Cursor, file_ids: str) -> None:
    """Make the next ingest of some files index all that they hold."""
    cursor.execute(f"UPDATE files SET digest = NULL, message = NULL WHERE id IN ({file_ids})")
    cursor.execute(f"UPDATE documents SET digest = '' WHERE file_id IN ({file_ids})")


def ids(cursor: Cursor, table: str) -> list[int]:
    """Return the ids of all documents, or of all chunks."""
    return [id_ for (id_,) in cursor.execute(f"SELECT id FROM {table} ORDER BY id").fetchall()]


def rows_by_chunk(
    cursor: Cursor, table: str, columns: Sequence[str], chunk_ids: Sequence[int]
) -> dict[int, list[tuple[Any, ...]]]:
    """Return what a table holds for each of some chunks."""
    key = "id" if table == "chunks" else "chunk_id"
    quoted = ", ".join(f'"{column}"' for column in columns)
    with staged(cursor, "wanted", id=chunk_ids):
        rows = cursor.execute(
            f"SELECT {key}, {quoted} FROM {table} WHERE {key} IN (SELECT id FROM wanted)"
        ).fetchall()
    found = defaultdict(list)
    for chunk_id, *row in rows:
        found[chunk_id].append(tuple(row))
    return found


def clear(cursor: Cursor, tables: Sequence[str], chunk_ids: Sequence[int]) -> None:
    """Delete what some tables hold for some chunks."""
    for table in tables:
        cursor.execute(f"DELETE FROM {table} WHERE chunk_id IN (SELECT unnest(?))", [chunk_ids])
    mark_changed(cursor)


def set_text(cursor: Cursor, chunk_id: int, text: str) -> None:
    """Overwrite a chunk's text."""
    cursor.execute("UPDATE chunks SET text = ? WHERE id = ?", [text, chunk_id])


def unlink_all(cursor: Cursor) -> None:
    """Drop the derived graph, and queue all of it to be derived again."""
    cursor.execute(
        """
        DELETE FROM names; DELETE FROM mentions; DELETE FROM edges;
        INSERT INTO stale_keys SELECT DISTINCT key FROM name_spans;
        INSERT INTO unlinked_chunks SELECT id FROM chunks
        """
    )
    mark_changed(cursor)
