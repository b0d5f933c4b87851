"""The three lanes. Each puts forward its best passages and can score any other."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Rows
from rag.retrieve.index.entity_index import PER_SIBLING
from rag.retrieve.query_context import QueryContext
from rag.retrieve.top_k import places_in_groups, top_k_per_group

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
    paths: Callable[[Rows], list[tuple[str, ...]]] | None = None


def dense_lane(view: QueryContext, profile: Profile) -> Lane:
    """Find passages by meaning. The floor trims this lane, unless it is to `cut` the results."""
    rows = view.nearest(profile.lane_size)
    floor = profile.floor if profile.floor and not profile.cut else -np.inf
    cosines = view.cosines(rows)
    highest = float(cosines.max(initial=0)) or 1

    def marks(rows: Rows) -> Floats:
        raw = view.cosines(rows)
        return np.where(raw >= max(floor, 0), np.minimum(raw / highest, 1), 0)

    return Lane("dense", rows[cosines >= floor], view.cosines, marks)


def bm25_lane(view: QueryContext, profile: Profile) -> Lane:
    """Find passages by their words: by BM25, and by how much of the question they cover."""
    share, size = profile.coverage, profile.lane_size

    def marks(rows: Rows | slice) -> Floats:
        mixed = (1 - share) / view.best_bm25 * view.bm25[rows] + share * view.coverage[rows]
        return np.minimum(mixed, 1)

    hits = view.remembered(("bm25", share, size), lambda: view.best(marks(slice(None)), size))
    return Lane("bm25", hits, view.bm25.take, marks)


def graph_lane(view: QueryContext, profile: Profile) -> Lane:
    """Find passages about the question's entities and, more weakly, about their neighbours."""
    depth, size = profile.graph_depth, profile.lane_size
    return view.remembered(("graph", depth, size), lambda: _walked(view, depth, size))


def _walked(view: QueryContext, depth: int, size: int) -> Lane:
    index, walked = view.corpus.entities, view.corpus.neighbours.walk(view.named, depth)
    paths = [path for each in walked for path in each.entities.tolist()]
    ends = np.concatenate([each.entities[:, -1] for each in walked])
    pulls = np.array([view.named[path[0]] for path in paths]) * np.concatenate(
        [
            confidence * _PER_EDGE**edges * index.specificity[entities].prod(axis=1)
            for edges, (entities, confidence) in enumerate(walked)
        ]
    )
    surest = top_k_per_group(ends, pulls)
    mentions, owners = index.of_entities(ends[surest])
    claims, is_about = np.full(len(mentions), _MERE_MENTION), index.about[mentions] > 0
    claims[is_about] = np.maximum(_claims(view, mentions[is_about]), _MERE_MENTION)
    rows, by = index.row[mentions], surest[owners]
    gained = (pulls[by] * claims).astype(np.float32)
    scores, ways = np.zeros(view.corpus.size, np.float32), np.full(view.corpus.size, -1, np.int32)
    np.maximum.at(scores, rows, gained)
    is_best = gained == scores[rows]
    ways[rows[is_best][::-1]] = by[is_best][::-1]  # of equals, the first is written last

    @cache
    def spelt(way: int) -> tuple[str, ...]:
        return tuple([index.names.surfaces[entity] for entity in paths[way]]) if way >= 0 else ()

    def paths_to(rows: Rows) -> list[tuple[str, ...]]:
        return list(map(spelt, ways[rows].tolist()))

    return Lane("graph", view.best(scores, size), scores.take, scores.take, paths_to)


def _claims(view: QueryContext, subjects: Rows) -> np.ndarray:
    """Of a long document about an entity, favour the passages that fit the question best."""
    index = view.corpus.entities
    claims, groups = index.claim[subjects], index.group[subjects]
    has_siblings = groups.searchsorted(groups, "right") - groups.searchsorted(groups) > 1
    subjects, rows = subjects[has_siblings], index.row[subjects[has_siblings]]
    fit = _OPENING * index.about[subjects]
    for likeness in (view.cosines, lambda rows: view.coverage[rows]):
        with suppress(Exception):  # the lane that it belongs to reports the failure
            fit += likeness(rows)
    if view.allowed is not None:
        fit[~view.allowed[rows]] = -np.inf
    claims[has_siblings] *= PER_SIBLING ** places_in_groups(index.group[subjects], fit)
    return np.asarray(claims)


LANES = {"dense": dense_lane, "bm25": bm25_lane, "graph": graph_lane}
