"""The graph lane's walk, over each entity's best neighbours.

As a recursive query it took half of a search's time.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rag.core.documents import Mask, Rows
from rag.retrieve.index.graph.links import Links, best_first, ends_of, pair_of, rank_neighbours
from rag.retrieve.index.numbering import Renumbering
from rag.retrieve.top_k import spans
from store.index.segment_files import Arrays

_FAN_OUT = 20
_KEPT = _FAN_OUT + 2  # a path does not go back to the entities that it came through


class Paths(NamedTuple):
    """Paths of one length: a row of entities from a seed outward, and its edges' confidence."""

    entities: Rows
    confidence: np.ndarray


class Neighbours:
    """Each entity's neighbours. A pair whose edges changed since the base is ranked anew."""

    def __init__(self, base: Links, new: Links) -> None:
        old, added, entities = base.data.arrays, new.data.arrays, base.entities
        self._base, self._entities = old, entities
        is_lost = _of_gone_chunks(base.rows, old["edge_row"])
        is_lost[_edges_of(_pairs_at(old, entities.gone), old["pair"])] = True
        one, other = (entities.own(end) for end in ends_of(added["pair"]))
        stale = np.union1d(old["pair"][is_lost], pair_of(one, other)[(one >= 0) & (other >= 0)])
        self._stale = np.sort(np.concatenate([stale, pair_of(*reversed(ends_of(stale)))]))
        left = _edges_of(stale, old["pair"])
        left = left[~is_lost[left]]
        kept = pair_of(*map(entities.in_whole, ends_of(old["pair"][left])))
        pairs = np.concatenate([kept, added["pair"]])
        confidence = np.concatenate([old["edge_confidence"][left], added["edge_confidence"]])
        order = pairs.argsort()
        self._changed = rank_neighbours(pairs[order], confidence[order])

    def walk(self, seeds: Iterable[int], depth: int) -> list[Paths]:
        """Return the paths from the seeds of each length up to `depth` edges, surest first."""
        entities = np.array(sorted(seeds), dtype=np.intp)
        found = [Paths(entities[:, None], np.ones(len(entities)))]
        for _ in range(depth):
            found.append(self._onward(found[-1]))
        return found

    def _onward(self, paths: Paths) -> Paths:
        best = self._best_of(paths.entities[:, -1])
        is_new = (paths.entities[best["entity"]] != best["next"][:, None]).all(axis=1)
        kept = np.flatnonzero(is_new)
        owners = best["entity"][kept]
        kept = kept[np.arange(len(owners)) - owners.searchsorted(owners) < _FAN_OUT]
        owners = best["entity"][kept]
        entities = np.column_stack([paths.entities[owners], best["next"][kept]])
        confidence = paths.confidence[owners] * best["confidence"][kept]
        order = np.lexsort((*entities.T[::-1], -confidence))
        return Paths(entities[order], confidence[order])

    def _best_of(self, entities: Rows) -> Arrays:
        """Return enough of some entities' neighbours, best first. Each `entity` is a position."""
        own, stale = self._entities.own(entities), self._stale
        ends = (stale.searchsorted(pair_of(each, 0)) for each in (own, own + 1))
        found = _first_of(self._base, own, _KEPT + np.diff([*ends], axis=0)[0])
        pairs = pair_of(own[found["entity"]], found["next"])
        is_current = stale.searchsorted(pairs) == stale.searchsorted(pairs, "right")
        found["next"] = self._entities.in_whole(found["next"])
        if not (len(stale) or len(self._changed["next"])):
            return found
        more = _first_of(self._changed, entities.astype(np.int32), _KEPT)
        found = {name: np.concatenate([found[name][is_current], more[name]]) for name in found}
        order = best_first(found)
        return {name: column[order] for name, column in found.items()}


def _first_of(ranked: Arrays, entities: np.ndarray, most: Rows | int) -> Arrays:
    starts, ends = (ranked["entity"].searchsorted(entities, side) for side in ("left", "right"))
    at, owners = spans(starts, np.minimum(ends, starts + most))
    return {"entity": owners} | {name: ranked[name][at] for name in ("next", "confidence", "times")}


def _pairs_at(ranked: Arrays, entities: Rows) -> Rows:
    found = _first_of(ranked, entities.astype(np.int32), len(ranked["entity"]))
    ends = entities[found["entity"]], found["next"]
    return pair_of(np.minimum(*ends), np.maximum(*ends))


def _edges_of(wanted: Rows, pairs: Rows) -> Rows:
    return spans(pairs.searchsorted(wanted), pairs.searchsorted(wanted, "right"))[0]


def _of_gone_chunks(rows: Renumbering, edge_rows: np.ndarray) -> Mask:
    is_gone = np.zeros(len(rows.numbers), np.bool_)
    is_gone[rows.gone] = True
    return is_gone[edge_rows] if len(rows.gone) else np.zeros(len(edge_rows), np.bool_)
