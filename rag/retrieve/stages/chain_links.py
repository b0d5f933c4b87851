"""Links from one passage to others through a name in it, and how promising each is.

A link's strength is a logistic function of the cues below. `benchmarks/fit_links.py` fits their
weights.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rag.core.documents import Floats, Mask, Rows
from rag.core.graph import StatedEdge
from rag.retrieve.index.entity_index import PER_SIBLING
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
    """Ways out of chains' last passages: by a `mention`, and perhaps an `edge`, to an `entity`."""

    chain: Rows
    mention: Rows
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
    mentions, by = _arrivals(context, exits.entity)
    rows = index.row[mentions]
    wanted = (members.T[:, exits.chain[by]] != rows).all(axis=0)
    # The rest of a document is no hop away from its own subject.
    wanted &= index.group[mentions] != index.group[exits.mention][by]
    if context.whole:  # a scope's own passages share names that link nothing, such as its terms
        wanted &= context.beyond_scope[rows] & (index.about[mentions] >= _ABOUT)
    elif context.allowed is not None:
        wanted &= context.allowed[rows]
    mentions, by, rows = mentions[wanted], by[wanted], rows[wanted]
    named = _name_cues(context, exits.mention[by], mentions)
    named |= _question_cues(context, members, exits.chain[by], rows)
    cues = np.array([named[name] for name in WEIGHTS]).T
    evidence = cues * np.array(list(WEIGHTS.values()))
    odds = evidence.sum(axis=1)
    siblings = places_in_groups(index.group[mentions] * len(exits.edge) + by, odds)
    confidence = np.array([edge.confidence if edge else 1.0 for edge in exits.edge])
    return Links(exits, by, rows, cues, evidence, confidence[by] * PER_SIBLING**siblings)


def _exits(context: QueryContext, rows: Rows) -> Exits:
    index = context.corpus.entities
    mentions, chains = index.in_passages(rows)
    ways = list(zip(*(x.tolist() for x in (chains, mentions, index.entity[mentions])), strict=True))
    if index.apart:
        barred = {
            (chain, other)
            for chain, mention, entity in ways
            if index.about[mention] >= _ABOUT
            for other in index.apart.get(entity, ())
        }
        ways = [way for way in ways if (way[0], way[2]) not in barred]
    edges: list[StatedEdge | None] = [None] * len(ways)
    for chain, mention, entity in ways.copy() if index.edges else ():
        for other, edge in index.edges.get(entity, ()):
            # A record mentions its own brand: a field's edge would hide how common that name is.
            if not edge.is_of_field:
                ways.append((chain, mention, other))
                edges.append(edge)
    chains, mentions, entities = np.array(ways, dtype=np.intp).reshape(-1, 3).T
    return Exits(chains, mentions, entities, edges)


def _arrivals(context: QueryContext, entities: Rows) -> tuple[Rows, Rows]:
    """Return the mentions worth going to, and for each the position of its entity."""
    index = context.corpus.entities
    is_common = index.places[entities] > _COMMON
    mentions, by = index.of_entities(entities, only_about=is_common)
    near, common = index.in_passages(context.top_candidates)[0], is_common.nonzero()[0]
    near = near[index.about[near] == 0]
    which, at = np.equal.outer(entities[common], index.entity[near]).nonzero()
    return np.concatenate([mentions, near[at]]), np.concatenate([by, common[which]])


def _name_cues(context: QueryContext, leaving: Rows, mentions: Rows) -> dict[str, np.ndarray]:
    index = context.corpus.entities
    entities = index.entity[mentions]
    is_subject = (index.about[leaving] >= _ABOUT) & (index.entity[leaving] == entities)
    # The lanes have already followed the question's own names.
    is_asked = _among(entities, list(context.query_entities))
    specificity = np.where(is_asked, 0, index.specificity[entities])
    return {
        "prior": np.ones(len(mentions)),
        "about": index.claim[mentions] * specificity,
        "rare": np.where(index.names.is_phrase[entities], 0, specificity**2),
        "back": np.where(is_subject, specificity, 0),
        "same subject": np.where(is_subject, index.claim[mentions], 0),
        "early": np.where(is_subject, 0, np.exp(-index.offset[leaving] / _EARLY)),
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
