"""Whole-corpus reads: what the in-memory indexes are built from, and the totals."""

import numpy as np
import pyarrow as pa

from rag.core.documents import Floats, Stats
from store import vectors
from store.database import Cursor


def passages(cursor: Cursor) -> pa.Table:
    """Return every chunk with its document's fields, in an order that arrival does not affect."""
    return cursor.execute(
        """
        SELECT id, document_id, document, title, collection, headings, page, start, "end", text,
               language, metadata AS metadata_json, location, parent, parent_start, file_id, kind,
               record_id
        FROM passages ORDER BY collection, location, document, start, "end"
        """
    ).to_arrow_table()


def active_vectors(cursor: Cursor) -> tuple[np.ndarray, Floats]:
    """Return chunk ids and their vectors under the active model."""
    model = vectors.active_model(cursor)
    if model is None:
        return np.empty(0, dtype=np.int64), np.empty((0, 0), dtype=np.float32)
    name = vectors.table_of(vectors.active_id(cursor))
    table = cursor.execute(f"SELECT chunk_id, vector FROM {name}").to_arrow_table()
    values = table["vector"].combine_chunks().flatten().to_numpy()
    return table["chunk_id"].to_numpy(), values.reshape(-1, model.dimension)


def postings(cursor: Cursor) -> pa.Table:
    """Return `chunk_id`, `term` and `frequency` of every posting."""
    return cursor.execute("SELECT chunk_id, term, frequency FROM postings").to_arrow_table()


def mentions(cursor: Cursor) -> pa.Table:
    """Return `chunk_id`, `node`, `about` and the first `start` of each entity in each chunk.

    `start` is -1 where only the title or a heading names it.
    """
    return cursor.execute(
        """
        SELECT chunk_id, node, max(about) AS about,
               coalesce(min(start) FILTER ("end" > 0), -1) AS start
        FROM mentions GROUP BY ALL ORDER BY node
        """
    ).to_arrow_table()


def stats(cursor: Cursor) -> Stats:
    """Count what the file holds."""
    [(files, documents, chunks, entities, edges)] = cursor.execute(
        """
        SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM documents),
               (SELECT count(*) FROM chunks),
               (SELECT count(DISTINCT node) FROM mentions WHERE is_shown),
               (SELECT count(*) FROM edges)
        """
    ).fetchall()
    collections = cursor.execute(
        "SELECT collection, count(*) FROM documents d JOIN files f ON f.id = d.file_id "
        "GROUP BY 1 ORDER BY 1"
    ).fetchall()
    model = vectors.active_model(cursor)
    name = model.name if model else None
    return Stats(files, documents, chunks, entities, edges, dict(collections), name)
