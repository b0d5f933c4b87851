"""Some chunks with their vectors and postings. A segment never changes, nor what it works out."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from itertools import pairwise, repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rag.core.documents import Floats, Mask, Passage, Rows
from rag.core.records import FAQ
from rag.retrieve.explain.bulk_records import from_columns
from rag.retrieve.index.approval import is_approved
from rag.retrieve.index.binary_quantization import BinaryIndex, quantize
from rag.retrieve.index.bm25 import Postings, index_postings
from rag.retrieve.index.metadata import Fields, index_fields
from rag.retrieve.index.numbering import RowsById
from rag.retrieve.index.titles import TitleIndex, index_titles
from store.database import Cursor
from store.index import corpus, vectors
from store.index.segment_files import SegmentData

_ORDER = ("collection", "location", "document", "start", "end", "id")
_PASSAGE_COLUMNS = [field.name for field in fields(Passage) if field.name != "store"]


def read_chunks(cursor: Cursor, data: SegmentData, only: Rows | None = None) -> None:
    """Fill a segment with every chunk, or with those of some that are stored."""
    ids = data.add_table("passages", corpus.passages(cursor, only))["id"].to_numpy()
    only, rows_of = None if only is None else ids, RowsById(ids)
    terms = data.add_table("terms", corpus.vocabulary(cursor, only))["term"]
    postings = data.until_cancelled(corpus.postings(cursor, terms, only))
    data.add_arrays(
        index_postings(((rows_of(own), *rest) for own, *rest in postings), len(terms), len(ids))
    )
    model = vectors.active_model(cursor)
    stored = corpus.active_vectors(cursor, only) if model and len(ids) else ()
    found = ((rows_of(own), batch) for own, batch in stored)
    batches = ((rows[rows >= 0], batch[rows >= 0]) for rows, batch in found)
    data.add_matrix("vectors", (len(ids), model.dimension if model else 0), batches)


class Segment:
    """Chunks sorted by collection, file and position. Those of a shared file have negative ids."""

    def __init__(self, data: SegmentData, store: str, *, is_shared: bool) -> None:
        self.store, self.is_shared, self.data = store, is_shared, data
        self.table = data.tables["passages"]
        self.size: int = len(self.table)
        self.ids: Rows = self.table["id"].to_numpy()
        self.documents: Rows = self.table["document_id"].to_numpy()
        self.rows_of = RowsById(self.ids)
        self.vectors: Floats = data.arrays["vectors"]
        self.postings = Postings(data.tables["terms"]["term"].to_pylist(), data.arrays)
        self._batches = self.table.to_batches()
        self._counts: dict[str, Counter[str]] = {}

    @cached_property
    def binary_index(self) -> BinaryIndex:
        """The vectors, at one bit a dimension."""
        kept = self.data.arrays
        return BinaryIndex(kept if "signs" in kept else quantize(self.vectors_at, self.size))

    @cached_property
    def fields(self) -> Fields:
        """The rows that have each value of each metadata field."""
        column = self.table["metadata_json"]
        rows = np.flatnonzero(pc.not_equal(column, "{}").to_numpy())
        return self.fields_of(rows)

    @cached_property
    def drafts(self) -> Mask:
        """The rows of the FAQ entries that are not approved."""
        mask = np.array(pc.equal(self.table["kind"], FAQ).to_numpy(), np.bool_)
        stored = self.take(["metadata_json"], np.flatnonzero(mask))["metadata_json"]
        mask[mask] = [not is_approved(json.loads(each)) for each in stored]
        return mask

    @cached_property
    def first_rows(self) -> Rows:
        """The first row of each document."""
        return np.flatnonzero(np.diff(self.documents, prepend=-1))

    @cached_property
    def opens_parent(self) -> Mask:
        """The rows that do not have the same parent as the row before."""
        starts = self.table["parent_start"].fill_null(-1).to_numpy()
        opens: Mask = (np.diff(starts, prepend=-2) != 0) | (starts < 0)
        opens[self.first_rows] = True
        return opens

    @cached_property
    def titles(self) -> TitleIndex:
        """The documents, by the words of their names."""
        names = self.take(["title", "document"], self.first_rows)
        return index_titles(self.first_rows.tolist(), *names.values())

    def vectors_at(self, rows: Rows) -> Floats:
        """Return the vectors of some rows."""
        return self.data.matrix_rows("vectors", rows)

    def fields_of(self, rows: Rows, numbered_from: int = 0) -> Fields:
        """Index the metadata of some rows."""
        stored = self.take(["metadata_json"], rows)["metadata_json"]
        return index_fields(zip((rows + numbered_from).tolist(), stored, strict=True))

    def counts(self, column: str) -> Counter[str]:
        """Count the rows that have each value of a column."""
        if column not in self._counts:
            counted = self.table[column].value_counts().to_pylist()
            self._counts[column] = Counter({each["values"]: each["counts"] for each in counted})
        return self._counts[column]

    def take(self, columns: Sequence[str], rows: Rows) -> dict[str, list[Any]]:
        """Return some columns of some sorted rows. Arrow's own `take` would copy every batch."""
        parts, first = [], 0
        for batch in self._batches:
            own = rows[slice(*rows.searchsorted([first, first + len(batch)]))] - first
            parts += [batch.select(columns).take(own)] if len(own) else []
            first += len(batch)
        return dict(pa.concat_batches(parts).to_pydict()) if parts else {x: [] for x in columns}

    def passages(self, rows: Rows) -> list[Passage]:
        """Return the passages in some sorted rows."""
        columns: dict[str, Any] = self.take(_PASSAGE_COLUMNS, rows)
        for name in ("id", "document_id", "file_id") if self.is_shared else ():
            columns[name] = [-each for each in columns[name]]
        columns |= {"headings": map(tuple, columns["headings"]), "store": repeat(self.store)}
        return from_columns(Passage, len(rows), columns)

    def places_of(self, other: "Segment") -> Rows:
        """Return, for each of another segment's chunks, the row that it would go in before."""
        places, own, its = np.zeros(other.size, np.intp), self._order_key, other._order_key

        def place(first: int, last: int, low: int, high: int) -> None:
            """A file's chunks mostly go in at one place, which its first and last then show."""
            low = bisect_left(range(self.size), its(first), low, high, key=own)
            high = bisect_left(range(self.size), its(last), low, high, key=own)
            places[first : last + 1] = low
            if low < high:
                for start, end in pairwise([first, (first + last + 1) // 2, last + 1]):
                    place(start, end - 1, low, high)

        if other.size:
            place(0, other.size - 1, 0, self.size)
        return places

    def _order_key(self, row: int) -> list[Any]:
        return [self.table[name][row].as_py() for name in _ORDER]
