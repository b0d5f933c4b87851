"""Reading order. Most PDFs draw their text in it, so theirs is kept unless it is plainly wrong."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

import numpy as np

from rag.ingest.readers.layout.lines import Line, Page, rows_of

_COLUMN_LINES = 3
_COLUMN_WIDTH = 9  # in type sizes: what is narrower is a label or a bullet


def in_reading_order(page: Page) -> list[Line]:
    """Return a page's lines as they are read. Sideways ones come last."""
    lines = [line for line in page.lines if line.upright]
    if page.is_scan or _jumps_back(lines) or _crosses_columns(lines):
        lines = _by_columns(lines)
    return lines + [line for line in page.lines if not line.upright]


def is_prose(line: Line) -> bool:
    """Tell whether a line is as wide as those of a column of text."""
    return line.right - line.left > _COLUMN_WIDTH * line.size


def _jumps_back(lines: list[Line]) -> bool:
    """Tell whether text is drawn above what came before it, other than in a new column."""
    wide = np.array(
        [(x.left, x.top, x.right, x.bottom, x.size) for x in lines if is_prose(x)]
    ).reshape(-1, 5)
    left, top, right, bottom, size = wide.T
    overlap = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    is_above = top[:, None] > bottom + size
    return bool(np.triu(is_above & (overlap > _COLUMN_WIDTH / 2 * size)).any())


def _crosses_columns(lines: list[Line]) -> bool:
    pairs = (a.is_beside(b) and is_prose(a) and is_prose(b) for a, b in pairwise(lines))
    return sum(pairs) >= _COLUMN_LINES


def _by_columns(lines: list[Line]) -> list[Line]:
    """Find the longest gutter, and read what is above it, left, right and below it in turn."""
    rows, best = rows_of(lines), list[list[Line]]()
    edges = Counter(round(line.left / 4) * 4 for line in lines if is_prose(line))
    for edge in sorted(edge for edge, count in edges.items() if count > 1):
        gutter, at = edge - 4, 0
        for is_crossed, group in groupby(rows, lambda row: _crosses(row, gutter)):  # noqa: B023
            whole = list(group)
            run = whole[:-1] if _leads_what_follows(whole, rows[at + len(whole) :]) else whole
            left = [line for row in run for line in row if line.right <= gutter]
            right = [line for row in run for line in row if line.right > gutter]
            is_longer = not best or len(left) + len(right) > len(best[1]) + len(best[2])
            if not is_crossed and is_longer and _is_column(left) and _is_column(right):
                above = [line for row in rows[:at] for line in row]
                below = [line for row in rows[at + len(run) :] for line in row]
                best = [above, left, right, below]
            at += len(whole)
    if not best:
        return [line for row in rows for line in row]
    return [line for part in best for line in _by_columns(part)]


def _leads_what_follows(run: list[list[Line]], rest: list[list[Line]]) -> bool:
    """Tell whether the last row beside a gutter is rather the heading of the text below."""
    if len(run) < 2 or not rest or len(run[-1]) > 1:
        return False
    return run[-1][0].top - run[-2][0].bottom > rest[0][0].top - run[-1][0].bottom + 2


def _crosses(row: list[Line], x: float) -> bool:
    return any(line.left < x < line.right for line in row)


def _is_column(lines: list[Line]) -> bool:
    widths = [(line.right - line.left) / (line.size or 1) for line in lines]
    return len(lines) >= _COLUMN_LINES and median(widths) > _COLUMN_WIDTH
