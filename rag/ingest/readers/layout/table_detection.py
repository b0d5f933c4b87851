"""Quick signs of a table on a PDF page. Looking for one properly takes a hundred times as long."""

import re
from itertools import groupby, pairwise
from typing import Any

from rag.ingest.readers.layout.lines import Line, rows_of
from rag.ingest.readers.layout.reading_order import is_prose

_ALIGNED = 3  # points
_WORD_OR_FIGURE = re.compile(r"[^\W\d_]{3}|\d[\d.,/]*\d|^\d$|[\u3400-\u9fff]")

_Row = list[Line]


def detect_tables(lines: list[Line], paths: list[dict[str, Any]]) -> tuple[bool, bool]:
    """Tell whether a rule parts two rows of cells, and whether three rows running are all cells."""
    cells = (line for line in lines if line.upright and _WORD_OR_FIGURE.search(line.text))
    rows = rows_of(cells)
    alike = [_are_cells(*pair) for pair in pairwise(rows)]
    is_tabular = any(is_alike and len(list(run)) >= 2 for is_alike, run in groupby(alike))
    several = [row for row in rows if len(row) > 1]
    rules, figures = _upright_rules(paths), [path["rect"] for path in paths if _is_figure(path)]
    parted = [
        row
        for row in several
        if _is_parted(row, rules)
        and not any(top - 30 < row[0].middle < bottom + 30 for _, top, _, bottom in figures)
    ]
    # A rule between columns of prose parts rows too, but few of those have a short text.
    return sum(not all(map(is_prose, row)) for row in parted) >= max(2, len(parted) / 2), is_tabular


def _are_cells(above: _Row, below: _Row) -> bool:
    aligned = sum(any(_are_aligned(one, other) for one in above) for other in below)
    is_two_columns_of_prose = sum(map(is_prose, below)) > 1 and len(below) < 5
    has_words = any(len(line.text) > 2 for line in below)  # else it is a matrix
    return aligned >= 2 and has_words and not is_two_columns_of_prose


def _are_aligned(one: Line, other: Line) -> bool:
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < _ALIGNED


def _is_figure(path: dict[str, Any]) -> bool:
    """Tell a curve or a slanting line, as in a chart, from a frame with rounded corners."""
    left, top, right, bottom = path["rect"]
    level = sum(
        kind == "re" or (kind == "l" and (first[0] == rest[0][0] or first[1] == rest[0][1]))
        for kind, first, *rest in path["items"]
    )
    return bool(min(right - left, bottom - top) > 25 and level < len(path["items"]) / 3)


def _upright_rules(paths: list[dict[str, Any]]) -> list[tuple[float, float, float]]:
    """Return the x, top and bottom of each upright line or frame. Mere shading is no rule."""
    rules = []
    for is_drawn, (kind, first, *rest) in (
        ("s" in p["type"], x) for p in paths for x in p["items"]
    ):
        if kind == "l" and abs(first[0] - rest[0][0]) < 1:
            rules.append((first[0], *sorted((first[1], rest[0][1]))))
        elif kind == "re" and (is_drawn or abs(first[2] - first[0]) < _ALIGNED):
            rules += [(x, *sorted((first[1], first[3]))) for x in (first[0], first[2])]
    return rules


def _is_parted(row: _Row, rules: list[tuple[float, float, float]]) -> bool:
    left, right, y = row[0].right - _ALIGNED, row[-1].left + _ALIGNED, row[0].middle
    return any(left < x < right and top < y < bottom for x, top, bottom in rules)
