"""One version of the corpus, in memory. It never changes, so any thread may read it."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import fields
from functools import cached_property
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rag.cards.extraction import read_card, with_corrections
from rag.core.cards import Card
from rag.core.documents import Floats, Mask, Passage, Rows
from rag.core.records import FAQ
from rag.retrieve.explain.bulk_records import from_columns
from rag.retrieve.index.approval import is_approved
from rag.retrieve.index.binary_quantization import BinaryIndex
from rag.retrieve.index.bm25 import Bm25Index, index_postings
from rag.retrieve.index.cards import Carded, CardIndex, opening_of, preamble_names
from rag.retrieve.index.entity_index import EntityIndex, index_mentions
from rag.retrieve.index.entity_names import EntityNames
from rag.retrieve.index.graph_walk import Neighbours, index_neighbours
from rag.retrieve.index.metadata import Fields, index_fields
from rag.retrieve.index.titles import Titles
from store import files
from store.database import Cursor, corpus_version
from store.graph import edits, lookup
from store.index import cache, corpus, vectors
from store.index.cache import Arrays

_PASSAGE_COLUMNS = [field.name for field in fields(Passage) if field.name != "store"]
_REMEMBERED_PASSAGES = 20_000
CACHED_FROM = 20_000  # chunks; the indexes of fewer are built in under a second

CardsRead = dict[Hashable, tuple[Card, frozenset[str]]]


class Corpus:
    """Passages by row, and the indexes over them.

    Rows are sorted by collection, file and position, so a tie that goes to the lower row is broken
    the same way whatever order documents arrived in. `worth_keeping` holds the indexes, if they
    were slow to build and the file lacks them. `cards_before` is an earlier version's `cards_read`,
    so that only new documents' cards are read.
    """

    def __init__(
        self,
        cursor: Cursor,
        store: str,
        generation: int,
        *,
        is_shared: bool = False,
        cards_before: CardsRead | None = None,
    ) -> None:
        self.store = store
        self.version = corpus_version(cursor)
        self.state = (generation, self.version)  # a restored file counts its versions anew
        self.model = vectors.active_model(cursor)
        self.vector_space = (generation, vectors.active_id(cursor))
        self.table = corpus.passages(cursor).combine_chunks()
        pa.default_memory_pool().release_unused()
        self.size: int = len(self.table)
        self.ids: Rows = self.table["id"].to_numpy()
        self.documents: Rows = self.table["document_id"].to_numpy()
        counted = self.table["language"].value_counts().to_pylist()
        self.languages = [each["values"] for each in sorted(counted, key=lambda x: -x["counts"])]
        self._rows_by_id = np.full(self.ids.max(initial=0) + 2, -1, dtype=np.intp)
        self._rows_by_id[self.ids] = np.arange(self.size)
        self._passages: dict[int, Passage] = {}
        self._passage_fields = self.table.select(_PASSAGE_COLUMNS)
        for name in ("id", "document_id", "file_id") if is_shared else ():
            at, negated = _PASSAGE_COLUMNS.index(name), pc.negate(self.table[name])
            self._passage_fields = self._passage_fields.set_column(at, name, negated)

        terms, names = corpus.vocabulary(cursor), corpus.names(cursor)
        is_large = self.size >= CACHED_FROM
        kept = cache.load(cursor) if is_large else {}
        arrays = kept or self._index(cursor, terms, names["key"])
        self.worth_keeping = arrays if is_large and not kept else {}
        self.bm25 = Bm25Index(terms.to_pylist(), arrays)
        edges, apart = lookup.stated_edges(cursor), edits.rejected_pairs(cursor)
        self.entities = EntityIndex(EntityNames(names), edges, apart, arrays)
        self.neighbours = Neighbours(arrays)
        pa.default_memory_pool().release_unused()
        self.vectors = self._vectors(cursor)
        self.cards_read: CardsRead = {}
        self._cards_before = cards_before or {}
        self._card_corrections = files.card_corrections(cursor)

    @cached_property
    def binary_index(self) -> BinaryIndex:
        """The vectors, at one bit a dimension."""
        return BinaryIndex(self.vectors)

    @cached_property
    def fields(self) -> Fields:
        """The rows that have each value of each metadata field."""
        return index_fields(self.table["metadata_json"].to_pylist())

    @cached_property
    def collections(self) -> tuple[str, ...]:
        """The names of the collections."""
        return tuple(self.table["collection"].unique().to_pylist())

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of the collections and their records."""
        return tuple(self.table["kind"].unique().to_pylist())

    @cached_property
    def drafts(self) -> Mask:
        """The rows of the FAQ entries that are not approved."""
        mask = np.array(self.of_kinds([FAQ]))
        stored = self.table["metadata_json"].filter(pa.array(mask)).to_pylist()
        mask[mask] = [not is_approved(json.loads(each)) for each in stored]
        return mask

    @cached_property
    def parents(self) -> Rows:
        """For each row, the first row with the same parent; itself, if it has none."""
        starts = self.table["parent_start"].fill_null(-1).to_numpy()
        follows = (np.diff(starts, prepend=-2) == 0) & (np.diff(self.documents, prepend=-1) == 0)
        return np.maximum.accumulate(np.where(follows & (starts >= 0), 0, np.arange(self.size)))

    @cached_property
    def titles(self) -> Titles:
        """The documents, by the words of their names."""
        rows = np.flatnonzero(np.diff(self.documents, prepend=-1))
        names = (self.table[column].take(rows).to_pylist() for column in ("title", "document"))
        return Titles(rows.tolist(), *names)

    @cached_property
    def cards(self) -> CardIndex:
        """The cards of the documents that are whole files."""
        starts = np.flatnonzero(np.diff(self.documents, prepend=-1))
        ends = np.append(starts[1:], self.size)
        is_file = pc.is_null(self.table["record_id"].take(starts)).to_numpy()
        spans = zip(starts[is_file].tolist(), ends[is_file].tolist(), strict=True)
        return CardIndex([self._carded(start, end) for start, end in spans])

    def card_of(self, passage: Passage) -> Card | None:
        """Return the card of a passage's document, if this version holds it and it has one."""
        [row] = self.rows_of(np.array([passage.id]))
        document = self.cards.at_row(row) if row >= 0 and not passage.is_shared else None
        return document.card if document else None

    def of_kinds(self, kinds: Sequence[str]) -> Mask:
        """Mark the rows of some kinds."""
        return np.asarray(pc.is_in(self.table["kind"], pa.array(kinds)).to_numpy(), dtype=np.bool_)

    def has_in_a_title(self, phrase: str, kinds: Sequence[str]) -> bool:
        """Tell whether the title of a document of some kinds has a phrase, in any case."""
        has_it = pc.match_substring(self.table["title"], phrase, ignore_case=True).to_numpy()
        return bool((has_it & self.of_kinds(kinds)).any())

    def document_at(self, row: int) -> list[Passage]:
        """Return what there is to answer from in the document that a row belongs to, in order."""
        rows = np.unique(self.parents[self.documents == self.documents[row]])
        return [passage.to_answer_from for passage in self.passages(rows)]

    def rows_of(self, ids: Rows) -> Rows:
        """Return each chunk id's row, or -1 for an id that this version does not hold."""
        return self._rows_by_id.take(ids, mode="clip")

    def passages(self, rows: Rows | Sequence[int]) -> list[Passage]:
        """Return the passages in some rows."""
        if len(known := self._passages) > _REMEMBERED_PASSAGES:
            known = self._passages = {}
        if new := [row for row in rows if row not in known]:
            columns = self._passage_fields.take(np.asarray(new, dtype=np.intp)).to_pydict()
            columns |= {"headings": map(tuple, columns["headings"]), "store": repeat(self.store)}
            known.update(zip(new, from_columns(Passage, len(new), columns), strict=True))
        return [known[row] for row in rows]

    def containing(self, text: str, limit: int) -> list[Passage]:
        """Return the first passages that have every piece of a text, in their words or name."""
        headings = pc.binary_join(self.table["headings"], " ")
        columns = [self.table["document"], self.table["title"], headings, self.table["text"]]
        has_all = np.ones(self.size, dtype=np.bool_)
        for piece in text.split():
            found = (pc.match_substring(each, piece, ignore_case=True) for each in columns)
            has_all &= np.logical_or.reduce([each.to_numpy() for each in found])
        return self.passages(has_all.nonzero()[0][:limit])

    def _carded(self, start: int, end: int) -> Carded:
        [first] = self.passages([start])
        key = (
            self.state[0],
            first.id,
            first.location,
            first.document,
            first.collection,
            first.title,
        )
        if (known := self._cards_before.get(key)) is None:
            rows = np.unique(self.parents[start:end])
            opening = opening_of(self.passages([row])[0].to_answer_from for row in rows)
            card = read_card(first, opening)
            known = card, preamble_names(card, opening)
        self.cards_read[key] = known
        corrections = self._card_corrections.get(abs(first.file_id), {})
        return Carded(start, end, with_corrections(known[0], corrections), known[1])

    def _index(self, cursor: Cursor, terms: pa.ChunkedArray, keys: pa.ChunkedArray) -> Arrays:
        """Build the keyword and graph indexes."""
        postings = ((self.rows_of(ids), n, x) for ids, n, x in corpus.postings(cursor, terms))
        arrays = index_postings(postings, len(terms), self.size)
        arrays |= index_neighbours(corpus.neighbours(cursor, keys), len(keys))
        mentions = corpus.mentions(cursor, keys)
        rows = self.rows_of(mentions["chunk_id"])
        return arrays | index_mentions(mentions, rows, self.documents, len(keys))

    def _vectors(self, cursor: Cursor) -> Floats:
        matrix = np.zeros((self.size, self.model.dimension if self.model else 0), dtype=np.float32)
        for ids, batch in corpus.active_vectors(cursor) if self.model else ():
            matrix[self.rows_of(ids)] = batch
        return matrix
