"""The graph lane's walk, over a copy in memory of each entity's best neighbours.

As a recursive query it took half of a search's time.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rag.core.documents import Rows
from rag.retrieve.top_k import spans
from store.index.cache import Arrays

_FAN_OUT = 20
_KEPT = _FAN_OUT + 2  # a path does not go back to the entities that it came through


class Paths(NamedTuple):
    """Paths of one length: a row of entities from a seed outward, and its edges' confidence."""

    entities: Rows
    confidence: np.ndarray


def index_neighbours(pairs: Arrays, count: int) -> Arrays:
    """Keep the first few pairs of each of `count` entities."""
    starts = pairs["entity"].searchsorted(np.arange(count + 1))
    counts = np.minimum(np.diff(starts), _KEPT)
    kept, _ = spans(starts[:-1], starts[:-1] + counts)
    return {
        "next_starts": np.concatenate([[0], counts.cumsum()]),
        "next": pairs["next"][kept],
        "next_confidence": pairs["confidence"][kept],
    }


class Neighbours:
    """Each entity's neighbours, best first."""

    def __init__(self, arrays: Arrays) -> None:
        self._starts, self._next = arrays["next_starts"], arrays["next"]
        self._confidence = arrays["next_confidence"]

    def walk(self, seeds: Iterable[int], depth: int) -> list[Paths]:
        """Return the paths from the seeds of each length up to `depth` edges, surest first."""
        entities = np.array(sorted(seeds), dtype=np.intp)
        found = [Paths(entities[:, None], np.ones(len(entities)))]
        for _ in range(depth):
            found.append(self._onward(found[-1]))
        return found

    def _onward(self, paths: Paths) -> Paths:
        last = paths.entities[:, -1]
        edges, owners = spans(self._starts[last], self._starts[last + 1])
        is_new = (paths.entities[owners] != self._next[edges, None]).all(axis=1)
        edges, owners = edges[is_new], owners[is_new]
        is_early = np.arange(len(owners)) - owners.searchsorted(owners) < _FAN_OUT
        edges, owners = edges[is_early], owners[is_early]
        entities = np.column_stack([paths.entities[owners], self._next[edges]])
        confidence = paths.confidence[owners] * self._confidence[edges]
        order = np.lexsort((*entities.T[::-1], -confidence))
        return Paths(entities[order], confidence[order])
