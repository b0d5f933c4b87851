"""Widening a search that finds too little: by a lower floor, then by more words. Never a filter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rag.core.profile import Profile
from rag.retrieve.trace import Rung
from rag.retrieve.view import View
from rag.text.stopwords import stopwords
from rag.text.terms import QueryTerm, query_terms, stem
from rag.text.words import is_unspaced, words

ENOUGH = 3
_SHORT_QUERY = 2  # words
_ADDED_TERMS = 5
_ADDED_WEIGHT = 0.5  # of the question's own score, for all added terms together


def descend(view: View, profile: Profile) -> tuple[Rung, ...]:
    """Try each floor of the ladder until enough passages clear one, never going under `floor`."""
    if not profile.floor_ladder or not profile.dense_weight or isinstance(view.vector, Exception):
        return ()
    cosines, rungs = view.cosines(view.nearest(max(profile.lane_size, ENOUGH))), []
    for floor in dict.fromkeys(max(floor, profile.floor) for floor in profile.floor_ladder):
        rungs.append(Rung(floor, int((cosines >= floor).sum())))
        if rungs[-1].passages >= ENOUGH:
            break
    return tuple(rungs)


def is_short(query: str) -> bool:
    """Tell whether a query has one or two words. Two unspaced characters make about one."""
    return sum(0.5 if is_unspaced(word.key) else 1 for word in words(query)) <= _SHORT_QUERY


def expanded(view: View, rows: Sequence[int]) -> View:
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
    return replace(view, added=tuple(added))
