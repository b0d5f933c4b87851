"""The vectors of entities' names, each embedded once."""

from collections.abc import Callable, Sequence

import numpy as np

from rag.core.documents import EmbeddingModel, Floats
from rag.models.embedder import Embedder
from store.database import Cursor
from store.graph import entity_vectors
from store.index import vectors

EmbedderOf = Callable[[EmbeddingModel | None], Embedder]


def embed_entity_names(cursor: Cursor, names: Sequence[str], embedder_of: EmbedderOf) -> Floats:
    """Return a vector for each name. Those not yet stored are embedded and stored."""
    embedder = embedder_of(vectors.active_model(cursor))
    known = entity_vectors.get(cursor, embedder.model.name, names)
    new = [name for name in dict.fromkeys(names) if name not in known]
    embedded = embedder.embed_passages(new)
    entity_vectors.add(cursor, embedder.model.name, new, embedded)
    known.update(zip(new, embedded, strict=True))
    return np.array([known[name] for name in names], dtype=np.float32)
