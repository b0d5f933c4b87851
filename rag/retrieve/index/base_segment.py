"""The large segment: all of one corpus version, on which later versions lay their changes."""

from collections.abc import Mapping
from functools import cached_property

import pyarrow as pa

from rag.retrieve.index import card_reader
from rag.retrieve.index.binary_quantization import quantize
from rag.retrieve.index.card_reader import FileCard, Reading, read_cards
from rag.retrieve.index.graph.entity_names import NameSegment
from rag.retrieve.index.graph.links import read_links
from rag.retrieve.index.segment import Segment, read_chunks
from store.database import Cursor
from store.index import corpus
from store.index.changes import Stamp
from store.index.segment_files import MappedData, SegmentData


class BaseSegment(Segment):
    """A version's chunks, names and links. `cards_read` spares reading a card again."""

    def __init__(
        self,
        data: SegmentData,
        stamp: Stamp,
        store: str,
        *,
        is_shared: bool = False,
        cards_read: Mapping[str, Reading] | None = None,
    ) -> None:
        super().__init__(data, store, is_shared=is_shared)
        self.stamp = stamp
        self.names = NameSegment(data.tables["names"])
        kept = data.tables.get("cards")
        self.cards_read = dict(cards_read or {}) if kept is None else card_reader.from_table(kept)

    @classmethod
    def read(
        cls,
        cursor: Cursor,
        data: SegmentData,
        stamp: Stamp,
        store: str,
        *,
        is_shared: bool = False,
        cards_read: Mapping[str, Reading] | None = None,
    ) -> "BaseSegment":
        """Read the whole corpus. A segment on disk also gets what would slow a restart."""
        data.add_table("names", corpus.names(cursor, None))
        read_chunks(cursor, data)
        base = cls(data, stamp, store, is_shared=is_shared, cards_read=cards_read)
        read_links(cursor, data, base.names.keys, base.rows_of, base.documents)
        if isinstance(data, MappedData):
            data.add_table("cards", card_reader.as_table(base.cards).to_reader())
            data.add_arrays(quantize(base.vectors_at, base.size))
        pa.default_memory_pool().release_unused()
        return base

    @cached_property
    def cards(self) -> list[FileCard]:
        """The cards of its whole files."""
        cards = read_cards(self, self.cards_read)
        self.cards_read = {each.key: each.reading for each in cards}
        return cards
