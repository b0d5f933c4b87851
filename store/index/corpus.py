"""What the search indexes are built from: all of the corpus, or `only` some chunks or names."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb
import numpy as np
import pyarrow as pa

from rag.core.documents import Floats, Rows, Stats
from rag.core.graph import LOCAL, UNSHOWN
from store.access.variables import IS_RESTRICTED
from store.database import Cursor, scalar, staged
from store.index import vectors

_PASSAGE_BATCH, _VECTOR_BATCH, _POSTING_BATCH = 2**17, 2**13, 2**20
_LIMIT_FROM_CHUNKS, _BYTES_PER_CHUNK = 750_000, 1000
_MOST_LISTED = 200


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
            with suppress(duckdb.OutOfMemoryException):  # lowering it evicts what it has read
                other.execute(f"SET memory_limit = '{size * _BYTES_PER_CHUNK // 4:d} bytes'")
            other.execute("SET memory_limit = ?", [usual])  # RESET leaves the lower one in force


def passages(cursor: Cursor, only: Rows | None) -> pa.RecordBatchReader:
    """Return chunks with their documents' fields, in an order independent of ingest order."""
    return cursor.execute(
        f"""
        SELECT id, document_id, document, title, collection, headings, page, start, "end", text,
               language, metadata AS metadata_json, location, parent, parent_start, file_id, kind,
               record_id
        FROM passages WHERE {_among("id", only)}
        ORDER BY collection, location, document, start, "end", id
        """
    ).to_arrow_reader(_PASSAGE_BATCH)


def has_any(cursor: Cursor, ids: Rows) -> bool:
    """Tell whether any of some chunks is there."""
    return bool(scalar(cursor, f"SELECT EXISTS (FROM chunks WHERE {_among('id', ids)})"))


def active_vectors(cursor: Cursor, only: Rows | None) -> Iterator[tuple[Rows, Floats]]:
    """Yield chunk ids and their vectors under the active model, a batch at a time."""
    table = vectors.table_of(vectors.active_id(cursor))
    cursor.execute(
        f"SELECT chunk_id, vector FROM {table} WHERE {_among('chunk_id', only)} "
        f"AND (NOT {IS_RESTRICTED} OR chunk_id IN (SELECT id FROM chunks))"
    )
    for batch in cursor.to_arrow_reader(_VECTOR_BATCH):
        values = batch["vector"].flatten().to_numpy()
        yield batch["chunk_id"].to_numpy(), values.reshape(len(batch), -1)


def vocabulary(cursor: Cursor, only: Rows | None) -> pa.RecordBatchReader:
    """Return each index `term`, sorted."""
    query = f"SELECT DISTINCT term FROM postings WHERE {_among('chunk_id', only)} ORDER BY 1"
    return cursor.execute(query).to_arrow_reader()


def postings(
    cursor: Cursor, terms: pa.ChunkedArray, only: Rows | None
) -> Iterator[tuple[Rows, Rows, Rows]]:
    """Yield chunk ids, positions among the `terms` and frequencies, a batch at a time."""
    with staged(cursor, "numbered", term=terms, number=np.arange(len(terms), dtype=np.int32)):
        cursor.execute(
            "SELECT chunk_id, number, frequency FROM postings JOIN numbered USING (term) "
            f"WHERE {_among('chunk_id', only)}"
        )
        for batch in cursor.to_arrow_reader(_POSTING_BATCH):
            ids, numbers, counts = (column.to_numpy() for column in batch.columns)
            yield ids, numbers, counts


def names(cursor: Cursor, only: np.ndarray | None) -> pa.RecordBatchReader:
    """Return the names and aliases that search uses, sorted by key. `only` has their hashes."""
    return cursor.execute(
        f"""
        SELECT key, node, surface, kind, hash(key) AS hash FROM names
        WHERE {_among("hash(key)", only)}
            AND (kind <> $1 OR key IN (SELECT node FROM names WHERE node <> key AND kind <> $1))
        ORDER BY key
        """,
        [LOCAL],
    ).to_arrow_reader(2**31 - 1)


def mentions(cursor: Cursor, only: Rows | None) -> pa.Table:
    """Return `chunk_id`, `node`, `about`, and `start`, unless only a title or heading names it."""
    return cursor.execute(
        f"""SELECT chunk_id, node, about, if("end" > 0, start, NULL) AS start FROM mentions
            WHERE {_among("chunk_id", only)}"""
    ).to_arrow_table()


def edges(cursor: Cursor, only: Rows | None) -> pa.Table:
    """Return edges. Only those that do not come from a passage's wording have their `label`.

    Those that a person added are of no chunk, and come with any `only` instead of with all.
    """
    select = """
        SELECT coalesce(chunk_id, 0) AS chunk_id, source, target, confidence,
               if(origin IN ('text', $1), NULL, label) AS label, origin = 'field' AS is_of_field
        FROM edges WHERE """
    query = select + _among("chunk_id", only)
    query += "" if only is None else f" UNION ALL {select} chunk_id IS NULL"
    return cursor.execute(query, [UNSHOWN]).to_arrow_table()


def _among(column: str, only: np.ndarray | None) -> str:
    """Write a condition by which DuckDB skips the row groups that have none of some numbers."""
    if only is None:
        return f"{column} IS NOT NULL"
    if not len(only):
        return "false"
    listed = ",".join(map(str, only.tolist()))
    if len(only) > _MOST_LISTED:  # a string is parsed much faster
        kind = "UBIGINT" if only.dtype == np.uint64 else "BIGINT"
        listed = f"SELECT unnest('[{listed}]'::{kind}[])"
    return f"{column} BETWEEN {only.min():d} AND {only.max():d} AND {column} IN ({listed})"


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
    return Stats(files, documents, chunks, entities, edges, dict(collections), name, model)
