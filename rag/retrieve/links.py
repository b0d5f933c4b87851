"""Links from one passage to others through a name in it, and how promising each is.

A link's strength is a logistic function of the cues below. `benchmarks/fit_links.py` fits their
weights.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rag.core.documents import Floats, Mask, Rows
from rag.core.graph import StatedEdge
from rag.retrieve.entities import PER_SIBLING
from rag.retrieve.selecting import places_in_groups
from rag.retrieve.view import View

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


class Exit(NamedTuple):
    """A way out of a passage: one of its mentions, and perhaps an edge from there to `entity`."""

    mention: int
    entity: int
    edge: StatedEdge | None = None


class Links(NamedTuple):
    """Each link leaves by `exits[by]` and leads to `rows`.

    `cues` has a column for each weight, and `evidence` what each adds to the log-odds. `ceiling` is
    the most strength that a link can have: less over a doubtful edge, or to a lesser sibling.
    """

    exits: list[Exit]
    by: Rows
    rows: Rows
    cues: np.ndarray
    evidence: np.ndarray
    ceiling: np.ndarray

    def take(self, positions: Rows) -> "Links":
        """Return some of the links."""
        return Links(self.exits, *(column[positions] for column in self[1:]))

    @property
    def strength(self) -> np.ndarray:
        """How promising each link is, from 0 to 1."""
        return np.asarray(self.ceiling / (1 + np.exp(-self.evidence.sum(axis=1))))


def links_from(view: View, chain: Sequence[int]) -> Links:
    """Return the links from the last of a chain's passages to allowed passages outside it."""
    index, exits = view.corpus.entities, _exits(view, chain[-1])
    entities = np.array([each.entity for each in exits], dtype=np.intp)
    mentions, by = index.of_entities(entities)
    rows = index.row[mentions]
    wanted = (index.places[entities] <= _COMMON)[by] | (index.about[mentions] > 0)
    wanted = (wanted | _among(rows, view.promising)) & ~_among(rows, chain)
    # The rest of a document is no hop away from its own subject.
    leaving = np.array([each.mention for each in exits], dtype=np.intp)
    wanted &= index.group[mentions] != index.group[leaving][by]
    if view.allowed is not None:
        wanted &= view.allowed[rows]
    mentions, by, rows = mentions[wanted], by[wanted], rows[wanted]
    named = _name_cues(view, leaving[by], mentions) | _question_cues(view, chain, rows)
    cues = np.column_stack([named[name] for name in WEIGHTS])
    evidence = cues * np.array(list(WEIGHTS.values()))
    odds = evidence.sum(axis=1)
    siblings = places_in_groups(index.group[mentions] * len(exits) + by, odds)
    confidence = np.array([each.edge.confidence if each.edge else 1.0 for each in exits])
    return Links(exits, by, rows, cues, evidence, confidence[by] * PER_SIBLING**siblings)


def _exits(view: View, row: int) -> list[Exit]:
    index = view.corpus.entities
    mentions = index.in_passage(row)
    exits = list(map(Exit, mentions.tolist(), index.entity[mentions].tolist()))
    if index.apart:
        subjects = (each.entity for each in exits if index.about[each.mention] >= _ABOUT)
        barred = set[int]().union(*(index.apart.get(each, ()) for each in subjects))
        exits = [each for each in exits if each.entity not in barred]
    # A record mentions its own brand, so a field's edge would only hide how common that name is.
    return exits + [
        Exit(each.mention, entity, edge)
        for each in exits
        for entity, edge in index.edges.get(each.entity, ())
        if not edge.is_of_field
    ]


def _name_cues(view: View, leaving: Rows, mentions: Rows) -> dict[str, np.ndarray]:
    index = view.corpus.entities
    entities = index.entity[mentions]
    is_subject = (index.about[leaving] >= _ABOUT) & (index.entity[leaving] == entities)
    # The lanes have already followed the question's own names.
    specificity = index.specificity[entities] * ~_among(entities, list(view.named))
    return {
        "prior": np.ones(len(mentions)),
        "about": index.claim[mentions] * specificity,
        "rare": specificity**2 * ~index.is_phrase[entities],
        "back": specificity * is_subject,
        "same subject": index.claim[mentions] * is_subject,
        "early": np.exp(-index.offset[leaving] / _EARLY) * ~is_subject,
    }


def _question_cues(view: View, chain: Sequence[int], rows: Rows) -> dict[str, np.ndarray]:
    matrix = view.term_scores(np.concatenate([chain, rows]))
    covered, scores = matrix[: len(chain)].max(axis=0), matrix[len(chain) :]
    lacking = view.term_shares * (covered == 0)
    return {
        "new words": (scores > 0) @ lacking / (lacking.sum() + 0.05),
        "gain": (scores - covered).clip(min=0).sum(axis=1) / view.best_bm25,
        "meaning": _open_meaning(view, chain[-1], rows),
        "found already": view.bm25[rows] / view.best_bm25,
    }


def _open_meaning(view: View, row: int, rows: Rows) -> Floats:
    if isinstance(view.vector, Exception):
        return np.zeros(len(rows), dtype=np.float32)
    passage = view.corpus.vectors[row]
    rest = view.vector - (view.vector @ passage) * passage
    scale = np.linalg.norm(rest) * view.best_cosine
    return (view.cosines(rows, rest) / max(float(scale), 1e-3)).clip(-1, 1)


def _among(numbers: Rows, few: Rows | Sequence[int]) -> Mask:
    """Do what np.isin does, several times as fast for so few."""
    return np.asarray(np.equal.outer(numbers, few).any(axis=1))
