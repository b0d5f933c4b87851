"""Vector tables: one per embedding model, one of them active."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rag.core.documents import EmbeddingModel, Floats
from store.database import Cursor, mark_changed, new_ids, scalar, staged
from store.key_value import PREFERENCES

_QUANTISED = "8-bit weights of model "
_IS_QUANTISED = f"('{_QUANTISED}' || id IN (SELECT p.name FROM preferences p))"
_REVISION = "revision of model "
_WEIGHTS = f"coalesce((SELECT p.detail FROM preferences p WHERE p.name = '{_REVISION}' || id), '')"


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
        f"SELECT name, dimension, passage_prefix, {_IS_QUANTISED}, {_WEIGHTS} "
        "FROM embedding_models WHERE active AND EXISTS (SELECT 1 FROM chunks)"
    ).fetchone()
    return EmbeddingModel(*row) if row else None


def active_id(cursor: Cursor) -> int:
    """Return the active model's id, or 0 before anything was ingested."""
    return int(scalar(cursor, "SELECT id FROM embedding_models WHERE active") or 0)


def accepted_names(cursor: Cursor) -> set[str]:
    """Return the models, besides the active one, that the settings may name without an error.

    They are the targets of unfinished switches, and the one that was set at the last switch.
    """
    rows = cursor.execute(
        "SELECT name FROM embedding_models WHERE NOT active "
        "UNION SELECT settings_name FROM embedding_models WHERE active AND settings_name <> name"
    )
    return {name for (name,) in rows.fetchall()}


def pending_id(cursor: Cursor, model: EmbeddingModel) -> int | None:
    """Return the id of an unfinished switch to a model."""
    found: int | None = scalar(
        cursor,
        "SELECT id FROM embedding_models WHERE NOT active AND name = ? AND passage_prefix = ? "
        f"AND {_IS_QUANTISED} = ? AND {_WEIGHTS} = ?",
        [model.name, model.passage_prefix, model.is_quantised, model.weights],
    )
    return found


def create(cursor: Cursor, model: EmbeddingModel) -> int:
    """Add an empty, inactive table for a model and return its id."""
    [model_id] = new_ids(cursor, 1)
    cursor.execute(
        "INSERT INTO embedding_models VALUES (?, ?, ?, ?, false, NULL)",
        [model_id, model.name, model.dimension, model.passage_prefix],
    )
    cursor.execute(
        f"CREATE TABLE {table_of(model_id)} "
        f"(chunk_id BIGINT PRIMARY KEY, vector FLOAT[{model.dimension:d}] NOT NULL)"
    )
    if model.is_quantised:
        PREFERENCES.put(cursor, f"{_QUANTISED}{model_id}", "true")
    pin(cursor, model_id, model.weights)
    return model_id


def pin(cursor: Cursor, model_id: int, weights: str) -> None:
    """Note which revision of its weights made a model's vectors."""
    PREFERENCES.put(cursor, f"{_REVISION}{model_id}", weights)


def activate(cursor: Cursor, model_id: int, settings_name: str | None = None) -> None:
    """Search with this model's vectors from now on, and drop all others."""
    for table in set(tables(cursor)) - {table_of(model_id)}:
        cursor.execute(f"DROP TABLE {table}")
    cursor.execute("DELETE FROM embedding_models WHERE id <> ?", [model_id])
    others = "DELETE FROM preferences WHERE name ^@ $1 AND name <> $1 || $2"
    cursor.executemany(others, [[fact, str(model_id)] for fact in (_QUANTISED, _REVISION)])
    cursor.execute("DELETE FROM entity_vectors")
    cursor.execute("UPDATE embedding_models SET active = true, settings_name = ?", [settings_name])
    mark_changed(cursor)


def add(cursor: Cursor, model_id: int, chunk_ids: Sequence[int], matrix: Floats) -> None:
    """Store one vector, a row of `matrix`, for each chunk."""
    with staged(cursor, "new_vectors", chunk_id=chunk_ids, vector=as_arrow(matrix)):
        cursor.execute(f"INSERT INTO {table_of(model_id)} SELECT * FROM new_vectors")


def by_fingerprint(cursor: Cursor, fingerprints: Sequence[int]) -> dict[int, Floats]:
    """Return the active vectors of the texts that have been embedded before."""
    if not (fingerprints and active_model(cursor)):
        return {}
    with staged(cursor, "wanted", fingerprint=fingerprints):
        fingerprint_of = dict(
            cursor.execute(
                "SELECT min(id), fingerprint FROM chunks SEMI JOIN wanted USING (fingerprint) "
                "GROUP BY fingerprint"
            ).fetchall()
        )
    if not fingerprint_of:  # the usual case, in which no vector need be read
        return {}
    with staged(cursor, "held", id=list(fingerprint_of)):
        query = f"FROM {table_of(active_id(cursor))} WHERE chunk_id IN (FROM held)"
        table = cursor.execute(query).to_arrow_table()
    found = (np.asarray(each.values, dtype=np.float32) for each in table["vector"])
    pairs = zip(table["chunk_id"].to_pylist(), found, strict=True)
    return {fingerprint_of[chunk_id]: vector for chunk_id, vector in pairs}


def count(cursor: Cursor) -> int:
    """Count the chunks, each of which needs a vector."""
    return int(scalar(cursor, "SELECT count(*) FROM chunks"))


def unembedded_chunks(cursor: Cursor, model_id: int) -> list[int]:
    """Return the chunks that have no vector under a model."""
    query = f"SELECT id FROM passages ANTI JOIN {table_of(model_id)} ON id = chunk_id ORDER BY id"
    return [id_ for (id_,) in cursor.execute(query).fetchall()]


def texts(cursor: Cursor, ids: Sequence[int]) -> dict[int, tuple[str, list[str], str]]:
    """Return the title, headings and text of those of some chunks that are still stored."""
    rows = cursor.execute(
        "SELECT id, title, headings, text FROM passages WHERE id IN (SELECT unnest(?))", [ids]
    ).fetchall()
    return {id_: (title, headings, text) for id_, title, headings, text in rows}


def as_arrow(matrix: Floats) -> pa.Array:
    """View a matrix as an Arrow column of vectors."""
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
