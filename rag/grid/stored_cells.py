"""Cells as they are stored: with the ids of their passages, and none of their text."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from rag.answer.result import Confidence
from rag.core.grid import GridCell, GridColumn, GridSource, Review
from rag.grid.values import values_in
from rag.retrieve.index.corpus import Corpus


class _Reading(NamedTuple):
    found: bool | None
    value: str
    typed: float | str | None
    confidence: Confidence | None
    quotes: list[tuple[int, int, int]]


class _Review(NamedTuple):
    review: Review
    value: str
    document_id: int


_READING, _REVIEW = TypeAdapter(_Reading), TypeAdapter(_Review)


def dump_reading(cell: GridCell) -> str:
    """Write what was read as JSON."""
    quotes = [(each.passage.id, each.start, each.end) for each in cell.sources]
    reading = _Reading(cell.found, cell.value, cell.typed, cell.confidence, quotes)
    return _READING.dump_json(reading).decode()


def dump_review(review: Review, value: str, document_id: int) -> str:
    """Write a person's value as JSON. An empty one means that the document has no answer."""
    return _REVIEW.dump_json(_Review(review, value, document_id)).decode()


def load_cell(
    column: GridColumn, reading: str | None, review: str | None, corpus: Corpus, document_id: int
) -> GridCell:
    """Make a cell of what was read, with any review over it."""
    cell = GridCell(column.question)
    if reading:
        found, value, typed, confidence, quotes = _READING.validate_json(reading)
        rows = corpus.rows_of(np.array([id_ for id_, *_ in quotes], np.intp))
        passages = corpus.passages(rows) if (rows >= 0).all() else []
        pairs = zip(passages, quotes, strict=False)
        sources = tuple(GridSource(each.to_answer_from, *span) for each, (_, *span) in pairs)
        cell = GridCell(column.question, found, value, typed, confidence, sources)
    if not review:
        return cell
    kind, value, reviewed = _REVIEW.validate_json(review)
    typed = next((each.typed for each in values_in(value, column.type)), None)
    cell = replace(cell, typed=cell.typed if value == cell.value else typed, value=value)
    return replace(cell, found=bool(value), review=kind, is_outdated=reviewed != document_id)
