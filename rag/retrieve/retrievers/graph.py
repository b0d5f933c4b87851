"""Graph retrieval: passages about the entities that a question names, and their neighbours."""

from contextlib import suppress
from functools import cache

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Rows
from rag.retrieve.index.graph.entity_index import PER_SIBLING, Mentions
from rag.retrieve.index.graph.links import opens_group
from rag.retrieve.query_context import QueryContext
from rag.retrieve.retrievers.lane import Lane
from rag.retrieve.top_k import places_in_groups, top_k_per_group

_PER_EDGE = 0.3  # what is left of an entity's activation after one more edge
_MERE_MENTION = 0.05
# How much it counts that a passage opens its document or section: more than a cosine's noise.
_OPENING = 0.4


def graph_lane(context: QueryContext, profile: Profile) -> Lane:
    """Find passages about the question's entities and, more weakly, about their neighbours."""
    depth, size = profile.graph_depth, profile.lane_size
    return context.memoized(("graph", depth, size), lambda: _walk_graph(context, depth, size))


def _walk_graph(context: QueryContext, depth: int, size: int) -> Lane:
    index, walked = (
        context.corpus.entities,
        context.corpus.neighbours.walk(context.query_entities, depth),
    )
    paths = [path for each in walked for path in each.entities.tolist()]
    ends = np.concatenate([each.entities[:, -1] for each in walked])
    activations = np.array([context.query_entities[path[0]] for path in paths]) * np.concatenate(
        [
            confidence * _PER_EDGE**edges * index.specificity(entities).prod(axis=1)
            for edges, (entities, confidence) in enumerate(walked)
        ]
    )
    surest = top_k_per_group(ends, activations)
    mentions = index.of_entities(ends[surest])
    claims, is_about = np.full(len(mentions.row), _MERE_MENTION), np.flatnonzero(mentions.about > 0)
    claims[is_about] = np.maximum(_claims(context, mentions.take(is_about)), _MERE_MENTION)
    rows, by = mentions.row, surest[mentions.owner]
    gained = (activations[by] * claims).astype(np.float32)
    scores, path_of = (
        np.zeros(context.corpus.size, np.float32),
        np.full(context.corpus.size, -1, np.int32),
    )
    np.maximum.at(scores, rows, gained)
    is_best = gained == scores[rows]
    path_of[rows[is_best][::-1]] = by[is_best][::-1]  # of equals, the first is written last

    @cache
    def path_names(path: int) -> tuple[str, ...]:
        return tuple([index.names[entity].surface for entity in paths[path]]) if path >= 0 else ()

    def paths_to(rows: Rows) -> list[tuple[str, ...]]:
        return list(map(path_names, path_of[rows].tolist()))

    return Lane("graph", context.best(scores, size), scores.take, scores.take, paths_to)


def _claims(context: QueryContext, subjects: Mentions) -> np.ndarray:
    """Of a long document about an entity, favour the passages that fit the question best."""
    claims = context.corpus.entities.claims(subjects)
    groups = opens_group(subjects.owner, context.corpus.documents[subjects.row]).cumsum()
    has_siblings = np.bincount(groups)[groups] > 1
    rows, fit = subjects.row[has_siblings], _OPENING * subjects.about[has_siblings]
    for similarity in (context.cosines, lambda rows: context.coverage[rows]):
        with suppress(Exception):  # the lane that it belongs to reports the failure
            fit += similarity(rows)
    if context.allowed is not None:
        fit[~context.allowed[rows]] = -np.inf
    claims[has_siblings] *= PER_SIBLING ** places_in_groups(groups[has_siblings], fit)
    return np.asarray(claims)
