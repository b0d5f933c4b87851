"""One version of the corpus, in memory. It never changes, so any thread may read it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rag.core.documents import Mask, Passage, Rows
from rag.retrieve.entities import EntityIndex
from rag.retrieve.fields import Fields, index_fields
from rag.retrieve.keywords import KeywordIndex
from rag.retrieve.titles import Titles
from rag.retrieve.walking import KEPT, Neighbours
from store import corpus, edits, graph, vectors
from store.database import Cursor, corpus_version

_PASSAGE_COLUMNS = [field.name for field in fields(Passage) if field.name != "store"]


class Corpus:
    """Passages by row, and the indexes over them.

    Rows are sorted by collection, file and position, so a tie that goes to the lower row is broken
    the same way whatever order documents arrived in.
    """

    def __init__(
        self, cursor: Cursor, store: str, generation: int, *, is_shared: bool = False
    ) -> None:
        self.store = store
        self.version = corpus_version(cursor)
        self.state = (generation, self.version)  # a restored file counts its versions anew
        self.model = vectors.active_model(cursor)
        self.vector_space = (generation, vectors.active_id(cursor))
        self.table = corpus.passages(cursor).combine_chunks()
        self.size: int = len(self.table)
        self.ids: Rows = self.table["id"].to_numpy()
        self.languages = [
            code for code, _ in Counter(self.table["language"].to_pylist()).most_common()
        ]
        self._by_id = np.argsort(self.ids)
        self._passage_fields = self.table.select(_PASSAGE_COLUMNS)
        for name in ("id", "document_id", "file_id") if is_shared else ():
            at, negated = _PASSAGE_COLUMNS.index(name), pc.negate(self.table[name])
            self._passage_fields = self._passage_fields.set_column(at, name, negated)

        ids, matrix = corpus.active_vectors(cursor)
        self.vectors = matrix[np.argsort(self.rows_of(ids))]
        postings = corpus.postings(cursor)
        rows, counts = (
            self.rows_of(postings["chunk_id"].to_numpy()),
            postings["frequency"].to_numpy(),
        )
        self.keywords = KeywordIndex(postings["term"], rows, counts, self.size)
        mentions = corpus.mentions(cursor)
        rows = self.rows_of(mentions["chunk_id"].to_numpy())
        self.documents: Rows = self.table["document_id"].to_numpy()
        names, edges = graph.names(cursor), graph.stated_edges(cursor)
        self.entities = EntityIndex(
            names, edges, edits.apart(cursor), mentions, rows, self.documents
        )
        self.neighbours = Neighbours(graph.best_neighbours(cursor, KEPT), self.entities.numbers)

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

    def of_kinds(self, kinds: Sequence[str]) -> Mask:
        """Mark the rows of some kinds."""
        return np.asarray(pc.is_in(self.table["kind"], pa.array(kinds)).to_numpy(), dtype=np.bool_)

    def document_at(self, row: int) -> list[Passage]:
        """Return what there is to answer from in the document that a row belongs to, in order."""
        rows = np.unique(self.parents[self.documents == self.documents[row]])
        return [passage.to_answer_from for passage in self.passages(rows)]

    def rows_of(self, ids: Rows) -> Rows:
        """Return each chunk id's row, or -1 for an id that this version does not hold."""
        if not self.size:
            return np.full(len(ids), -1, dtype=np.intp)
        positions = np.searchsorted(self.ids[self._by_id], ids).clip(max=self.size - 1)
        rows = self._by_id[positions]
        return np.where(self.ids[rows] == ids, rows, -1)

    def passages(self, rows: Rows | list[int]) -> list[Passage]:
        """Return the passages in some rows."""
        found = self._passage_fields.take(np.asarray(rows, dtype=np.intp)).to_pylist()
        return [
            Passage(**{**row, "headings": tuple(row["headings"])}, store=self.store)
            for row in found
        ]

    def containing(self, text: str, limit: int) -> list[Passage]:
        """Return the first passages that have every piece of a text, in their words or name."""
        headings = pc.binary_join(self.table["headings"], " ")
        columns = [self.table["document"], self.table["title"], headings, self.table["text"]]
        has_all = np.ones(self.size, dtype=np.bool_)
        for piece in text.split():
            found = (pc.match_substring(each, piece, ignore_case=True) for each in columns)
            has_all &= np.logical_or.reduce([each.to_numpy() for each in found])
        return self.passages(has_all.nonzero()[0][:limit])
