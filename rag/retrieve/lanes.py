"""The three lanes. Each puts forward its best passages and can score any other."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import prod

import numpy as np

from rag.core.documents import Floats, Rows
from rag.core.profile import Profile
from rag.retrieve.entities import PER_SIBLING
from rag.retrieve.selecting import best_of_each, places_in_groups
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
    best = float(cosines.max(initial=0)) or 1

    def marks(rows: Rows) -> Floats:
        raw = view.cosines(rows)
        return np.where(raw >= floor, raw / best, 0).clip(0, 1)

    return Lane("dense", rows[cosines >= floor], view.cosines, marks)


def bm25_lane(view: View, profile: Profile) -> Lane:
    """Find passages by their words: by BM25, and by how much of the question they cover."""
    best = float(view.bm25[view.best(view.bm25, 1)].max(initial=0)) or 1
    marks = ((1 - profile.coverage) * view.bm25 / best + profile.coverage * view.coverage).clip(
        0, 1
    )
    return Lane("bm25", view.best(marks, profile.lane_size), view.bm25.take, marks.take)


def graph_lane(view: View, profile: Profile) -> Lane:
    """Find passages about the question's entities and, more weakly, about their neighbours."""
    index, paths, pulls = view.corpus.entities, [], []
    for path in view.walk(profile.graph_depth):
        # An entity may have been linked after this version of the corpus was loaded.
        if all(key in index.numbers for key in path.nodes):
            entities = [index.numbers[key] for key in path.nodes]
            pull = view.named[entities[0]] * path.confidence * _PER_EDGE ** (len(entities) - 1)
            paths.append(entities)
            pulls.append(pull * prod(index.specificity[entity] for entity in entities))
    ends, weights = np.array([path[-1] for path in paths], dtype=np.intp), np.array(pulls)
    surest = best_of_each(ends, weights)
    mentions, owners = index.of_entities(ends[surest])
    gained = weights[surest][owners] * np.maximum(_claims(view, mentions), _MERE_MENTION)
    kept = best_of_each(index.row[mentions], gained)
    rows = index.row[mentions[kept]]
    scores, by_path = np.zeros(view.corpus.size, dtype=np.float32), np.full(view.corpus.size, -1)
    scores[rows], by_path[rows] = gained[kept], surest[owners[kept]]

    def path_to(row: int) -> tuple[str, ...]:
        return tuple(index.names[e].surface for e in paths[by_path[row]]) if scores[row] else ()

    return Lane("graph", view.best(scores, profile.lane_size), scores.take, scores.take, path_to)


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
