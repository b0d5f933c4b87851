"""Query expansion by pseudo-relevance feedback: add key terms of the best passages found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Stage, Toggle
from rag.retrieve.stages.fusion import retrieve_and_fuse
from rag.retrieve.top_k import best_first
from rag.text.index_terms import QueryTerm, query_terms, stem
from rag.text.stopwords import stopwords
from rag.text.words import is_unspaced, words

_FEEDBACK_PASSAGES = 3
_SHORT_QUERY = 2  # words
_ADDED_TERMS = 5
_ADDED_WEIGHT = 0.5  # of the question's own score, for all added terms together


class QueryExpansion(Stage):
    """Searches again with more words, where a question is short or finds too little."""

    name = "expansion"
    label = "Query expansion"
    switch = "expand"
    controls: ClassVar[Controls] = {
        "expand": Toggle(
            "Expand short questions",
            "Adds key terms of the best passages to a question that is short or finds too little.",
            "Fusion",
        )
    }

    def run(self, ranking: Ranking) -> None:
        """Expand the query, and replace the candidates."""
        context = ranking.context
        found = ranking.ladder[-1].passages if ranking.ladder else len(ranking.scores)
        is_wanted = found < ranking.profile.min_results or _is_short(context.query)
        if is_wanted and ranking.has_lane("bm25"):
            rows = tuple(best_first(ranking.scores)[:_FEEDBACK_PASSAGES])
            ranking.context = context.memoized(("expanded", rows), partial(_expand, context, rows))
            retrieve_and_fuse(ranking)


def _is_short(query: str) -> bool:
    """Tell whether a query has one or two words. Two unspaced characters make about one."""
    return sum(0.5 if is_unspaced(word.key) else 1 for word in words(query)) <= _SHORT_QUERY


def _expand(context: QueryContext, rows: Sequence[int]) -> QueryContext:
    """Return a context in which the key terms of some passages count too, for less."""
    corpus = context.corpus
    asked = {
        each for term in query_terms(context.query, corpus.languages) for each in term.variants
    }
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for passage in context.passages(rows):
        stop = stopwords(passage.language)
        for term in query_terms(passage.text_in_context, [passage.language]):
            root = stem(term.word, passage.language)
            if root not in asked and term.word not in stop and term.word[1:].isalpha():
                counts[root] += 1
                spellings.setdefault(root, term.word)
    found = corpus.bm25.score([QueryTerm(root, frozenset([root])) for root in counts])
    # A term that no other passage has can find nothing more.
    useful = [term for term in found if len(term.rows) > counts[term.word]]
    key = sorted(useful, key=lambda term: (-counts[term.word] * term.idf, term.word))[:_ADDED_TERMS]
    asked_idf = sum(term.idf for term in context.terms) or 1
    weight = _ADDED_WEIGHT * asked_idf / (sum(term.idf for term in key) or 1)
    added = (
        term._replace(word=spellings[term.word], idf=weight * term.idf, scores=weight * term.scores)
        for term in key
    )
    return replace(context, added=(*context.added, *added), unexpanded=context)
