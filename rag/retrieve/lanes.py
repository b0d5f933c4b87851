"""The three lanes. Each puts forward its best passages and can score any other."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import prod

import numpy as np

from rag.core.documents import Floats, Rows
from rag.core.profile import Profile
from rag.retrieve.entities import PER_SIBLING
from rag.retrieve.selecting import best, best_of_each, places_in_groups, values_at
from rag.retrieve.view import View

_PER_EDGE = 0.3  # what is left of an entity's pull after one more edge
_MERE_MENTION = 0.05
_OPENING = 0.2  # how much it counts that a passage opens its document or section


@dataclass(frozen=True)
class Lane:
    """A lane's hits, best first. It gives any passage a `raw` score, and `marks` from 0 to 1."""

    name: str
    hits: Rows
    raw: Callable[[Rows], Floats]
    marks: Callable[[Rows], Floats]
    path: Callable[[int], tuple[str, ...]] = lambda _: ()


def dense_lane(view: View, profile: Profile) -> Lane:
    """Find passages by meaning. The floor trims this lane only."""
    rows = view.nearest(profile.lane_size)
    floor = profile.floor or -np.inf
    cosines = view.cosines(rows)
    highest = float(cosines.max(initial=0)) or 1

    def marks(rows: Rows) -> Floats:
        raw = view.cosines(rows)
        return np.where(raw >= max(floor, 0), np.minimum(raw / highest, 1), 0)

    return Lane("dense", rows[cosines >= floor], view.cosines, marks)


def bm25_lane(view: View, profile: Profile) -> Lane:
    """Find passages by their words: by BM25, and by how much of the question they cover."""
    share, size = profile.coverage, profile.lane_size

    def marks(rows: Rows | slice) -> Floats:
        mixed = (1 - share) / view.best_bm25 * view.bm25[rows] + share * view.coverage[rows]
        return np.minimum(mixed, 1)

    hits = view.remembered(("bm25", share, size), lambda: view.best(marks(slice(None)), size))
    return Lane("bm25", hits, view.bm25.take, marks)


def graph_lane(view: View, profile: Profile) -> Lane:
    """Find passages about the question's entities and, more weakly, about their neighbours."""
    depth, size = profile.graph_depth, profile.lane_size
    return view.remembered(("graph", depth, size), lambda: _walked(view, depth, size))


def _walked(view: View, depth: int, size: int) -> Lane:
    index, paths, pulls = view.corpus.entities, [], []
    for entities, confidence in view.corpus.neighbours.walk(view.named, depth):
        pull = view.named[entities[0]] * confidence * _PER_EDGE ** (len(entities) - 1)
        paths.append(entities)
        pulls.append(pull * prod(index.specificity[entity] for entity in entities))
    ends, weights = np.array([path[-1] for path in paths], dtype=np.intp), np.array(pulls)
    surest = best_of_each(ends, weights)
    mentions, owners = index.of_entities(ends[surest])
    gained = weights[surest][owners] * np.maximum(_claims(view, mentions), _MERE_MENTION)
    kept = best_of_each(index.row[mentions], gained)
    if view.allowed is not None:
        kept = kept[view.allowed[index.row[mentions[kept]]]]
    rows, scores = index.row[mentions[kept]], gained[kept].astype(np.float32)
    by_path = dict(zip(rows.tolist(), surest[owners[kept]].tolist(), strict=True))

    def path_to(row: int) -> tuple[str, ...]:
        return tuple(index.names[e].surface for e in paths[by_path[row]]) if row in by_path else ()

    marks = partial(values_at, rows, scores)
    return Lane("graph", rows[best(scores, size)], marks, marks, path_to)


def _claims(view: View, mentions: Rows) -> np.ndarray:
    """Of a long document about an entity, favour the passages that fit the question best."""
    index = view.corpus.entities
    claims, is_about = index.claim[mentions], index.about[mentions] > 0
    subjects, rows = mentions[is_about], index.row[mentions[is_about]]
    fit = _OPENING * index.about[subjects]
    for likeness in (view.cosines, lambda rows: view.coverage[rows]):
        with suppress(Exception):  # the lane that it belongs to reports the failure
            fit += likeness(rows)
    if view.allowed is not None:
        fit[~view.allowed[rows]] = -np.inf
    claims[is_about] *= PER_SIBLING ** places_in_groups(index.group[subjects], fit)
    return np.asarray(claims)


LANES = {"dense": dense_lane, "bm25": bm25_lane, "graph": graph_lane}
