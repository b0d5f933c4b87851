"""Widening a search that finds too little: by a lower floor, then by more words. Never a filter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rag.core.config.profile import Profile
from rag.retrieve.query_context import QueryContext
from rag.retrieve.trace import Rung
from rag.text.index_terms import QueryTerm, query_terms, stem
from rag.text.stopwords import stopwords
from rag.text.words import is_unspaced, words

ENOUGH = 3
_SHORT_QUERY = 2  # words
_ADDED_TERMS = 5
_ADDED_WEIGHT = 0.5  # of the question's own score, for all added terms together


def relax_floor(view: QueryContext, profile: Profile) -> tuple[Rung, ...]:
    """Try each floor of the ladder until enough passages clear one, never going under `floor`."""
    has_dense = profile.dense_weight and not isinstance(view.vector, Exception)
    if not profile.floor_ladder or not (has_dense or profile.cut):
        return ()
    size, rungs = max(profile.lane_size, profile.min_results), []
    rows = view.nearest(size) if has_dense else np.empty(0, np.intp)
    rows = np.union1d(rows, view.best(view.coverage, size)) if profile.cut else rows
    likeness = view.likeness(rows) if profile.cut else view.cosines(rows)
    groups = view.corpus.documents[rows] if profile.per_document else rows
    for floor in dict.fromkeys(max(floor, profile.floor) for floor in profile.floor_ladder):
        rungs.append(Rung(floor, len(np.unique(groups[likeness >= floor]))))
        if rungs[-1].passages >= profile.min_results:
            break
    return tuple(rungs)


def correct_spelling(view: QueryContext) -> QueryContext:
    """Return a view in which each word that no passage has counts as the one spelt most like it."""
    keywords, added = view.corpus.keywords, {}
    for typed in (each for each in view.unknown if not each.word.isdigit()):
        if root := keywords.nearest_term({typed.word, *typed.variants}):
            [term] = keywords.score([QueryTerm(root, frozenset([root]))])
            [passage] = view.passages([int(term.rows[0])])
            keys = (word.key for word in words(passage.text_in_context))
            spelt = next((key for key in keys if stem(key, passage.language) == root), root)
            added[typed.word] = term._replace(word=spelt)
    return replace(view, added=tuple(added.values()), corrected=tuple(added)) if added else view


def is_short(query: str) -> bool:
    """Tell whether a query has one or two words. Two unspaced characters make about one."""
    return sum(0.5 if is_unspaced(word.key) else 1 for word in words(query)) <= _SHORT_QUERY


def expand_query(view: QueryContext, rows: Sequence[int]) -> QueryContext:
    """Return a view in which the key terms of some passages count too, for less."""
    corpus = view.corpus
    asked = {each for term in query_terms(view.query, corpus.languages) for each in term.variants}
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for passage in view.passages(rows):
        stop = stopwords(passage.language)
        for term in query_terms(passage.text_in_context, [passage.language]):
            root = stem(term.word, passage.language)
            if root not in asked and term.word not in stop and term.word[1:].isalpha():
                counts[root] += 1
                spellings.setdefault(root, term.word)
    found = corpus.keywords.score([QueryTerm(root, frozenset([root])) for root in counts])
    # A term that no other passage has can find nothing more.
    useful = [term for term in found if len(term.rows) > counts[term.word]]
    key = sorted(useful, key=lambda term: (-counts[term.word] * term.idf, term.word))[:_ADDED_TERMS]
    asked_idf = sum(term.idf for term in view.terms) or 1
    weight = _ADDED_WEIGHT * asked_idf / (sum(term.idf for term in key) or 1)
    added = (
        term._replace(word=spellings[term.word], idf=weight * term.idf, scores=weight * term.scores)
        for term in key
    )
    return replace(view, added=(*view.added, *added))
