"""Links from one passage to others through a name in it, and how promising each is.

A link's strength is a logistic function of the cues below. `benchmarks/fit_links.py` fits their
weights.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from rag.core.documents import Floats, Mask, Rows
from rag.core.graph import StatedEdge
from rag.retrieve.index.graph.entity_index import PER_SIBLING, Mentions
from rag.retrieve.query_context import QueryContext
from rag.retrieve.top_k import places_in_groups

WEIGHTS = {
    "prior": -3.9,
    "about": 2.2,  # the next passage is about the name
    "rare": 3.1,  # few passages have the name
    "back": 1.7,  # the next passage names what this one is about
    "same subject": -2.6,  # both are about the same thing
    "early": 1.6,  # the name stands early in this passage
    "new words": 1.6,  # the share that it has of the question's words that the chain lacks
    "gain": 2.8,  # the BM25 that it adds to the chain's, word by word
    "meaning": 1.2,  # its cosine to the part of the question that this passage leaves open
    "found already": -3.8,  # its own BM25, which the lanes have counted
}
_ABOUT = 0.5  # the least certainty at which a passage counts as being about a name
_COMMON = 40  # places; through a commoner name, go only to passages about it or already promising
_EARLY = 200  # characters


class Exits(NamedTuple):
    """Ways out of chains' last passages: by a `mention`, and perhaps an `edge`, to an `entity`.

    A mention's owner is its chain.
    """

    mention: Mentions
    entity: Rows
    edge: list[StatedEdge | None]


class Links(NamedTuple):
    """Each link leaves `by` one of the `exits` and leads to `rows`.

    `cues` has a column for each weight, and `evidence` what each adds to the log-odds. `ceiling` is
    the most strength that a link can have: less over a doubtful edge, or to a lesser sibling.
    """

    exits: Exits
    by: Rows
    rows: Rows
    cues: np.ndarray
    evidence: np.ndarray
    ceiling: np.ndarray

    @property
    def strength(self) -> np.ndarray:
        """How promising each link is, from 0 to 1."""
        return np.asarray(self.ceiling / (1 + np.exp(-self.evidence.sum(axis=1))))


def links_from(context: QueryContext, *chains: Sequence[int]) -> Links:
    """Return the links from each chain's last passage to allowed passages outside that chain.

    The chains are of one length.
    """
    index, members = context.corpus.entities, np.array(chains, dtype=np.intp)
    exits = _exits(context, members[:, -1])
    mentions, claims = _arrivals(context, exits.entity)
    leaving, rows = exits.mention.take(mentions.owner), mentions.row
    wanted = (members.T[:, leaving.owner] != rows).all(axis=0)
    # The rest of a document is no hop away from its own subject.
    wanted &= (index.groups(mentions) != index.groups(leaving)) | (
        mentions.entity != leaving.entity
    )
    if context.whole:  # a scope's own passages share names that link nothing, such as its terms
        wanted &= context.beyond_scope[rows] & (mentions.about >= _ABOUT)
    elif context.allowed is not None:
        wanted &= context.allowed[rows]
    kept = np.flatnonzero(wanted)
    mentions, leaving = mentions.take(kept), leaving.take(kept)
    by, rows = mentions.owner, mentions.row
    named = _name_cues(context, leaving, mentions.entity, claims[kept])
    named |= _question_cues(context, members, leaving.owner, rows)
    cues = np.array([named[name] for name in WEIGHTS]).T
    evidence = cues * np.array(list(WEIGHTS.values()))
    odds = evidence.sum(axis=1)
    siblings = places_in_groups(index.groups(mentions) * len(exits.edge) + by, odds)
    confidence = np.array([edge.confidence if edge else 1.0 for edge in exits.edge])
    return Links(exits, by, rows, cues, evidence, confidence[by] * PER_SIBLING**siblings)


def _exits(context: QueryContext, rows: Rows) -> Exits:
    index = context.corpus.entities
    mentions = index.in_passages(rows)
    if index.apart:
        ways = list(zip(mentions.owner.tolist(), mentions.entity.tolist(), strict=True))
        subjects = compress(ways, mentions.about >= _ABOUT)
        barred = {(chain, other) for chain, own in subjects for other in index.apart.get(own, ())}
        mentions = mentions.take(np.array([way not in barred for way in ways], np.bool_))
    entities: list[int] = mentions.entity.tolist()
    leaving, edges = list(range(len(entities))), list[StatedEdge | None]([None] * len(entities))
    for at, entity in enumerate(entities.copy() if index.has_edges_to_walk else ()):
        for other, edge in index.edges(entity):
            # A record mentions its own brand: a field's edge would hide how common that name is.
            if not edge.is_of_field:
                leaving.append(at)
                entities.append(other)
                edges.append(edge)
    return Exits(mentions.take(np.array(leaving, np.intp)), np.array(entities, np.intp), edges)


def _arrivals(context: QueryContext, entities: Rows) -> tuple[Mentions, np.ndarray]:
    """Return the mentions worth going to, each owned by its entity's position, and their claims."""
    index = context.corpus.entities
    is_common = index.places[entities] > _COMMON
    mentions = index.of_entities(entities, only_about=is_common)
    near = context.memoized("near", lambda: index.in_passages(context.top_candidates))
    common = is_common.nonzero()[0]
    which, at = (np.equal.outer(entities[common], near.entity) & (near.about == 0)).nonzero()
    claims = np.concatenate([index.claims(mentions), np.zeros(len(at))])
    return mentions.followed_by(near.take(at)._replace(owner=common[which])), claims


def _name_cues(
    context: QueryContext, leaving: Mentions, entities: Rows, claims: np.ndarray
) -> dict[str, np.ndarray]:
    index = context.corpus.entities
    is_subject = (leaving.about >= _ABOUT) & (leaving.entity == entities)
    # The lanes have already followed the question's own names.
    is_asked = _among(entities, list(context.query_entities))
    specificity = np.where(is_asked, 0, index.specificity(entities))
    return {
        "prior": np.ones(len(entities)),
        "about": claims * specificity,
        "rare": np.where(index.names.is_phrase[entities], 0, specificity**2),
        "back": np.where(is_subject, specificity, 0),
        "same subject": np.where(is_subject, claims, 0),
        "early": np.where(is_subject, 0, np.exp(-leaving.offset / _EARLY)),
    }


def _question_cues(
    context: QueryContext, chains: Rows, sources: Rows, rows: Rows
) -> dict[str, np.ndarray]:
    """`sources` says from which of the `chains` each of the `rows` is reached."""
    distinct, at = np.unique(np.concatenate([chains.ravel(), rows]), return_inverse=True)
    matrix = context.term_scores(distinct)
    covered = matrix[at[: chains.size].reshape(chains.shape)].max(axis=1)
    scores, lacking = matrix[at[chains.size :]], np.where(covered == 0, context.term_shares, 0)
    lacking /= lacking.sum(axis=1, keepdims=True) + 0.05
    return {
        "new words": np.einsum("ij,ij->i", scores > 0, lacking[sources]),
        "gain": np.einsum("ij->i", np.maximum(scores - covered[sources], 0)) / context.best_bm25,
        "meaning": _open_meaning(context, chains[:, -1], sources, rows),
        "found already": context.bm25[rows] / context.best_bm25,
    }


def _open_meaning(context: QueryContext, lasts: Rows, sources: Rows, rows: Rows) -> Floats:
    meaning = np.zeros(len(rows), dtype=np.float32)
    if not isinstance(context.vector, Exception):
        rests = context.vector - context.cosines(lasts)[:, None] * context.corpus.vectors[lasts]
        rests /= np.maximum(
            np.linalg.norm(rests, axis=1, keepdims=True) * context.best_cosine, 1e-3
        )
        for source, rest in enumerate(rests):
            own = sources == source
            meaning[own] = context.cosines(rows[own], rest)
    return meaning.clip(-1, 1)


def _among(numbers: Rows, few: Rows | Sequence[int]) -> Mask:
    """Do what np.isin does, several times as fast for so few."""
    return np.asarray(np.equal.outer(numbers, few).any(axis=1))
