"""Choosing how to search vectors: exactly, by binary quantization, or by an HNSW index."""

import threading
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rag.core.config.settings import VectorSettings
from rag.core.documents import Floats, Rows

if TYPE_CHECKING:
    from rag.retrieve.index.corpus import Corpus
    from store.index.hnsw import HnswIndex

_BATCH = 2048
_RESCORED = 3  # whole vectors are read, for each one wanted
_ONE_IN = 100  # binary quantization shortlists at least one passage in so many


class Shortlist(NamedTuple):
    """Some rows, and the method that chose them."""

    rows: Rows
    method: str


class ApproximateSearch:
    """Shortlists for a large corpus. The HNSW index is kept from one version to the next."""

    def __init__(self, settings: VectorSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._builder: threading.Thread | None = None
        self._space = (0, 0)
        self._index: HnswIndex | None = None
        self._state = (0, -1)  # of the latest corpus that the index wholly holds

    def nearest(self, corpus: "Corpus", vector: Floats, count: int) -> Shortlist | None:
        """Return rows that should include the `count` nearest; None where search is exact."""
        if index := self._ready_index(corpus):
            rows = self._from_index(index, corpus, vector, count)
            return None if rows is None else Shortlist(rows, "HNSW")
        if self._settings.index == "exact" or corpus.size < self._settings.signs_from:
            return None
        length = max(corpus.size // _ONE_IN, count * self._settings.shortlist)
        rows = corpus.vectors.roughly_nearest(vector, _RESCORED * count, length)
        return Shortlist(rows, "binary quantization")

    def close(self) -> None:
        """Stop building."""
        self._closing.set()
        if self._builder:
            self._builder.join()

    @staticmethod
    def _from_index(
        index: "HnswIndex", corpus: "Corpus", vector: Floats, count: int
    ) -> Rows | None:
        # Deleted chunks stay in the index: fetch enough that `count` live ones should remain.
        dead_share = 1 - corpus.size / len(index.ids)
        extra = int(2 * count * dead_share / (1 - dead_share)) + 10 if dead_share > 0 else 0
        rows = corpus.rows_of(index.nearest(vector, count + extra))
        live: Rows = rows[rows >= 0]
        return live if len(live) >= min(count, corpus.size) else None

    def _ready_index(self, corpus: "Corpus") -> "HnswIndex | None":
        mode = self._settings.index
        if mode == "exact" or (mode == "auto" and not 0 < self._settings.hnsw_from <= corpus.size):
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
        from store.index.hnsw import HnswIndex

        index = self._index
        if index is None or corpus.vector_space != self._space or len(index.ids) > 2 * corpus.size:
            index = HnswIndex(corpus.vectors.dimension, self._settings)
        missing = np.flatnonzero(~np.isin(corpus.ids, index.ids))
        for start in range(0, len(missing), _BATCH):
            if self._closing.is_set():
                return
            rows = missing[start : start + _BATCH]
            index.add(corpus.ids[rows], corpus.vectors[rows])
        self._index, self._space, self._state = index, corpus.vector_space, corpus.state
