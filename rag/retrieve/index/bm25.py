"""BM25 over sorted postings, with Lucene's IDF, which is positive even in a tiny corpus."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from rag.core.documents import Floats, Mask, Rows
from rag.retrieve.index.numbering import Interleaving
from rag.retrieve.top_k import position_in, values_at
from rag.text.index_terms import QueryTerm
from store.index.segment_files import Arrays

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


def index_postings(batches: Iterable[Sequence[Rows]], terms: int, size: int) -> Arrays:
    """Sort batches of rows, term numbers and counts by term and row. Each packs into one number."""
    parts, lengths = [np.empty(0, np.int64)], np.zeros(size)
    for batch in batches:
        rows, numbers, counts = (column[batch[0] >= 0] for column in batch)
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


class Postings(NamedTuple):
    """A segment's sorted vocabulary, and what `index_postings` gave for it."""

    vocabulary: list[str]
    arrays: Arrays

    def of(self, term: str) -> slice | None:
        """Return where a term's postings are, if it has any."""
        number = position_in(self.vocabulary, term)
        return None if number is None else slice(*self.arrays["term_starts"][number : number + 2])


class Bm25Index:
    """The passages that have each term, and how often."""

    def __init__(self, base: Postings, new: Postings, order: Interleaving) -> None:
        segments = ((base, order.base), (new, order.new))
        self._segments = [(postings, rows) for postings, rows in segments if postings.vocabulary]
        self._vocabularies = [postings.vocabulary for postings, _ in self._segments]
        lengths = order.merge(base.arrays["lengths"], new.arrays["lengths"])
        average = lengths.mean() if lengths.any() else 1.0
        self._saturation = K1 * (1 - B + B * lengths / average)

    def score(self, terms: Sequence[QueryTerm]) -> list[TermScores]:
        """Score each term that occurs in the corpus."""
        scored = []
        for term in terms:
            compounds = filter(term.is_head_of, chain(*self._vocabularies) if term.heads else ())
            rows, counts = self._postings(term.variants.union(compounds))
            scored += [self.weigh(term.word, rows, counts)] if len(rows) else []
        return scored

    def with_derivatives(self, term: QueryTerm) -> QueryTerm:
        """Add the index terms that begin with one of its roots."""
        variants = set(term.variants)
        for root, vocabulary in product(term.roots, self._vocabularies):
            first, last = (bisect_left(vocabulary, root + end) for end in ("", "\U0010ffff"))
            variants.update(vocabulary[first:last])
        return term._replace(variants=frozenset(variants))

    def nearest_term(self, spellings: Iterable[str]) -> str | None:
        """Return the commonest term that is one edit away, or two for a long word."""
        from rapidfuzz import distance, process

        found = [
            (edits, -having, term)
            for word, vocabulary in product(spellings, self._vocabularies)
            if len(word) >= _SHORTEST_TYPO
            for term, edits, _ in process.extract(
                word,
                vocabulary,
                scorer=distance.OSA.distance,
                score_cutoff=2 if len(word) >= _LONG_WORD else 1,
                limit=None,
            )
            if (having := len(self._postings([term])[0]))
        ]
        return min(found)[2] if found else None

    def weigh(self, word: str, rows: Rows, counts: np.ndarray) -> TermScores:
        """Score a term, given how often each passage that has it does."""
        rarity = idf(len(rows), len(self._saturation))
        scores = rarity * counts * (K1 + 1) / (counts + self._saturation[rows])
        return TermScores(word, rarity, rows, scores.astype(np.float32))

    def _postings(self, terms: Iterable[str]) -> tuple[Rows, np.ndarray]:
        """Count some terms, such as the stems of one word in several languages, as one."""
        parts = [
            (rows.in_whole(own.arrays["term_rows"][at]), own.arrays["term_counts"][at])
            for term, (own, rows) in product(terms, self._segments)
            if (at := own.of(term))
        ]
        if not parts:
            return np.empty(0, np.intp), np.empty(0)
        rows, counts = map(np.concatenate, zip(*parts, strict=True))
        if not (is_there := rows >= 0).all():
            rows, counts = rows[is_there], counts[is_there]
        if len(parts) == 1:
            return rows, counts
        rows = rows[order := rows.argsort(kind="stable")]  # which merges sorted runs quickly
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        return rows[firsts], np.add.reduceat(counts[order], firsts, dtype=np.float64)
