"""Answering a question about the rows of a table, or about the records of a file."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rag.answer.figures.replies import Citations, amount
from rag.answer.result import Answer
from rag.core.documents import Passage
from rag.core.tables import Cell, RowQuery
from rag.retrieve.filters import filter_mask
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.trace import Trace
from rag.tables.row_questions import Sheet, read_row_query, sheet_of_records, sheets_of
from rag.tables.series import Source
from rag.text.humanize import list_some, pluralize
from store import arithmetic
from store.database import Cursor

_ROWS_SHOWN = 5
_GROUPS_SHOWN = 20
_WORDS = {"count": "count of rows", "sum": "sum of", "avg": "average of"}

_Candidate = tuple[Sheet, Sequence[Passage]]  # with its document, or each of its rows' records


def answer_about_rows(
    draft: Answer,
    documents: Sequence[tuple[Source, Sequence[Cell]]],
    citations: Citations,
    cursor: Cursor,
) -> Answer | None:
    """Answer from the one sheet that fits a question best; None if there is no such one."""
    trace, read = draft.trace, []
    for sheet, passages in _sheets(documents, trace, citations.corpus):
        if found := read_row_query(trace.query, trace.subject, sheet):
            read.append((found[1], found[0], sheet, passages))
    best = [each for each in read if each[0] == max(score for score, *_ in read)]
    if len(best) != 1:
        return None
    [(_, query, sheet, passages)] = best
    groups = arithmetic.query_rows(cursor, sheet.columns, query)
    if not groups or any(value is None for _, value, _ in groups):
        return None
    places = [place for *_, own in groups for place in own]
    marks = " ".join(
        {_cite(sheet, passages, at, query, citations): 0 for at in places[:_ROWS_SHOWN] or [0]}
    )
    figures = [
        f"{f'{name}: ' if name else ''}{_written(value or 0, query, sheet, own)}"
        for name, value, own in groups
    ]
    headline = f"{list_some(figures, most=_GROUPS_SHOWN)} ({_in_words(query, sheet)}) {marks}"
    lines = [
        headline,
        f"{pluralize(len(places), 'row')} of {len(sheet.columns[0]):,} went into it.",
    ]
    if sheet.cells and places:
        lines.append("| " + " | ".join(sheet.names) + " |")
        for at in places[:_ROWS_SHOWN]:
            texts = (
                sheet.cells[at][n].text if n in sheet.cells[at] else ""
                for n in range(len(sheet.names))
            )
            lines.append("| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |")
    answer = citations.fill(draft, lines)
    used = tuple({each.document_id: each.blank for each in passages}.values())
    named = (
        used if sheet.cells else tuple(passages[at].blank for _, _, own in groups for at in own[:1])
    )
    return replace(
        answer, confidence="high", short_answer=figures[0], drew_on=(*answer.drew_on, *named)
    )


def _sheets(
    documents: Sequence[tuple[Source, Sequence[Cell]]], trace: Trace, corpus: Corpus
) -> Iterator[_Candidate]:
    files = {}
    for source, cells in documents:
        passage = source.passage
        if passage.record_id is None:
            yield from ((sheet, [passage]) for sheet in sheets_of(cells, passage.title))
        else:
            files[passage.file_id] = passage
    allowed = filter_mask(trace.filters, corpus) if files else None
    for file_id, passage in files.items():
        is_own = corpus.table["file_id"].to_numpy() == file_id
        is_own &= np.diff(corpus.documents, prepend=-1) != 0
        records = corpus.passages(np.flatnonzero(is_own if allowed is None else is_own & allowed))
        records = [each for each in records if each.record_id is not None]
        name = f"{passage.location.rpartition('/')[2]} {passage.kind}"
        titles, fields = (
            [r.title or r.document for r in records],
            [json.loads(r.metadata_json) for r in records],
        )
        yield sheet_of_records(name, titles, fields), records


def _cite(
    sheet: Sheet, passages: Sequence[Passage], at: int, query: RowQuery, citations: Citations
) -> str:
    if not sheet.cells:
        return citations.cite_passage(passages[at])
    row = sheet.cells[at]
    return citations.cite(passages[0], row.get(query.column or 0) or next(iter(row.values())))


def _written(value: float, query: RowQuery, sheet: Sheet, places: Sequence[int]) -> str:
    cell = (
        sheet.cells[places[0]].get(query.column)
        if sheet.cells and places and query.column
        else None
    )
    return amount(value * 10**cell.scale, cell.unit, cell.scale) if cell else amount(value, "", 0)


def _in_words(query: RowQuery, sheet: Sheet) -> str:
    """Say what was done, so that a misread question shows."""
    column = "" if query.column is None else f" {sheet.names[query.column]}"
    said = f"{_WORDS[query.aggregate]}{column}"
    if query.order:
        is_one_row = query.group == 0 and query.column is not None
        said = f"{'highest' if query.order == 'DESC' else 'lowest'}{column if is_one_row else f' {said}'}"
    if (
        query.group is not None
        and sheet.names[query.group]
        and not (query.order and query.group == 0)
    ):
        said += f" by {sheet.names[query.group]}"
    tests = (
        f"{sheet.names[each.column] or 'the row'} {each.comparison.replace('<>', 'is not').replace('=', 'is') if each.comparison in ('=', '<>') else each.comparison} "
        + " or ".join(x if isinstance(x, str) else f"{x:g}" for x in each.values)
        for each in query.conditions
    )
    return said + (f" where {' and '.join(tests)}" if query.conditions else "")
