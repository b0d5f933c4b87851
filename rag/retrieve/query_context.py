"""A question with one version of the corpus: all that ranking reads, memoised."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Mask, Passage, Rows, in_context
from rag.core.filters import Filters
from rag.core.scope import Scope
from rag.retrieve import top_k
from rag.retrieve.index.approximate_search import Shortlist
from rag.retrieve.index.bm25 import TermScores, idf
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.retrievers.phrase_search import Phrases, find_phrases
from rag.retrieve.retrievers.query_entities import entities_in_query
from rag.tables.measures import Glossary
from rag.text.index_terms import QueryTerm, query_terms

Value = TypeVar("Value")

_TOP_CANDIDATES = 15
_FEW = 0.1  # of all rows
_NEAREST = 50  # the fewest to look for, so that one search serves the usual lane and the chains


class Services(NamedTuple):
    """The searches and models that a context calls on."""

    approximate: Callable[[Corpus, Floats, int], Shortlist | None]
    cross_encode: Callable[[str, Sequence[str]], Floats]
    gather_shared: Callable[["QueryContext", Profile], "QueryContext"]
    glossary: Callable[[], Glossary]


@dataclass(frozen=True)
class QueryContext:
    """Gathered evidence. Any number of profiles can be ranked over it without embedding again.

    `allowed` marks the rows that pass the filters, or is None where all do. `vector` is the error
    that embedding the question raised, if it did. `added` holds the terms of an expansion, and
    those that stand for the misspelt words in `corrected`. `unexpanded` is the context as it was
    before an expansion.

    Within a firm scope, `query` is the subject, `allowed` leaves only the scope's documents,
    `sides` marks those of each side of a comparison, and `whole` is the whole question's context.
    """

    query: str
    corpus: Corpus
    filters: Filters
    allowed: Mask | None
    phrases: Phrases
    vector: Floats | Exception
    services: Services
    timings_ms: dict[str, float]
    warnings: tuple[str, ...]
    scope: Scope
    subject_vector: Floats | Exception
    has_failed: bool = False
    whole: "QueryContext | None" = None
    sides: tuple[Mask, ...] = ()
    added: tuple[TermScores, ...] = ()
    corrected: tuple[str, ...] = ()
    unexpanded: "QueryContext | None" = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _cross_encoded: dict[int, float] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether all of gathering worked, so that it is worth keeping."""
        return not (self.has_failed or isinstance(self.vector, Exception))

    def memoized(self, key: Hashable, work: Callable[[], Value]) -> Value:
        """Do some work once. The key must hold every setting that the work depends on."""
        if key not in self._memo:
            self._memo[key] = work()
        value: Value = self._memo[key]
        return value

    def within_scope(self) -> "QueryContext":
        """Return the context of the subject within a firm scope; without one, this context."""

        def narrowed() -> QueryContext:
            corpus, scope = self.corpus, self.scope
            passing = np.ones(corpus.size, np.bool_) if self.allowed is None else self.allowed
            ids: dict[int, list[int]] = {}
            for each in scope.documents:
                ids.setdefault(each.side, []).append(abs(each.passage.document_id))
            sides = [passing & np.isin(corpus.documents, each) for each in ids.values()]
            if not (allowed := np.logical_or.reduce(sides)).any():
                return replace(self, scope=Scope(self.query))  # it lies on a pair's other side
            return replace(
                self,
                query=scope.subject,
                whole=self,
                vector=self.subject_vector,
                phrases=find_phrases(scope.keywords, corpus, allowed),
                allowed=allowed,
                sides=tuple(sides) if len(sides) > 1 else (),
                _cross_encoded={},
            )

        return self.memoized("scope", narrowed) if self.scope.is_firm else self

    def is_allowed(self, row: int) -> bool:
        """Tell whether the lanes may find a passage."""
        return self.allowed is None or bool(self.allowed[row])

    @cached_property
    def beyond_scope(self) -> Mask:
        """Mark where a chain may lead from a firm scope: to documents that are no party's."""
        assert self.whole and self.allowed is not None
        mask = ~self.corpus.cards.has_parties(self.corpus.size) & ~self.allowed
        return mask if self.whole.allowed is None else mask & self.whole.allowed

    @cached_property
    def terms(self) -> list[TermScores]:
        """What each word or quoted phrase of the question adds to each passage."""
        index, wanted = self.corpus.bm25, query_terms(self.phrases.rest, self.corpus.languages)
        if self.whole and self.allowed is not None:
            # A few documents have few ways to say a thing, and their own idea of a rare word.
            found = index.score([index.with_derivatives(term) for term in wanted])
            scored = [term.rare_within(self.allowed) for term in found]
        else:
            scored = index.score(wanted)
        return [*self.phrases.found, *scored, *self.added]

    @cached_property
    def term_shares(self) -> Floats:
        """Each term's share of the question, by its rarity."""
        idfs = np.array([term.idf for term in self.terms], dtype=np.float32)
        return np.asarray(idfs / (idfs.sum() or 1))

    @cached_property
    def word_weights(self) -> dict[str, float]:
        """Each of the question's words with its share of their rarity, though no passage has it."""
        size = self.corpus.size if not self.whole or self.allowed is None else self.allowed.sum()
        idfs = {term.word: idf(0, int(size)) for term in self.unknown}
        idfs |= {t.word: t.idf for t in self.terms if all(t is not each for each in self.added)}
        return {word: round(x / sum(idfs.values()), 4) for word, x in idfs.items()}

    @cached_property
    def bm25(self) -> Floats:
        """Every passage's BM25 score."""
        return self._summed([term.scores for term in self.terms])

    @cached_property
    def best_bm25(self) -> float:
        """The highest BM25 score of an allowed passage; 1 if none has any."""
        return float(self.bm25[self.best(self.bm25, 1)].max(initial=0)) or 1

    @cached_property
    def top_candidates(self) -> Rows:
        """The few passages that are best by their words or by their meaning."""
        by_words = self.best(self.bm25, _TOP_CANDIDATES)
        is_embedded = not isinstance(self.vector, Exception)
        return np.union1d(by_words, self.nearest(_TOP_CANDIDATES)) if is_embedded else by_words

    @cached_property
    def best_cosine(self) -> float:
        """The highest cosine of an allowed passage."""
        return float(self.cosines(self.top_candidates).max(initial=0))

    @cached_property
    def coverage(self) -> Floats:
        """The share of the question that each passage has the words of."""
        return self._summed(list(self.term_shares))

    @cached_property
    def query_entities(self) -> dict[int, float]:
        """The entities that the question names, and how surely."""
        return entities_in_query(self.query, self.corpus.entities)

    @cached_property
    def unknown(self) -> list[QueryTerm]:
        """The question's words that no passage has, and that no added term stands for."""
        known = {term.word for term in self.terms} | {*self.corrected}
        wanted = query_terms(self.phrases.rest, self.corpus.languages)
        return [term for term in wanted if term.word not in known]

    def similarity(self, rows: Rows) -> Floats:
        """Return passages' cosines, or the share of the question's words that they hold if more."""
        if self.unexpanded:
            return self.unexpanded.similarity(rows)
        shares = self.coverage[rows] * len(self.terms) / (len(self.terms) + len(self.unknown) or 1)
        is_embedded = not isinstance(self.vector, Exception)
        return np.asarray(np.maximum(shares, self.cosines(rows) if is_embedded else 0), np.float32)

    def term_scores(self, rows: Rows) -> Floats:
        """Return a matrix of BM25 scores: a row for each passage, a column for each term."""
        matrix = np.zeros((len(rows), len(self.terms)), dtype=np.float32)
        for column, term in enumerate(self.terms):
            matrix[:, column] = term.at(rows)
        return matrix

    def cosines(self, rows: Rows, vector: Floats | None = None) -> Floats:
        """Return some passages' raw cosines to the question, or to another vector."""
        other = self._embedded() if vector is None else vector
        return np.asarray(np.vecdot(self.corpus.vectors[rows], other))

    def all_cosines(self) -> Floats:
        """Return the raw cosine of every allowed passage."""
        cosines = self.corpus.vectors.cosines(self._embedded())
        return cosines if self.allowed is None else cosines[self.allowed]

    def nearest(self, count: int) -> Rows:
        """Return the allowed passages nearest to the question. A filtered search is exact."""
        found = self._nearest(count).rows
        return found if self.sides and count >= _NEAREST else found[:count]

    def nearest_method(self, count: int) -> str:
        """Name the method by which `nearest` finds so many."""
        return self._nearest(count).method

    def best(self, scores: Floats, count: int) -> Rows:
        """Return the allowed rows with the highest scores above 0; as many for each side."""
        if self.sides:
            each = [top_k.top_k(np.where(side, scores, 0), count) for side in self.sides]
            rows = np.unique(np.concatenate(each))
            return rows[np.argsort(-scores[rows], kind="stable")]
        allowed = scores if self.allowed is None else np.where(self.allowed, scores, 0)
        return top_k.top_k(allowed, count)

    def passages(self, rows: Rows | Sequence[int]) -> list[Passage]:
        """Return the passages in some rows."""
        return self.corpus.passages(rows)

    def cross_encoded(self, rows: list[int]) -> Floats:
        """Return the cross-encoder's scores of some passages against the question."""
        unread = [row for row in rows if row not in self._cross_encoded]
        texts = [
            in_context(p.context_within(bool(self.whole)), p.text) for p in self.passages(unread)
        ]
        scores = self.services.cross_encode(self.query, texts)
        self._cross_encoded.update(zip(unread, scores.tolist(), strict=True))
        return np.array([self._cross_encoded[row] for row in rows], dtype=np.float32)

    def _nearest(self, count: int) -> Shortlist:
        wanted = max(count, _NEAREST)

        def find() -> Shortlist:
            vector, found = self._embedded(), None
            if self.allowed is None:
                found = self.services.approximate(self.corpus, vector, wanted)
            rows, method = found or (self.best(self._exact_scores(), wanted), "exact")
            return Shortlist(rows[np.lexsort((rows, -self.cosines(rows)))], method)

        return self.memoized(("nearest", wanted), find)

    def _exact_scores(self) -> Floats:
        """Return 2 more than each allowed row's cosine. Of few, the others' are not worked out."""
        if self.allowed is None or np.count_nonzero(self.allowed) > self.corpus.size * _FEW:
            return self.corpus.vectors.cosines(self._embedded()) + 2
        scores, rows = np.zeros(self.corpus.size, np.float32), np.flatnonzero(self.allowed)
        scores[rows] = self.cosines(rows) + 2
        return scores

    def _embedded(self) -> Floats:
        if isinstance(self.vector, Exception):
            raise self.vector
        return self.vector

    def _summed(self, values: Sequence[Floats | np.float32]) -> Floats:
        total = np.zeros(self.corpus.size, dtype=np.float32)
        for term, value in zip(self.terms, values, strict=True):
            total[term.rows] += value
        return total
