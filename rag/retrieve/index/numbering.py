"""Numbering the items of a large sorted segment and of a small one as a single sorted whole."""

from functools import cached_property

import numpy as np

from rag.core.documents import Rows


class Renumbering:
    """The number that each of a segment's items has in a whole of `size`; -1 if it is gone.

    It keeps their order, and -1 stays -1 in both directions.
    """

    def __init__(self, numbers: Rows, size: int) -> None:
        self.numbers, self._size = np.append(numbers, -1), size

    @classmethod
    def unchanged(cls, size: int) -> "Renumbering":
        """Stand for items that are numbered as in the whole."""
        return cls(np.arange(size), size)

    @cached_property
    def gone(self) -> Rows:
        """The segment's own numbers of the items that are gone."""
        return np.flatnonzero(self.numbers[:-1] < 0)

    def in_whole(self, own: np.ndarray) -> Rows:
        """Turn the segment's own numbers into those of the whole."""
        return self.numbers.take(own)

    def own(self, numbers: Rows) -> np.ndarray:
        """Turn numbers of the whole into the segment's own, or -1 for items that it lacks."""
        return self._inverse.take(numbers)

    @cached_property
    def _inverse(self) -> np.ndarray:
        inverse = np.full(self._size + 1, -1, np.int32)
        inverse[self.numbers] = np.arange(len(self.numbers), dtype=np.int32)
        inverse[-1] = -1
        return inverse


class Interleaving:
    """A base's items but those that are `gone`, with new ones put in before some `places`.

    `slots` says for each item of the whole where it is if the new ones follow the base's.
    """

    def __init__(self, base_size: int, gone: Rows, places: Rows) -> None:
        slots = np.insert(np.arange(base_size), places, base_size + np.arange(len(places)))
        self.slots: Rows = np.delete(slots, gone + places.searchsorted(gone, "right"))
        self.size = len(self.slots)
        numbers = np.full(base_size + len(places), -1)
        numbers[self.slots] = np.arange(self.size)
        self.base = Renumbering(numbers[:base_size], self.size)
        self.new = Renumbering(numbers[base_size:], self.size)

    def merge(self, base: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Put a value for each of the base's items and each new one into the whole's order."""
        return np.concatenate([base, new]).take(self.slots)


class RowsById:
    """Finds the position of an id among some. One that is not there has -1."""

    def __init__(self, ids: Rows) -> None:
        self._below = ids.min() - 1 if len(ids) else 0
        self._rows = np.full(ids.max(initial=0) - self._below + 2, -1, np.int32)
        self._rows[ids - self._below] = np.arange(len(ids))

    def __call__(self, ids: Rows) -> Rows:
        """Return the positions of some ids."""
        return self._rows.take(ids - self._below, mode="clip").astype(np.intp)
