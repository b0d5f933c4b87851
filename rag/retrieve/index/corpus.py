"""One version of the corpus. It never changes, so any thread may read it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rag.cards.extraction import with_corrections
from rag.core.cards import Card
from rag.core.documents import Mask, Passage, Rows
from rag.retrieve.index.base_segment import BaseSegment
from rag.retrieve.index.bm25 import Bm25Index
from rag.retrieve.index.card_reader import read_cards
from rag.retrieve.index.cards import Carded, CardIndex
from rag.retrieve.index.graph.entity_index import EntityIndex
from rag.retrieve.index.graph.entity_names import EntityNames
from rag.retrieve.index.graph.graph_walk import Neighbours
from rag.retrieve.index.graph.links import Links, read_links
from rag.retrieve.index.metadata import Fields, changed_fields
from rag.retrieve.index.numbering import Interleaving, Renumbering
from rag.retrieve.index.segment import Segment, read_chunks
from rag.retrieve.index.titles import Titles
from rag.retrieve.index.vectors import Vectors
from store import files
from store.database import Cursor, corpus_version
from store.graph import edits
from store.index import corpus, vectors
from store.index.changes import Changes
from store.index.segment_files import SegmentData

_REMEMBERED_PASSAGES = 20_000


class Corpus:
    """Passages by row, and the indexes over them: a base segment, with what changed since.

    Rows are sorted by collection, file and position, so a tie that goes to the lower row is broken
    the same way whatever order documents arrived in, and whichever segment holds them.
    """

    def __init__(self, cursor: Cursor, generation: int, base: BaseSegment, since: Changes) -> None:
        self.store, self.base = base.store, base
        self.version = corpus_version(cursor)
        self.state = (generation, self.version)  # a restored file counts its versions anew
        self.model = vectors.active_model(cursor)
        self.vector_space = (generation, vectors.active_id(cursor))
        self._card_corrections = files.card_corrections(cursor)
        self._passages: dict[int, Passage] = {}

        read_chunks(cursor, data := SegmentData(), since.chunks)
        self._new = new = Segment(data, base.store, is_shared=base.is_shared)
        self._order = order = Interleaving(
            base.size, _rows(base, since.chunks), base.places_of(new)
        )
        self._segments = ((base, order.base), (new, order.new))
        self.size = order.size
        self.documents: Rows = order.merge(base.documents, new.documents)
        self.languages = [language for language, _ in self._counted("language")]
        self.collections = tuple(sorted(name for name, _ in self._counted("collection")))
        self.kinds = tuple(sorted(kind for kind, _ in self._counted("kind")))
        self.vectors = Vectors(base, new, order)
        self.bm25 = Bm25Index(base.postings, new.postings, order)

        names = EntityNames(base.names, corpus.names(cursor, since.names).read_all(), since.names)
        read_links(cursor, data, names.keys, self.rows_of, self.documents, since.links)
        still_linked = order.base.numbers[:-1].copy()
        still_linked[_rows(base, since.links)] = -1
        old = Links(base.data, Renumbering(still_linked, self.size), names.from_base)
        changed = Links(data, *map(Renumbering.unchanged, (self.size, len(names.keys))))
        self.entities = EntityIndex(
            names, old, changed, self.documents, edits.rejected_pairs(cursor)
        )
        self.neighbours = Neighbours(old, changed)

    @cached_property
    def ids(self) -> Rows:
        """Each row's chunk id."""
        return self._order.merge(self.base.ids, self._new.ids)

    @cached_property
    def fields(self) -> Fields:
        """Each value of each metadata field, with the chunks that have it: see `marking`."""
        base, new = self.base, self._new
        added = new.fields_of(np.arange(new.size), numbered_from=base.size)
        return changed_fields(base.fields, base.fields_of(self._order.base.gone), added)

    @cached_property
    def drafts(self) -> Mask:
        """The rows of the FAQ entries that are not approved."""
        return self._order.merge(self.base.drafts, self._new.drafts)

    @cached_property
    def parents(self) -> Rows:
        """For each row, the first row with the same parent; itself, if it has none."""
        opens = self._order.merge(self.base.opens_parent, self._new.opens_parent)
        return np.maximum.accumulate(np.where(opens, np.arange(self.size), 0))

    @cached_property
    def titles(self) -> Titles:
        """The documents, by the words of their names."""
        return Titles([(segment.titles, rows) for segment, rows in self._segments])

    @cached_property
    def cards(self) -> CardIndex:
        """The cards of the documents that are whole files."""
        old, new = self.base.cards, read_cards(self._new, self.base.cards_read)
        self.base.cards_read.update((each.key, each.reading) for each in new)
        documents = []
        for cards, rows in ((old, self._order.base), (new, self._order.new)):
            starts = rows.in_whole(np.array([each.start for each in cards], np.intp)).tolist()
            for each, start in zip(cards, starts, strict=True):
                card = with_corrections(
                    each.reading[0], self._card_corrections.get(each.file_id, {})
                )
                end = start + each.end - each.start
                documents += [Carded(start, end, card, each.reading[1])] if start >= 0 else []
        return CardIndex(sorted(documents, key=lambda each: each.start))

    def prepare_like(self, other: "Corpus") -> None:
        """Work out now what the searches of another version have had worked out."""
        pairs = [(self, other), *([(self.cards, other.cards)] if "cards" in vars(other) else [])]
        for own, its in pairs:
            for name in vars(its).keys() - vars(own).keys():
                getattr(own, name)

    def card_of(self, passage: Passage) -> Card | None:
        """Return the card of a passage's document, if this version holds it and it has one."""
        [row] = self.rows_of(np.array([passage.id]))
        document = self.cards.at_row(row) if row >= 0 and not passage.is_shared else None
        return document.card if document else None

    def marking(self, chunks: Iterable[Sequence[int]]) -> Mask:
        """Mark the rows of the chunks that `fields` lists for some values."""
        mask = np.zeros(self.base.size + self._new.size, np.bool_)
        mask[[chunk for listed in chunks for chunk in listed]] = True
        return mask[self._order.slots]

    def where(self, column: str, test: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> Mask:
        """Mark the rows whose value in a column passes one of Arrow's tests."""
        marks = (test(segment.table[column]).to_numpy() for segment, _ in self._segments)
        return self._order.merge(*(np.asarray(each, np.bool_) for each in marks))

    def with_value(self, column: str, *values: object) -> Mask:
        """Mark the rows that have one of some values in a column."""
        return self.where(column, lambda own: pc.is_in(own, pa.array(values, own.type)))

    def of_kinds(self, kinds: Sequence[str]) -> Mask:
        """Mark the rows of some kinds."""
        return self.with_value("kind", *kinds)

    def has_in_a_title(self, phrase: str, kinds: Sequence[str]) -> bool:
        """Tell whether the title of a document of some kinds has a phrase, in any case."""
        return bool((self._having("title", phrase) & self.of_kinds(kinds)).any())

    def document_at(self, row: int) -> list[Passage]:
        """Return what there is to answer from in the document that a row belongs to, in order."""
        rows = np.unique(self.parents[self.documents == self.documents[row]])
        return [passage.to_answer_from for passage in self.passages(rows)]

    def rows_of(self, ids: Rows) -> Rows:
        """Return each chunk id's row, or -1 for an id that this version does not hold."""
        old, new = (rows.in_whole(segment.rows_of(ids)) for segment, rows in self._segments)
        return np.maximum(old, new)

    def values(self, column: str, rows: Rows) -> list[Any]:
        """Return what some rows have in a column."""
        found = self._gather(rows, lambda segment, own: segment.take([column], own)[column])
        return [found[row] for row in rows.tolist()]

    def passages(self, rows: Rows | Sequence[int]) -> list[Passage]:
        """Return the passages in some rows."""
        if len(known := self._passages) > _REMEMBERED_PASSAGES:
            known = self._passages = {}
        if new := [row for row in rows if row not in known]:
            known.update(self._gather(np.array(new, np.intp), Segment.passages))
        return [known[row] for row in rows]

    def containing(self, text: str, limit: int) -> list[Passage]:
        """Return the first passages that have every piece of a text, in their words or name."""
        has_all, columns = np.ones(self.size, np.bool_), ("document", "title", "headings", "text")
        for piece in text.split():
            has_all &= np.logical_or.reduce([self._having(each, piece) for each in columns])
        return self.passages(has_all.nonzero()[0][:limit])

    def _having(self, column: str, piece: str) -> Mask:
        def has_it(own: pa.ChunkedArray) -> pa.ChunkedArray:
            texts = pc.binary_join(own, " ") if column == "headings" else own
            return pc.match_substring(texts, piece, ignore_case=True)

        return self.where(column, has_it)

    def _gather(self, rows: Rows, read: Callable[[Segment, Rows], list[Any]]) -> dict[int, Any]:
        rows, found = np.sort(rows), dict[int, Any]()
        slots = self._order.slots[rows]
        is_old = slots < self.base.size
        for segment, is_own, first in (
            (self.base, is_old, 0),
            (self._new, ~is_old, self.base.size),
        ):
            if is_own.any():
                own = read(segment, slots[is_own] - first)
                found.update(zip(rows[is_own].tolist(), own, strict=True))
        return found

    def _counted(self, column: str) -> list[tuple[str, int]]:
        """Count the rows with each value of a column; the commonest first."""
        gone = Counter(self.base.take([column], self._order.base.gone)[column])
        counts = self.base.counts(column) - gone + self._new.counts(column)
        return sorted(counts.items(), key=lambda each: (-each[1], each[0]))


def _rows(segment: Segment, ids: Rows) -> Rows:
    rows = segment.rows_of(ids)
    return rows[rows >= 0]
