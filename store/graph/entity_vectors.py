"""The vectors of entities' names, by embedding model."""

from collections.abc import Sequence

import numpy as np

from rag.core.documents import Floats
from store.database import Cursor, insert, scalar


def get(cursor: Cursor, model: str, names: Sequence[str]) -> dict[str, Floats]:
    """Return the stored vectors of some names."""
    rows = cursor.execute(
        "SELECT name, vector FROM entity_vectors WHERE model = ? AND name IN (SELECT unnest(?))",
        [model, list(names)],
    ).fetchall()
    return {name: np.asarray(vector, dtype=np.float32) for name, vector in rows}


def add(cursor: Cursor, model: str, names: Sequence[str], vectors: Floats) -> None:
    """Store the vectors of some names."""
    rows = ((model, *pair) for pair in zip(names, vectors.tolist(), strict=True))
    insert(cursor, "entity_vectors", ("model", "name", "vector"), rows)


def delete_orphans(cursor: Cursor) -> None:
    """Forget the vectors of names that have gone."""
    if scalar(cursor, "SELECT EXISTS (FROM entity_vectors)"):
        cursor.execute("DELETE FROM entity_vectors WHERE name NOT IN (SELECT surface FROM names)")
