"""The vectors of a corpus's two segments, read as one matrix."""

import numpy as np

from rag.core.documents import Floats, Mask, Rows
from rag.retrieve.index.numbering import Interleaving
from rag.retrieve.index.segment import Segment


class Vectors:
    """A vector for each row. Indexing it by some rows, or by a mask, gives a new matrix."""

    def __init__(self, base: Segment, new: Segment, order: Interleaving) -> None:
        self._base, self._new, self._order = base, new, order
        self.dimension = (new if new.size else base).vectors.shape[1]

    def __getitem__(self, rows: Rows | Mask | list[int]) -> Floats:
        slots, base = self._order.slots[rows], self._base
        if not (is_new := slots >= base.size).any():
            return base.vectors_at(slots)
        matrix = np.empty((len(slots), self.dimension), np.float32)
        matrix[is_new] = self._new.vectors_at(slots[is_new] - base.size)
        if not is_new.all():
            matrix[~is_new] = base.vectors_at(slots[~is_new])
        return matrix

    def cosines(self, vector: Floats) -> Floats:
        """Return every row's cosine to a vector."""
        # Row by row: a cosine then does not depend on its company, and no BLAS thread is left
        # spinning while DuckDB wants the core.
        none = np.empty(0, np.float32)
        parts = (np.vecdot(x.vectors, vector) if x.size else none for x in (self._base, self._new))
        return self._order.merge(*parts)

    def among(self, rows: Rows) -> Floats:
        """Return, for each of some rows, every row's cosine to it."""
        own, segments = self[rows], (self._base, self._new)
        return np.hstack([own @ x.vectors.T for x in segments if x.size])[:, self._order.slots]

    def roughly_nearest(self, vector: Floats, count: int, shortlist: int) -> Rows:
        """Return the base's rows that binary quantization finds nearest, and all new ones."""
        base, new = self._order.base, self._order.new
        found = self._base.binary_index.nearest(vector, count, shortlist, base.gone)
        return np.concatenate([base.in_whole(found), new.numbers[:-1]])
