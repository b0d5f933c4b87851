"""CSV and its kin, with whichever delimiter a spreadsheet chose."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

_DELIMITERS = "\t;,|"  # the first wins a tie: a comma may well be a decimal point
_DECLARED = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)
_SAMPLE = 200  # rows

csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    """The cells that start on a line. With a `problem`, quotation marks were taken as text."""

    number: int
    cells: list[str]
    problem: str = ""


def read_rows(text: str) -> Iterator[Row]:
    """Yield each row that is not empty."""
    lines = [f"{line}\n" for line in text.split("\n")]
    if declared := _DECLARED.match(lines[0]):
        return _rows(lines, declared[1], start=1)
    return _rows(lines, max(_DELIMITERS, key=lambda each: _fit(lines, each)))


def _fit(lines: Sequence[str], delimiter: str) -> tuple[int, int]:
    """Count the rows that a delimiter cuts into as many cells, and against it the rest."""
    rows = list(islice(_rows(lines[: 20 * _SAMPLE], delimiter), _SAMPLE))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1 and not row.problem)
    return max(widths.values(), default=0), -len(rows)


def _rows(lines: Sequence[str], delimiter: str, start: int = 0) -> Iterator[Row]:
    while start < len(lines):
        rest = (lines[at] for at in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            row, length = Row(start + 1, next(reader)), reader.line_num
        except csv.Error:
            problem = "has a quotation mark that is out of place or never closed"
            row, length = Row(start + 1, lines[start].split(delimiter), problem), 1
        if any(cells := [cell.strip() for cell in row.cells]):
            yield row._replace(cells=cells)
        start += length
