"""Reading the cards of a segment's files, each file's only once."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from rag.cards.extraction import read_card
from rag.core.cards import Card
from rag.core.documents import Passage
from rag.retrieve.index.cards import opening_of, preamble_names
from rag.retrieve.index.segment import Segment

Reading = tuple[Card, frozenset[str]]

_PASSAGES_AT_ONCE = 16


class FileCard(NamedTuple):
    """A whole file's rows in a segment, and its card as read. `key` outlasts a merge."""

    start: int
    end: int
    file_id: int
    key: str
    reading: Reading


def read_cards(segment: Segment, known: Mapping[str, Reading]) -> list[FileCard]:
    """Return the cards of the documents that are whole files. Those not `known` are read."""
    starts = segment.first_rows
    ends = np.append(starts[1:], segment.size)[: len(starts)]
    is_file = pc.is_null(segment.table["record_id"]).to_numpy()[starts]
    found = []
    for first, start, end in zip(
        segment.passages(starts[is_file]),
        starts[is_file].tolist(),
        ends[is_file].tolist(),
        strict=True,
    ):
        key = repr((first.id, first.location, first.document, first.collection, first.title))
        if (reading := known.get(key)) is None:
            opening = opening_of(_parents(segment, start, end))
            card = read_card(first, opening)
            reading = card, preamble_names(card, opening)
        found.append(FileCard(start, end, abs(first.file_id), key, reading))
    return found


def as_table(cards: list[FileCard]) -> pa.Table:
    """Write cards down, to be kept with their segment."""
    readings = pa.array([_adapter().dump_json(each.reading) for each in cards], pa.large_binary())
    return pa.table({"key": pa.array([each.key for each in cards], pa.string()), "json": readings})


def from_table(table: pa.Table) -> dict[str, Reading]:
    """Read what `as_table` wrote."""
    pairs = zip(table["key"].to_pylist(), table["json"].to_pylist(), strict=True)
    return {key: _adapter().validate_json(stored) for key, stored in pairs}


@cache
def _adapter() -> TypeAdapter[Reading]:
    return TypeAdapter(Reading)


def _parents(segment: Segment, start: int, end: int) -> Iterator[Passage]:
    rows = start + np.flatnonzero(segment.opens_parent[start:end])
    for at in range(0, len(rows), _PASSAGES_AT_ONCE):
        yield from (x.to_answer_from for x in segment.passages(rows[at : at + _PASSAGES_AT_ONCE]))
