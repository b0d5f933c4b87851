"""An in-memory copy of who is mentioned where, for the graph lane and for chains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rag.core.documents import Floats, Rows
from rag.core.graph import Name
from rag.graph.matching import Matcher


class Mentions(NamedTuple):
    """The passages that name an entity, and how surely each is about it (0: not about it)."""

    rows: Rows
    about: Floats


class EntityIndex:
    """Entities by number, with their passages; and passages with their entities."""

    def __init__(self, names: Sequence[Name], mentions: pa.Table, rows: Rows, size: int) -> None:
        self.matcher = Matcher(names)
        encoded = mentions["node"].combine_chunks().dictionary_encode()
        self.keys: list[str] = encoded.dictionary.to_pylist()
        self.numbers = {key: number for number, key in enumerate(self.keys)}
        self._names = {name.key: name for name in names}
        # The store sorts mentions by entity, so each entity's are one slice.
        self._entity = encoded.indices.to_numpy().astype(np.intp)
        self._rows = rows
        self._about = mentions["about"].to_numpy()
        self._starts = mentions["start"].to_numpy()
        self._by_entity = np.searchsorted(self._entity, np.arange(len(self.keys) + 1))
        self._row_order = np.argsort(rows, kind="stable")
        self._by_row = np.searchsorted(rows[self._row_order], np.arange(size + 1))
        passages = np.diff(self._by_entity)
        # A corpus of a few passages cannot show that a name is common.
        scale = max(size, 20)
        self.specificity = np.minimum(1, np.log((scale + 1) / passages) / np.log(scale / 2))

    def name(self, entity: int) -> Name:
        """Return an entity's name."""
        return self._names[self.keys[entity]]

    def mentions(self, entity: int) -> Mentions:
        """Return the passages that name an entity."""
        part = slice(self._by_entity[entity], self._by_entity[entity + 1])
        return Mentions(self._rows[part], self._about[part])

    def in_passage(self, row: int) -> dict[int, int]:
        """Return a passage's entities, each with the offset where it is first named."""
        part = self._row_order[self._by_row[row] : self._by_row[row + 1]]
        return dict(zip(self._entity[part].tolist(), self._starts[part].tolist(), strict=True))
