"""Whole-corpus reads: what the in-memory indexes are built from, and the totals."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import duckdb
import numpy as np
import pyarrow as pa

from rag.core.documents import Floats, Rows, Stats
from rag.core.graph import LOCAL, UNSHOWN
from store.database import Cursor, scalar, staged
from store.index import vectors

_VECTOR_BATCH, _POSTING_BATCH = 2**13, 2**20
_LIMIT_FROM_CHUNKS, _BYTES_PER_CHUNK = 750_000, 2000


@contextmanager
def memory_limited(cursor: Cursor) -> Iterator[None]:
    """Keep DuckDB from holding on to a second copy of a very large corpus while it is read."""
    if (size := vectors.count(cursor)) < _LIMIT_FROM_CHUNKS:
        yield
        return
    with cursor.cursor() as other:  # a failure would abort the transaction of the first
        usual = scalar(other, "SELECT current_setting('memory_limit')")
        with suppress(duckdb.OutOfMemoryException):
            other.execute(f"SET memory_limit = '{size * _BYTES_PER_CHUNK:d} bytes'")
        try:
            yield
        finally:
            other.execute("SET memory_limit = ?", [usual])  # RESET leaves the lower one in force


def passages(cursor: Cursor) -> pa.Table:
    """Return every chunk with its document's fields, in an order independent of ingest order."""
    return cursor.execute(
        """
        SELECT id, document_id, document, title, collection, headings, page, start, "end", text,
               language, metadata AS metadata_json, location, parent, parent_start, file_id, kind,
               record_id
        FROM passages ORDER BY collection, location, document, start, "end", id
        """
    ).to_arrow_table()


def active_vectors(cursor: Cursor) -> Iterator[tuple[Rows, Floats]]:
    """Yield chunk ids and their vectors under the active model, a batch at a time."""
    cursor.execute(f"SELECT chunk_id, vector FROM {vectors.table_of(vectors.active_id(cursor))}")
    for batch in cursor.to_arrow_reader(_VECTOR_BATCH):
        values = batch["vector"].flatten().to_numpy()
        yield batch["chunk_id"].to_numpy(), values.reshape(len(batch), -1)


def vocabulary(cursor: Cursor) -> pa.ChunkedArray:
    """Return every index term, sorted."""
    return cursor.execute("SELECT DISTINCT term FROM postings ORDER BY 1").to_arrow_table()["term"]


def postings(cursor: Cursor, terms: pa.ChunkedArray) -> Iterator[tuple[Rows, Rows, Rows]]:
    """Yield chunk ids, positions among the `terms` and frequencies, a batch at a time."""
    with _numbered(cursor, terms):
        cursor.execute(
            "SELECT chunk_id, number, frequency FROM postings JOIN numbered ON term = key"
        )
        for batch in cursor.to_arrow_reader(_POSTING_BATCH):
            ids, numbers, counts = (column.to_numpy() for column in batch.columns)
            yield ids, numbers, counts


def names(cursor: Cursor) -> pa.Table:
    """Return the accepted names and aliases that search uses, sorted by key."""
    query = """SELECT key, node, surface, kind FROM names
               WHERE kind <> $1 OR key IN (SELECT node FROM names WHERE kind <> $1) ORDER BY key"""
    return cursor.execute(query, [LOCAL]).to_arrow_table().combine_chunks()


def mentions(cursor: Cursor, keys: pa.ChunkedArray) -> dict[str, np.ndarray]:
    """Return `chunk_id`, `entity`, `about` and the first `start` of each entity in each chunk.

    An entity is a position among the `keys`. `start` is -1 where only a title or heading names it.
    """
    with _numbered(cursor, keys):
        return _columns(
            cursor,
            """
            SELECT chunk_id, number AS entity, max(about) AS about,
                   coalesce(min(start) FILTER ("end" > 0), -1) AS start
            FROM mentions JOIN numbered ON node = key GROUP BY ALL
            """,
        )


def neighbours(cursor: Cursor, keys: pa.ChunkedArray) -> dict[str, np.ndarray]:
    """Return `entity`, `next` and `confidence` of each linked pair: by entity, the surest first."""
    with _numbered(cursor, keys):
        return _columns(
            cursor,
            """
            WITH pairs AS (
                SELECT least(s.number, t.number) AS one, greatest(s.number, t.number) AS other,
                       max(confidence) AS confidence, count(*)::INTEGER AS times
                FROM edges JOIN numbered s ON source = s.key JOIN numbered t ON target = t.key
                GROUP BY ALL
            )
            SELECT one AS entity, other AS next, confidence
            FROM (FROM pairs UNION ALL SELECT other, one, confidence, times FROM pairs)
            ORDER BY one, confidence DESC, times DESC, other
            """,
        )


def _numbered(cursor: Cursor, keys: pa.ChunkedArray) -> AbstractContextManager[None]:
    return staged(cursor, "numbered", key=keys, number=np.arange(len(keys), dtype=np.int32))


def _columns(cursor: Cursor, query: str) -> dict[str, np.ndarray]:
    table = cursor.execute(query).to_arrow_table()
    return {name: table[name].to_numpy() for name in table.column_names}


def stats(cursor: Cursor) -> Stats:
    """Count what the file holds."""
    [(files, documents, chunks, entities, edges)] = cursor.execute(
        """
        SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM documents),
               (SELECT count(*) FROM chunks),
               (SELECT count(DISTINCT node) FROM mentions WHERE is_shown),
               (SELECT count(*) FROM edges WHERE origin <> ?)
        """,
        [UNSHOWN],
    ).fetchall()
    collections = cursor.execute(
        "SELECT collection, count(*) FROM documents d JOIN files f ON f.id = d.file_id "
        "GROUP BY 1 ORDER BY 1"
    ).fetchall()
    model = vectors.active_model(cursor)
    name = model.name if model else None
    return Stats(files, documents, chunks, entities, edges, dict(collections), name)
