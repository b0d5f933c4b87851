"""Relevance feedback from similar documents: learn from the others how a subject is worded.

One contract says "terminate for any reason" where the question says "end without cause". Some other
contract uses the question's words, and its clause looks like the one that is sought.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import ClassVar, NamedTuple

import numpy as np

from rag.core.documents import Floats, Mask, Rows
from rag.retrieve.index.bm25 import TermScores
from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Slider, Stage
from rag.retrieve.top_k import top_k, top_k_per_group
from rag.text.index_terms import QueryTerm, term_set

_EXAMPLES = 8  # each from another document
_MIN_DOCUMENTS = 4
_CONSIDERED = 400  # passages, from which the examples are chosen
_TERMS = 25
_NEW_CANDIDATES = 20


class Likeness(NamedTuple):
    """How like the examples each passage of the scope is, from 0 to 1, and the terms they share."""

    rows: Rows
    scores: Floats
    examples: int
    terms: dict[str, float]


class RelevanceFeedback(Stage):
    """Within a firm scope, favours passages that resemble other documents' best for the subject."""

    name = "feedback"
    label = "Similar documents"
    switch = "feedback"
    colour = "#ad7f58"
    controls: ClassVar[Controls] = {
        "feedback": Slider(
            "Similar documents",
            "Within a scope, how much it counts that a passage resembles those that other "
            "documents of the same type have on the subject.",
            "Lanes",
            needs="scope",
        )
    }

    def run(self, ranking: Ranking) -> None:
        """Move each score part of the way to the passage's likeness."""
        context = ranking.context
        if context.whole is None or isinstance(context.vector, Exception):
            return
        if (found := context.memoized("likeness", partial(_likeness, context))) is None:
            return
        ranking.feedback_terms = found.terms
        ranking.admit(found.rows[top_k(found.scores, _NEW_CANDIDATES)])
        best = max(ranking.scores.values(), default=0)
        for row, score in list(ranking.scores.items()):
            likeness = float(found.scores[found.rows.searchsorted(row)] / found.scores.max())
            reason = f"likeness {likeness:.2f} to the best passages of {found.examples} documents"
            ranking.add(self, row, ranking.profile.feedback * (best * likeness - score), reason)


def _likeness(context: QueryContext) -> Likeness | None:
    assert context.allowed is not None
    rows, examples = context.allowed.nonzero()[0], _examples(context)
    if len(examples) < _MIN_DOCUMENTS:
        return None
    centre = _centred(context, examples).mean(axis=0)
    by_meaning = np.maximum(np.vecdot(_centred(context, rows), centre), 0)
    terms = _shared_terms(context, examples)
    by_words = sum((x * term.at(rows) for term, x in terms), np.zeros(len(rows), np.float32))
    scores = by_meaning / (by_meaning.max() or 1) + by_words / (by_words.max() or 1)
    return (
        Likeness(rows, scores / 2, len(examples), {term.word: x for term, x in terms})
        if scores.any()
        else None
    )


def _examples(context: QueryContext) -> Rows:
    """Return the best passage for the subject in each of the best few documents of its type."""
    peers = replace(context, allowed=_of_the_same_type(context), sides=(), whole=None)
    rows = np.union1d(peers.nearest(_CONSIDERED), peers.best(peers.bm25, _CONSIDERED))
    scores = (
        0.3 * peers.cosines(rows) / peers.best_cosine
        + 0.16 * peers.bm25[rows] / peers.best_bm25
        + 0.24 * peers.coverage[rows]
    )
    best = top_k_per_group(context.corpus.documents[rows], scores)
    return rows[best[top_k(scores[best], _EXAMPLES)]]


def _of_the_same_type(context: QueryContext) -> Mask:
    assert context.whole
    documents, mask = context.corpus.cards.documents, np.zeros(context.corpus.size, np.bool_)
    types = {each.card.type.value for each in documents if context.is_allowed(each.start)}
    for each in documents:
        is_peer = each.card.type.value in types and context.whole.is_allowed(each.start)
        mask[each.start : each.end] = is_peer
    return mask


def _centred(context: QueryContext, rows: Rows) -> Floats:
    """Return unit vectors less their document's mean, which holds its title and its parties."""
    corpus = context.corpus
    vectors = corpus.vectors[rows]
    for document in np.unique(corpus.documents[rows]):
        mean = corpus.vectors[corpus.documents == document].mean(axis=0)
        vectors[corpus.documents[rows] == document] -= mean
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))


def _shared_terms(context: QueryContext, examples: Rows) -> list[tuple[TermScores, float]]:
    """Return the rare terms that the examples have in common, each with its share of the weight."""
    passages = context.passages(examples.tolist())
    own = [term_set(" ".join([*p.headings, p.text]), p.language) for p in passages]
    shared = sorted(term for term, n in Counter(chain(*own)).items() if n > 1)
    terms = context.corpus.bm25.score([QueryTerm(term, frozenset([term])) for term in shared])
    weighed = [(term, float(term.at(examples).sum())) for term in terms]
    best = sorted(weighed, key=lambda each: -each[1])[:_TERMS]
    return [(term, round(x / sum(x for _, x in best), 4)) for term, x in best]
