"""Tables of figures with no rules between their columns, found from where the words stand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import regex

from rag.core.tables import Box
from rag.ingest.readers.layout.lines import Line, PageTable
from rag.ingest.readers.layout.printed_rows import UPRIGHT, Direction, printed_rows, turned_back
from rag.ingest.readers.layout.table_headers import Column, Row, header_above
from rag.text.figures import is_year, read_figure

_FIGURE_AT_END = regex.compile(r"(?:^|\s\s|\.\.\s?|\p{Sc}\s?)\(?-?\d[\d,.]*\)?\s?%?$")
_MOST_BETWEEN = 5  # rows without figures, such as a section's name or a long label
_WIDEST_GAP = 3.5  # in type sizes, between two rows
_HAS_WORD = regex.compile(r"\p{L}{3}|\p{Han}")

Cells = list[Line | None]


def find_aligned_tables(page: Any, lines: Sequence[Line]) -> Iterator[PageTable]:
    """Yield a page's tables of figures, upright or sideways."""
    if sum(bool(_FIGURE_AT_END.search(line.text)) for line in lines) < 2:
        return
    for direction, rows in printed_rows(page).items():
        free = 0  # the first row that no table has taken
        for first, last, columns in _bodies(rows):
            start, header = header_above(rows[free:first], columns)
            body = rows[free + start + header.height : last + 1]
            yield _table(header.rows, _joined_labels([_cells(r, columns) for r in body]), direction)
            free = last + 1


def _bodies(rows: list[Row]) -> Iterator[tuple[int, int, list[Column]]]:
    """Yield the first and last row of each run of rows with figures, and its columns."""
    run: list[int] = []
    for at, row in enumerate([*rows, []]):
        if run and not (row and _goes_on(rows, run, at)):
            if columns := _columns([rows[each] for each in run]):
                yield run[0], run[-1], columns
            run = []
        if _has_figures(row):
            run.append(at)


def _has_figures(row: Row) -> bool:
    figures = [each for each in row[1:] if read_figure(each.text)]
    is_header = len(figures) > 0 and all(is_year(each.text) for each in figures)
    is_prose = sum(len(each.text) > 45 for each in row) > 1
    return bool(figures) and not (is_header or is_prose)


def _goes_on(rows: list[Row], run: list[int], at: int) -> bool:
    """Tell whether a row can belong to a table: it has figures, or keeps clear of the columns."""
    row, above = rows[at], rows[at - 1]
    if row[0].top - above[0].bottom > _WIDEST_GAP * row[0].size or at - run[-1] > _MOST_BETWEEN + 1:
        return False
    if _has_figures(row):
        return True
    figures = [each for n in run for each in rows[n][1:] if read_figure(each.text)]
    is_total = len(row) == 1 and read_figure(row[0].text) and not is_year(row[0].text)
    if is_total and any(abs(row[0].right - each.right) < 3 for each in figures):
        run.append(at)
        return True
    return row[-1].right < min(each.right for each in figures) - row[0].size


def _columns(rows: list[Row]) -> list[Column]:
    """Return where the columns beside the labels stand; nothing if these rows make no table."""
    cells = [each for row in rows for each in (row if _lacks_label(row, rows) else row[1:])]
    columns: list[Column] = []
    # Narrow cells first, so that a remark across several columns does not join them.
    for cell in sorted(
        cells, key=lambda each: (not read_figure(each.text), each.right - each.left)
    ):
        met = [each for each in columns if each.meets(cell)]
        if len(met) < 2:
            own = [*met, Column(cell.left, cell.right)]
            joined = Column(min(each.left for each in own), max(each.right for each in own))
            columns = [*(each for each in columns if each not in met), joined]
    is_labelled = sum(bool(_HAS_WORD.search(row[0].text)) or is_year(row[0].text) for row in rows)
    is_dense = len(cells) >= 0.4 * len(rows) * len(columns)
    is_big = len(rows) >= 3 or (len(rows) == 2 and len(columns) >= 2) or len(columns) >= 3
    is_single = len(rows) == 1 and not all(read_figure(each.text) for each in cells)
    is_table = is_big and is_dense and 2 * is_labelled >= len(rows) and not is_single
    return sorted(columns) if is_table else []


def _lacks_label(row: Row, rows: list[Row]) -> bool:
    others = [each for other in rows for each in other[1:]]
    return bool(read_figure(row[0].text)) and any(abs(row[0].right - x.right) < 6 for x in others)


def _cells(row: Row, columns: list[Column]) -> Cells:
    """Give each phrase to its column. The first column holds the labels."""
    cells: Cells = [None] * (len(columns) + 1)
    for phrase in row:
        nearest = min(range(len(columns)), key=lambda at: columns[at].distance(phrase))
        is_left = phrase.right < columns[0].left or phrase.left < columns[0].left - 4 * phrase.size
        at = 0 if is_left and (phrase is row[0] or phrase.right < columns[0].left) else nearest + 1
        cells[at] = _joined(cells[at], phrase, " ")
    return cells


def _joined(first: Line | None, second: Line, between: str) -> Line:
    if first is None:
        return second
    left, top = min(first.left, second.left), min(first.top, second.top)
    right, bottom = max(first.right, second.right), max(first.bottom, second.bottom)
    text = first.text + between + second.text
    return replace(first, text=text, left=left, top=top, right=right, bottom=bottom)


def _joined_labels(rows: list[Cells]) -> list[Cells]:
    """Make one row of a label that wraps, whichever of its lines the figures stand on."""
    labels = [row[0] for row in rows if row[0]]
    figures = [cell for row in rows for cell in row[1:] if cell]
    edge = min(each.left for each in figures)
    left = min((each.left for each in labels), default=edge)
    joined: list[Cells] = []
    for row in rows:
        if joined and _wraps(joined[-1], row, edge - (edge - left) / 4):
            pairs = zip(joined[-1], row, strict=True)
            joined[-1] = [_joined(a, b, "\n") if b else a for a, b in pairs]
        else:
            joined.append(row)
    return joined


def _wraps(above: Cells, row: Cells, far: float) -> bool:
    """Tell whether two rows are one. A label that reaches `far` has filled its line."""
    first, second = above[0], row[0]
    if first is None or (any(above[1:]) and any(row[1:])):
        return False
    if second is None:
        return not first.text.endswith(":") or any(x and x.top < first.bottom for x in row[1:])
    is_near = second.top - first.bottom < 0.5 * first.size
    runs_on = second.text[0].islower() and not first.text.endswith(":")
    if any(above[1:]):
        return is_near and runs_on and not second.text.endswith(":")
    is_unfinished = first.right > far and not first.text.endswith(":") and not first.text.isupper()
    return is_near and (runs_on or is_unfinished)


def _table(header: list[Cells], body: list[Cells], direction: Direction) -> PageTable:
    header = header or [[None] * len(body[0])]
    rows = [*header, *body]

    def box_of(cells: Sequence[Line | None]) -> Box:
        lefts, tops, rights, bottoms = zip(*(each.box for each in cells if each), strict=True)
        box = turned_back((min(lefts), min(tops), max(rights), max(bottoms)), direction)
        return round(box[0], 1), round(box[1], 1), round(box[2], 1), round(box[3], 1)

    columns = [[row[at] for row in body if row[at]] for at in range(len(body[0]))]
    return PageTable(
        "",
        *box_of([cell for row in rows for cell in row]),
        size=0,
        grid=tuple(tuple(cell.text if cell else "" for cell in row) for row in rows),
        header_rows=len(header),
        row_boxes=tuple(box_of(row if any(row) else body[0]) for row in rows),
        borders=tuple(max((x.right for x in each if x), default=0) for each in columns[1:]),
        cell_boxes=tuple(tuple(box_of([x]) if x else None for x in row) for row in rows),
        upright=direction == UPRIGHT,
    )
