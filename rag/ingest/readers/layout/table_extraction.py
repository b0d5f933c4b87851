"""Tables in a PDF: found by their rules, their figures' positions, or PyMuPDF's layout model."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pymupdf

import rag.models.model_cache  # noqa: F401 - it turns onnxruntime's telemetry off
from rag.core.tables import Box
from rag.ingest.readers.layout.aligned_tables import find_aligned_tables
from rag.ingest.readers.layout.lines import Line, PageTable, rows_of
from rag.ingest.readers.layout.right_to_left import in_logical_order, printed_lines
from rag.ingest.readers.layout.table_detection import detect_tables
from rag.text.encoding import clean
from rag.text.words import is_unspaced

_STARTS_WITH_FIGURE = re.compile(r"[-+($€£]*(\d{1,3}(,\d{3})*|\d+)([.,]\d+)?(?![\d,])")
_LEADER = re.compile(r"\s?(\.\s?){4,}|\s\.{2,3}$")
_RUN_TOGETHER = re.compile(r"[$€£%)]|(?:[$€£]? ?\(?\d[\d,.]*\)?%?(?: +|$)){2,}")
_FILLED = 0.6
_UNRULED_LINES = 6  # in one cell of a table with hardly a row: its rows have no rules

_Cell = list[Line]


def find_tables(
    page: Any, lines: list[Line], paths: list[dict[str, Any]], on_slow: Callable[[], None]
) -> list[PageTable]:
    """Return a page's tables, with every character that lies within them.

    Rules say most surely where cells end. But a statement's rules often only frame or underline its
    figures, and then their positions say more.
    """
    is_ruled, is_tabular = detect_tables(lines, paths)
    aligned = list(find_aligned_tables(page, lines))
    if not is_ruled and (aligned or not is_tabular):
        return aligned
    on_slow()
    found = _with_columns(page.find_tables(use_layout=False)) if is_ruled else []
    if not aligned and (any(each.row_count < 2 for each in found) or (is_tabular and not found)):
        found = _with_columns(page.find_tables(union=True))
    pieces = _characters(page) if found else []
    tables: list[PageTable] = []
    for each in sorted(found, key=lambda table: -abs(pymupdf.Rect(table.bbox))):
        table = None if _meets(each.bbox, tables) else _table(each, pieces)
        if table and (_is_clean(table) or not _meets(table.box, aligned)):
            tables.append(table)
    return [*tables, *(each for each in aligned if not _meets(each.box, tables))]


def _meets(box: Box, tables: list[PageTable]) -> bool:
    return any(pymupdf.Rect(box).intersects(each.box) for each in tables)


def _is_clean(table: PageTable) -> bool:
    """Tell whether no cell has several figures or a bare sign, and most cells are filled."""
    body = [cell for row in table.grid[table.header_rows :] for cell in row]
    is_filled = sum(map(bool, body)) > _FILLED * len(body)
    return is_filled and not any(_RUN_TOGETHER.fullmatch(cell) for cell in body)


def _with_columns(finder: Any) -> list[Any]:
    return [table for table in (finder.tables if finder else ()) if table.col_count > 1]


def _characters(page: Any) -> list[list[Line]]:
    """Return each line's characters. A line often runs across several cells."""
    return [
        [
            Line(char["c"], *char["bbox"], span["size"])  # type: ignore[call-arg]
            for span in line["spans"]
            for char in span["chars"]
        ]
        for line in printed_lines(page, pymupdf.TEXT_MEDIABOX_CLIP, with_characters=True)
        if line["dir"][0] > 0.95
    ]


def _table(found: Any, characters: list[list[Line]]) -> PageTable | None:
    places = [(r, c, box) for r, row in enumerate(found.rows) for c, box in enumerate(row.cells)]
    boxes = {(r, c): box for r, c, box in places if box}
    cells = _filled(boxes, found.bbox, characters)
    if len(cells) < max(3, len(boxes) / 5):  # the grid of a chart, or a frame
        return None
    tops = [min(b[1] for (r, _), b in boxes.items() if r == at) for at in range(found.row_count)]
    borders = [min(b[0] for (_, c), b in boxes.items() if c == at) for at in range(found.col_count)]
    header_rows = max(sum(top < b[3] - 2 for top in tops) for (r, _), b in boxes.items() if r == 0)
    header_rows = header_rows if header_rows < min(4, len(tops)) else 1
    grid: list[list[_Cell]] = [[[] for _ in borders] for _ in tops]
    for (r, c), cell in cells.items():
        _, _, right, bottom = boxes[r, c]
        last = sum(x < right - 2 for x in borders) if r < header_rows - 1 else c + 1
        for row in grid[r : max(r + 1, sum(top < bottom - 2 for top in tops))]:
            row[c : max(last, c + 1)] = [cell] * max(last - c, 1)
    body = [part for row in grid[header_rows:] for part in _split(row, len(grid) <= 2)]
    rows = [row for row in (*_split_first(grid[:header_rows]), *body) if any(row)]
    left, top, right, bottom = found.bbox
    return PageTable(
        *("", left, top, right, bottom, 0),
        grid=tuple(tuple("\n".join(line.text for line in cell) for cell in row) for row in rows),
        header_rows=min(header_rows, len(rows)),
        row_boxes=tuple(_box(row, left, right) for row in rows),
        borders=tuple(borders),
    )


def _filled(
    boxes: dict[tuple[int, int], Box], within: Box, characters: list[list[Line]]
) -> dict[tuple[int, int], _Cell]:
    """Give each character of the lines within a table to the nearest cell."""
    keys, edges = list(boxes), np.array(list(boxes.values()))
    pieces = defaultdict(list)
    for line in filter(None, characters):
        x, y = (line[0].left + line[-1].right) / 2, line[len(line) // 2].middle
        if not (within[0] <= x <= within[2] and within[1] <= y <= within[3]):
            continue
        xs = np.array(list(_word_centres(line)))[:, None]
        outside = np.maximum(edges[:, 0] - xs, xs - edges[:, 2]).clip(min=0)
        outside += np.maximum(edges[:, 1] - y, y - edges[:, 3]).clip(min=0)
        for at, run in groupby(zip(outside.argmin(axis=1), line, strict=True), lambda p: p[0]):
            chars = [char for _, char in run]
            if text := clean("".join(char.text for char in chars)).strip():
                first, last = chars[0], chars[-1]
                piece = Line(text, first.left, first.top, last.right, first.bottom, first.size)
                pieces[keys[at]].append(piece)
    return {key: [_whole(row) for row in rows_of(found)] for key, found in pieces.items()}


def _word_centres(line: list[Line]) -> Iterator[float]:
    """Yield for each character the centre of its word, so that no border cuts a word."""
    word = line[:1]
    for before, char in pairwise(line):
        is_apart = before.text.isspace() or is_unspaced(before.text) or is_unspaced(char.text)
        if is_apart or abs(char.left - before.right) > 0.15 * char.size:
            yield from [(word[0].left + before.right) / 2] * len(word)
            word = []
        word.append(char)
    yield from [(word[0].left + word[-1].right) / 2] * len(word)


def _whole(row: list[Line]) -> Line:
    text = row[0].text
    for before, piece in pairwise(row):
        text += piece.text if piece.left - before.right < 0.15 * piece.size else f" {piece.text}"
    return Line(in_logical_order(_LEADER.sub(" ", text).strip()), *row[0].box, row[0].size)


def _split_first(header: list[list[_Cell]]) -> list[list[_Cell]]:
    """What passes for the header of a table that goes on from the last page may be many rows."""
    is_long = len(header) == 1 and max(map(len, header[0])) >= _UNRULED_LINES
    return _split(header[0], True) if is_long else header


def _split(row: list[_Cell], may_lack_rules: bool) -> list[list[_Cell]]:
    """Cut a row where it is several with no rules between: at each line of a column of figures."""
    tall = [cell for cell in row if len(cell) > 1]
    is_unruled = may_lack_rules and sum(len(cell) >= _UNRULED_LINES for cell in tall) > 1
    is_figure = re.compile(r"\d").search if may_lack_rules else _STARTS_WITH_FIGURE.match
    guides = [
        cell
        for cell in tall
        if (is_unruled or all(is_figure(line.text) for line in cell))
        and any(other is not cell and _lines_up(cell, other) for other in tall)
    ]
    if not guides:
        return [row]
    guide = min(guides, key=len)
    cuts = [-np.inf, *(line.top for line in guide[1:]), np.inf]
    return [
        [
            cell
            if len(cell) == 1 and not any(cell[0].is_beside(x) for x in guide)
            else [line for line in cell if top <= line.middle < bottom]
            for cell in row
        ]
        for top, bottom in pairwise(cuts)
    ]


def _lines_up(guide: _Cell, other: _Cell) -> bool:
    return all(any(line.is_beside(each) for each in other) for line in guide)


def _box(row: list[_Cell], left: float, right: float) -> Box:
    lines = [line for cell in row for line in cell]
    top, bottom = min(line.top for line in lines), max(line.bottom for line in lines)
    return round(left, 1), round(top, 1), round(right, 1), round(bottom, 1)
