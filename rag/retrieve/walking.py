"""The graph lane's walk, over a copy in memory of each entity's best neighbours.

As a recursive query it took half of a search's time.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_FAN_OUT = 20
KEPT = _FAN_OUT + 2  # a path does not go back to the entities that it came through


class Path(NamedTuple):
    """Entities from a seed outward, and the product of the confidences of the edges between."""

    entities: tuple[int, ...]
    confidence: float


class Neighbours:
    """Each entity's neighbours, best first, given as rows of `node`, `next` and `confidence`."""

    def __init__(self, pairs: pa.Table, numbers: Mapping[str, int]) -> None:
        keys = pa.array(list(numbers), pa.string())
        nodes, nexts = (
            pc.index_in(pairs[name], keys).fill_null(-1).to_numpy() for name in ("node", "next")
        )
        known = np.flatnonzero((nodes >= 0) & (nexts >= 0))
        order = known[np.argsort(nodes[known], kind="stable")]
        self._next, self._confidence = nexts[order], pairs["confidence"].to_numpy()[order]
        self._starts = np.searchsorted(nodes[order], np.arange(len(numbers) + 1))

    def walk(self, seeds: Iterable[int], depth: int) -> list[Path]:
        """Return the paths of up to `depth` edges from each seed, shortest and surest first."""
        paths = frontier = [Path((seed,), 1.0) for seed in sorted(seeds)]
        for _ in range(depth):
            frontier = [longer for path in frontier for longer in self._onward(path)]
            paths = paths + sorted(frontier, key=lambda path: (-path.confidence, path.entities))
        return paths

    def _onward(self, path: Path) -> list[Path]:
        own = slice(*self._starts[path.entities[-1] : path.entities[-1] + 2])
        pairs = zip(self._next[own].tolist(), self._confidence[own].tolist(), strict=True)
        return [
            Path((*path.entities, entity), path.confidence * confidence)
            for entity, confidence in pairs
            if entity not in path.entities
        ][:_FAN_OUT]
