"""BM25 over sorted postings, with Lucene's IDF, which is positive even in a tiny corpus."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rag.core.documents import Floats, Mask, Rows
from rag.retrieve.top_k import position_in, values_at
from rag.text.index_terms import QueryTerm
from store.index.cache import Arrays

K1, B = 1.2, 0.75
_SHORTEST_TYPO, _LONG_WORD = 4, 8  # letters
_COUNT_BITS = 16


class TermScores(NamedTuple):
    """What one word of a question adds to each passage that has it. `rows` is sorted."""

    word: str
    idf: float
    rows: Rows
    scores: Floats

    def at(self, rows: Rows) -> Floats:
        """Return what the word adds to each of some passages, which may lack it."""
        return values_at(self.rows, self.scores, rows)

    def rare_within(self, mask: Mask) -> "TermScores":
        """Weigh the word by how rare it is among some passages, and not in the whole corpus."""
        rarity = idf(int(mask[self.rows].sum()), int(mask.sum()))
        return self._replace(idf=rarity, scores=self.scores * np.float32(rarity / self.idf))


def idf(having: int, size: int) -> float:
    """Return the inverse document frequency of a term that so many of some passages have."""
    return float(np.log1p((size - having + 0.5) / (having + 0.5)))


def index_postings(batches: Iterable[tuple[Rows, Rows, Rows]], terms: int, size: int) -> Arrays:
    """Sort batches of rows, term numbers and counts by term and row. Each packs into one number."""
    parts, lengths = [np.empty(0, np.int64)], np.zeros(size)
    for rows, numbers, counts in batches:
        lengths += np.bincount(rows, counts, size)
        cells = numbers.astype(np.int64) * size + rows
        parts.append(cells << _COUNT_BITS | np.minimum(counts, 2**_COUNT_BITS - 1))
    packed = np.concatenate(parts)
    parts.clear()
    packed.sort()
    frequencies = packed.astype(np.uint16)
    packed >>= _COUNT_BITS
    starts = packed.searchsorted(np.arange(terms + 1) * size)
    packed %= max(size, 1)
    return {
        "term_starts": starts,
        "term_rows": packed.astype(np.int32),
        "term_counts": frequencies,
        "lengths": lengths,
    }


class Bm25Index:
    """The passages that have each term of a sorted vocabulary, and how often."""

    def __init__(self, vocabulary: list[str], arrays: Arrays) -> None:
        self._vocabulary, self._starts = vocabulary, arrays["term_starts"]
        self._rows, self._counts = arrays["term_rows"], arrays["term_counts"]
        lengths = arrays["lengths"]
        average = lengths.mean() if lengths.any() else 1.0
        self._saturation = K1 * (1 - B + B * lengths / average)

    def score(self, terms: Sequence[QueryTerm]) -> list[TermScores]:
        """Score each term that occurs in the corpus."""
        scored = []
        for term in terms:
            compounds = filter(term.is_head_of, self._vocabulary if term.heads else ())
            found = (position_in(self._vocabulary, each) for each in term.variants.union(compounds))
            if numbers := [number for number in found if number is not None]:
                scored.append(self.weigh(term.word, *self._postings(numbers)))
        return scored

    def with_derivatives(self, term: QueryTerm) -> QueryTerm:
        """Add the index terms that begin with one of its roots."""
        variants = set(term.variants)
        for root in term.roots:
            first, last = (bisect_left(self._vocabulary, root + end) for end in ("", "\U0010ffff"))
            variants.update(self._vocabulary[first:last])
        return term._replace(variants=frozenset(variants))

    def nearest_term(self, spellings: Iterable[str]) -> str | None:
        """Return the commonest term that is one edit away, or two for a long word."""
        from rapidfuzz import distance, process

        found = [
            (edits, self._starts[number] - self._starts[number + 1], term)
            for word in spellings
            if len(word) >= _SHORTEST_TYPO
            for term, edits, number in process.extract(
                word,
                self._vocabulary,
                scorer=distance.OSA.distance,
                score_cutoff=2 if len(word) >= _LONG_WORD else 1,
                limit=None,
            )
        ]
        return min(found)[2] if found else None

    def weigh(self, word: str, rows: Rows, counts: np.ndarray) -> TermScores:
        """Score a term, given how often each passage that has it does."""
        rarity = idf(len(rows), len(self._saturation))
        scores = rarity * counts * (K1 + 1) / (counts + self._saturation[rows])
        return TermScores(word, rarity, rows, scores.astype(np.float32))

    def _postings(self, numbers: list[int]) -> tuple[Rows, np.ndarray]:
        """Count the stems of one word in several languages as one term."""
        slices = [slice(*self._starts[number : number + 2]) for number in numbers]
        rows = np.concatenate([self._rows[part] for part in slices], dtype=np.intp)
        counts = np.concatenate([self._counts[part] for part in slices])
        if len(numbers) == 1:
            return rows, counts
        rows, positions = np.unique(rows, return_inverse=True)
        return rows, np.bincount(positions, weights=counts)
