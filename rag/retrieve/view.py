"""A question's view of one corpus version: all that ranking reads, memoised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rag.core.documents import Floats, Rows
from rag.retrieve.corpus import Corpus
from rag.retrieve.keywords import TermScores
from rag.text.terms import query_terms
from rag.text.words import words
from store.graph import Path


@dataclass
class View:
    """Gathered evidence. Any number of profiles can be ranked over it without embedding again.

    `allowed` marks the rows that pass the filters, or is None where all do.
    """

    query: str
    corpus: Corpus
    vector: Floats
    allowed: NDArray[np.bool_] | None
    approximate: Callable[[Corpus, Floats, int], Rows | None]
    walk_graph: Callable[[Sequence[str], int], list[Path]]
    timings_ms: dict[str, float]
    warnings: list[str]
    _nearest: dict[int, Rows] = field(default_factory=dict)
    _walks: dict[tuple[tuple[str, ...], int], list[Path]] = field(default_factory=dict)

    @cached_property
    def terms(self) -> list[TermScores]:
        """What each word of the question adds to each passage."""
        return self.corpus.keywords.score(query_terms(self.query, self.corpus.languages))

    @cached_property
    def bm25(self) -> Floats:
        """Every passage's BM25 score."""
        scores = np.zeros(self.corpus.size, dtype=np.float32)
        for term in self.terms:
            scores[term.rows] += term.scores
        return scores

    @cached_property
    def named(self) -> list[int]:
        """The entities that the question names."""
        index = self.corpus.entities
        matches = index.matcher.find(words(self.query), any_case=True)
        found = (index.numbers.get(match.name.node) for match in matches)
        return list(dict.fromkeys(entity for entity in found if entity is not None))

    def term_scores(self, rows: Rows) -> Floats:
        """Return a matrix of BM25 scores: a row for each passage, a column for each word."""
        matrix = np.zeros((len(rows), len(self.terms)), dtype=np.float32)
        for column, term in enumerate(self.terms):
            positions = np.searchsorted(term.rows, rows).clip(max=len(term.rows) - 1)
            matrix[:, column] = term.scores[positions] * (term.rows[positions] == rows)
        return matrix

    def cosines(self, rows: Rows) -> Floats:
        """Return some passages' raw cosines to the question."""
        # Summed row by row, so that a passage's cosine does not depend on its company.
        return np.asarray(np.einsum("ij,j->i", self.corpus.vectors[rows], self.vector))

    def nearest(self, count: int) -> Rows:
        """Return the allowed passages nearest to the question. A filtered search is exact."""
        if count not in self._nearest:
            unfiltered = self.allowed is None
            rows = self.approximate(self.corpus, self.vector, count) if unfiltered else None
            if rows is None:
                rows = self.best(self.corpus.vectors @ self.vector + 2, count)
            self._nearest[count] = rows[np.lexsort((rows, -self.cosines(rows)))][:count]
        return self._nearest[count]

    def best(self, scores: Floats, count: int) -> Rows:
        """Return the allowed rows with the highest scores above 0. Ties go to the lower row."""
        rows = np.flatnonzero(scores > 0 if self.allowed is None else (scores > 0) & self.allowed)
        if len(rows) > count:
            rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
        return rows[np.argsort(-scores[rows], kind="stable")][:count]

    def walk(self, entities: Sequence[int], depth: int) -> list[Path]:
        """Return the graph's paths of up to `depth` edges from some entities."""
        seeds = tuple(self.corpus.entities.keys[entity] for entity in entities)
        if not seeds or not depth:
            return [Path([seed], 1.0) for seed in seeds]
        if (seeds, depth) not in self._walks:
            self._walks[seeds, depth] = self.walk_graph(seeds, depth)
        return self._walks[seeds, depth]
