"""Vector tables: one per embedding model, one of them active."""

from collections.abc import Sequence

import pyarrow as pa

from rag.core.documents import EmbeddingModel, Floats
from store.database import Cursor, mark_changed, new_ids, scalar, staged


def table_of(model_id: int) -> str:
    """Name a model's vector table."""
    return f"vectors_{model_id:d}"


def tables(cursor: Cursor) -> list[str]:
    """Name every vector table."""
    return [
        table_of(id_) for (id_,) in cursor.execute("SELECT id FROM embedding_models").fetchall()
    ]


def active_model(cursor: Cursor) -> EmbeddingModel | None:
    """Return the model that the stored chunks are searched with; None if there are no chunks."""
    row = cursor.execute(
        "SELECT name, dimension, passage_prefix FROM embedding_models "
        "WHERE active AND EXISTS (SELECT 1 FROM chunks)"
    ).fetchone()
    return EmbeddingModel(*row) if row else None


def active_id(cursor: Cursor) -> int:
    """Return the active model's id, or 0 before anything was ingested."""
    return int(scalar(cursor, "SELECT id FROM embedding_models WHERE active") or 0)


def create(cursor: Cursor, model: EmbeddingModel) -> int:
    """Add an empty, inactive table for a model and return its id."""
    [model_id] = new_ids(cursor, 1)
    cursor.execute(
        "INSERT INTO embedding_models VALUES (?, ?, ?, ?, false)",
        [model_id, model.name, model.dimension, model.passage_prefix],
    )
    cursor.execute(
        f"CREATE TABLE {table_of(model_id)} "
        f"(chunk_id BIGINT PRIMARY KEY, vector FLOAT[{model.dimension:d}] NOT NULL)"
    )
    return model_id


def activate(cursor: Cursor, model_id: int) -> None:
    """Search with this model's vectors from now on, and drop all others."""
    for table in set(tables(cursor)) - {table_of(model_id)}:
        cursor.execute(f"DROP TABLE {table}")
    cursor.execute("DELETE FROM embedding_models WHERE id <> ?", [model_id])
    cursor.execute("UPDATE embedding_models SET active = true")
    mark_changed(cursor)


def add(cursor: Cursor, model_id: int, chunk_ids: Sequence[int], matrix: Floats) -> None:
    """Store one vector, a row of `matrix`, for each chunk."""
    with staged(cursor, "new_vectors", chunk_id=chunk_ids, vector=as_arrow(matrix)):
        cursor.execute(f"INSERT INTO {table_of(model_id)} SELECT * FROM new_vectors")


def as_arrow(matrix: Floats) -> pa.Array:
    """View a matrix as an Arrow column of vectors."""
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
