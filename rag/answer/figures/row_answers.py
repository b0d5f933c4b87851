"""Answering a question about the rows of a table, or about the records of a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rag.answer.figures.citations import Citations, table_row
from rag.answer.figures.replies import amount
from rag.answer.result import Answer
from rag.core.documents import Passage
from rag.core.tables import Cell, Condition, RowQuery
from rag.retrieve.filters import filter_mask
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.trace import Trace
from rag.tables.row_questions import read_row_query
from rag.tables.series import Source
from rag.tables.sheets import Sheet, sheet_of_records, sheets_of
from rag.text.humanize import list_some, pluralize
from store import arithmetic
from store.database import Cursor

_ROWS_SHOWN = 5
_GROUPS_SHOWN = 20
_AGGREGATES = {
    "count": "count of rows",
    "distinct": "count of different",
    "sum": "sum of",
    "avg": "average of",
}
_COMPARISONS = {"=": "is", "^@": "starts with", "<>": "is not"}


class _Reading(NamedTuple):
    """A question as a query of a sheet. `passages` has its document, or each row's record."""

    query: RowQuery
    score: int
    sheet: Sheet
    passages: Sequence[Passage]

    def cite(self, at: int, citations: Citations) -> str:
        if not self.sheet.cells:
            return citations.cite_passage(self.passages[at])
        row = self.sheet.cells[at]
        return citations.cite(self.passages[0], row.get(self.query.column or 0) or row[min(row)])

    def figure(self, name: str, value: float, places: Sequence[int]) -> str:
        unit, scale = "", 0
        column = self.query.column if self.query.aggregate in ("sum", "avg") else None
        if column is not None and self.sheet.cells:
            cell = self.sheet.cells[places[0]][column]
            unit, scale = cell.unit, cell.scale
        elif column is not None and "price" in self.sheet.names[column]:
            unit = str(self.passages[places[0]].metadata.get("currency", ""))
        return ": ".join(filter(None, [name, amount(value * 10**scale, unit, scale)]))

    def grid(self, places: Sequence[int]) -> list[str]:
        names, rows = self.sheet.names, [self.sheet.cells[at] for at in places]
        texts = ([row[n].text if n in row else "" for n in range(len(names))] for row in rows)
        return [table_row(*each) for each in (names, *texts)]


def answer_about_rows(
    draft: Answer,
    documents: Sequence[tuple[Source, Sequence[Cell]]],
    citations: Citations,
    cursor: Cursor,
) -> Answer | None:
    """Answer from the one sheet that fits a question best; None if there is no such one."""
    trace = draft.trace
    readings = [
        _Reading(*found, sheet, passages)
        for sheet, passages in _sheets(documents, trace, citations.corpus)
        if (found := read_row_query(trace.query, trace.subject, sheet))
    ]
    best = [each for each in readings if each.score == max(x.score for x in readings)]
    if len(best) != 1:
        return None
    query, _, sheet, passages = reading = best[0]
    groups = arithmetic.query_rows(cursor, sheet.columns, query)
    if not groups or any(value is None for _, value, _ in groups):
        return None
    places = [place for *_, own in groups for place in own]
    shown = places[:_ROWS_SHOWN]
    marks = " ".join(dict.fromkeys(reading.cite(at, citations) for at in shown or [0]))
    figures = [reading.figure(name, value or 0, own) for name, value, own in groups]
    lines = [
        f"{list_some(figures, most=_GROUPS_SHOWN)} ({_in_words(query, sheet)}) {marks}",
        f"From {len(places):,} of {pluralize(len(sheet.columns[0]), 'row')}.",
        *(reading.grid(shown) if sheet.cells and shown else ()),
    ]
    # A purge must find this answer by any record whose name it gives.
    named = passages if sheet.cells else [passages[own[0]] for *_, own in groups if own]
    return replace(
        citations.fill(draft, lines),
        confidence="high",
        short_answer=figures[0] if len(figures) == 1 else "",
        drew_on=(*draft.drew_on, *(each.blank for each in named)),
    )


def _sheets(
    documents: Sequence[tuple[Source, Sequence[Cell]]], trace: Trace, corpus: Corpus
) -> Iterator[tuple[Sheet, Sequence[Passage]]]:
    files = {}
    for (passage, *_), cells in documents:
        if passage.record_id is None:
            yield from ((sheet, [passage]) for sheet in sheets_of(cells, passage.title))
        elif passage.metadata:
            files[passage.file_id] = passage
    allowed = filter_mask(trace.filters, corpus) if files else None
    for file_id, passage in files.items():
        is_own = corpus.with_value("file_id", file_id)
        is_own &= np.diff(corpus.documents, prepend=-1) != 0
        rows = np.flatnonzero(is_own if allowed is None else is_own & allowed)
        records = [each for each in corpus.passages(rows) if each.record_id is not None]
        name = f"{passage.location.rpartition('/')[2]} {passage.kind}"
        titles = [each.title or each.document for each in records]
        yield sheet_of_records(name, titles, [each.metadata for each in records]), records


def _in_words(query: RowQuery, sheet: Sheet) -> str:
    """Say what was done, so that a misread question shows."""
    column = "" if query.column is None else sheet.names[query.column]
    is_one_row = query.group == 0 and query.order and column
    parts = [
        {"DESC": "highest", "ASC": "lowest", "": ""}[query.order],
        "" if is_one_row else _AGGREGATES[query.aggregate],
        column,
        "" if is_one_row or query.group is None else f"by {sheet.names[query.group] or 'row'}",
        "where" if query.conditions else "",
        " and ".join(_test(each, sheet) for each in query.conditions),
    ]
    return " ".join(filter(None, parts))


def _test(condition: Condition, sheet: Sheet) -> str:
    values = " or ".join(x if isinstance(x, str) else amount(x, "", 0) for x in condition.values)
    comparison = _COMPARISONS.get(condition.comparison, condition.comparison)
    return f"{sheet.names[condition.column] or 'the row'} {comparison} {values}"
