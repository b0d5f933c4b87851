"""Choosing between exact and HNSW vector search, and keeping the HNSW index fed."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from rag.core.documents import Floats, Rows
from rag.core.settings import VectorSettings

if TYPE_CHECKING:
    from rag.retrieve.corpus import Corpus
    from store.hnsw import HnswIndex

_BATCH = 2048


class Approximate:
    """The HNSW index across corpus versions. Until it has caught up, search is exact."""

    def __init__(self, settings: VectorSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._builder: threading.Thread | None = None
        self._space = (0, 0)
        self._index: HnswIndex | None = None
        self._state = (0, -1)  # of the latest corpus that the index wholly holds

    def nearest(self, corpus: "Corpus", vector: Floats, count: int) -> Rows | None:
        """Return about the `count` nearest rows, or None where search has to be exact."""
        index = self._ready_index(corpus)
        if index is None:
            return None
        # Deleted chunks stay in the index: fetch enough that `count` live ones should remain.
        dead_share = 1 - corpus.size / len(index.ids)
        extra = int(2 * count * dead_share / (1 - dead_share)) + 10 if dead_share > 0 else 0
        rows = corpus.rows_of(index.nearest(vector, count + extra))
        live: Rows = rows[rows >= 0]
        return live if len(live) >= min(count, corpus.size) else None

    def close(self) -> None:
        """Stop building."""
        self._closing.set()
        if self._builder:
            self._builder.join()

    def _ready_index(self, corpus: "Corpus") -> "HnswIndex | None":
        mode = self._settings.index
        if mode == "exact" or (mode == "auto" and corpus.size < self._settings.hnsw_from):
            return None
        with self._lock:
            if corpus.state > self._state and not (self._builder and self._builder.is_alive()):
                if mode == "hnsw":
                    self._catch_up(corpus)
                else:
                    self._builder = threading.Thread(
                        target=self._catch_up, args=[corpus], daemon=True
                    )
                    self._builder.start()
            is_ready = corpus.state == self._state and corpus.vector_space == self._space
            return self._index if is_ready else None

    def _catch_up(self, corpus: "Corpus") -> None:
        from store.hnsw import HnswIndex

        index = self._index
        if index is None or corpus.vector_space != self._space or len(index.ids) > 2 * corpus.size:
            index = HnswIndex(corpus.vectors.shape[1], self._settings)
        missing = np.flatnonzero(~np.isin(corpus.ids, index.ids))
        for start in range(0, len(missing), _BATCH):
            if self._closing.is_set():
                return
            rows = missing[start : start + _BATCH]
            index.add(corpus.ids[rows], corpus.vectors[rows])
        self._index, self._space, self._state = index, corpus.vector_space, corpus.state
