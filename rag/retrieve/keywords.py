"""BM25 over a sparse matrix, with Lucene's IDF, which is positive even in a tiny corpus."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from rag.core.documents import Floats, Rows
from rag.retrieve.selecting import values_at
from rag.text.terms import QueryTerm

K1, B = 1.2, 0.75
_SHORTEST_TYPO, _LONG_WORD = 4, 8  # letters


class TermScores(NamedTuple):
    """What one word of a question adds to each passage that has it. `rows` is sorted."""

    word: str
    idf: float
    rows: Rows
    scores: Floats

    def at(self, rows: Rows) -> Floats:
        """Return what the word adds to each of some passages, which may lack it."""
        return values_at(self.rows, self.scores, rows)


class KeywordIndex:
    """Term frequencies: a row for each term, a column for each passage."""

    def __init__(self, terms: pa.ChunkedArray, rows: Rows, counts: np.ndarray, size: int) -> None:
        encoded = terms.combine_chunks().dictionary_encode()
        self._vocabulary: list[str] = encoded.dictionary.to_pylist()
        self._terms = {term: number for number, term in enumerate(self._vocabulary)}
        positions = (encoded.indices.to_numpy(), rows)
        self._counts = sparse.csr_array((counts, positions), shape=(len(self._terms), size))
        self._counts.sort_indices()
        lengths = np.bincount(rows, weights=counts, minlength=size)
        average = lengths.mean() if lengths.any() else 1.0
        self._saturation = K1 * (1 - B + B * lengths / average)

    def score(self, terms: Sequence[QueryTerm]) -> list[TermScores]:
        """Score each term that occurs in the corpus."""
        scored = []
        for term in terms:
            numbers = [self._terms[variant] for variant in term.variants if variant in self._terms]
            if numbers:
                scored.append(self.weigh(term.word, *self._postings(numbers)))
        return scored

    def nearest_term(self, spellings: Iterable[str]) -> str | None:
        """Return the commonest term that one typing slip, or two in a long word, would explain."""
        from rapidfuzz import distance, process

        found = [
            (slips, -self._counts.indptr[number + 1] + self._counts.indptr[number], term)
            for word in spellings
            if len(word) >= _SHORTEST_TYPO
            for term, slips, number in process.extract(
                word,
                self._vocabulary,
                scorer=distance.OSA.distance,
                score_cutoff=1 + (len(word) >= _LONG_WORD),
                limit=None,
            )
        ]
        return min(found)[2] if found else None

    def weigh(self, word: str, rows: Rows, counts: np.ndarray) -> TermScores:
        """Score a term, given how often each passage that has it does."""
        idf = float(np.log1p((len(self._saturation) - len(rows) + 0.5) / (len(rows) + 0.5)))
        scores = idf * counts * (K1 + 1) / (counts + self._saturation[rows])
        return TermScores(word, idf, rows, scores.astype(np.float32))

    def _postings(self, numbers: list[int]) -> tuple[Rows, np.ndarray]:
        """Count the stems of one word in several languages as one term."""
        matrix = self._counts
        slices = [slice(*matrix.indptr[number : number + 2]) for number in numbers]
        rows = np.concatenate([matrix.indices[part] for part in slices]).astype(np.intp)
        counts = np.concatenate([matrix.data[part] for part in slices])
        if len(numbers) == 1:
            return rows, counts
        rows, positions = np.unique(rows, return_inverse=True)
        return rows, np.bincount(positions, weights=counts)
