"""A table's header rows, and what they say of a column: its names, its period and its scale."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from rag.text.figures import is_year, read_figure
from rag.text.periods import dates_in, periods_in

_MOST_ROWS = 4
_SCALE = regex.compile(
    r"(?i)(?P<scale>thousand|million|billion)s?\b(?<!\d\s?\w+)"
    r"|(?:\p{Sc}|\bUSD|\bEUR|\bGBP|\bin)\s?(?P<scale>m|mn|bn|k|['’‘]?000)s?\b|(?P<scale>['’‘]000)"
)
_POWERS = {"t": 3, "k": 3, "0": 3, "m": 6, "b": 9}
_LENGTHS = {
    3: r"(?:three|3)[\s-]+months?|(?:1[2346]|twelve|thirteen)[\s-]+weeks?|quarters?|Q[1-4]|[1-4]Q",
    6: r"(?:six|6)[\s-]+months?|(?:2[4678]|twenty-six)[\s-]+weeks?|half|H[12]",
    9: r"(?:nine|9)[\s-]+months?|(?:3[69]|40|thirty-nine)[\s-]+weeks?",
    12: r"(?:twelve|12)[\s-]+months?|(?:5[23]|fifty-\w+)[\s-]+weeks?|years?\s+end\w+|full[\s-]year"
    r"|fiscal\s+years?|FY\d*",
}
_LENGTH = regex.compile(rf"(?i)\b(?:{'|'.join(f'({each})' for each in _LENGTHS.values())})\b")
_SPLIT_YEAR = regex.compile(r"\b((?:19|20)\d\d)/(?:\d\d)?(\d\d)\b")


class When(NamedTuple):
    """What some words say of a period. See `Cell`."""

    year: int | None = None
    quarter: int | None = None
    months: int | None = None
    day: str = ""


def count_header_rows(rows: Sequence[Sequence[str]]) -> int:
    """Count the header's rows: the first, and those under it that still have no figures."""
    count = 1
    while count < min(_MOST_ROWS, len(rows) - 1) and is_header(rows[count]):
        count += 1
    has_figures = any(_is_figure(cell) for row in rows[count:] for cell in row[1:])
    is_stacked = len({*rows[0][1:]} - {""}) < len(rows[0]) - 1 or not rows[min(1, len(rows) - 1)][0]
    has_period = any(periods_in(cell) for row in rows[1:count] for cell in row[1:])
    return count if has_figures and (is_stacked or has_period) else 1


def is_header(row: Sequence[str]) -> bool:
    """Tell whether a row has words or years beside its label, and no other figure."""
    return any(row[1:]) and not any(map(_is_figure, row[1:]))


def over_figures(rows: Sequence[Sequence[str]], height: int) -> list[list[str]]:
    """Return a header, with what stands over an empty column, such as one of signs, moved right."""
    header = [list(row) for row in rows[:height]]
    for at in range(1, len(rows[0]) - 1):
        if not any(row[at] for row in rows[height:]):
            for row in (each for each in header if not each[at + 1]):
                row[at], row[at + 1] = "", row[at]
    return header


def column_paths(header: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Return each column's headers from the top. An empty cell is under the one that spans it."""
    *upper, last = header
    rows = [*([row[0], *_spread(row[1:])] for row in upper), last]
    if len({*last[1:]} - {""}) == 1 and upper and scale_in(" ".join(last[1:])):
        rows[-1] = [last[0], *[max(last[1:])] * len(last[1:])]
    return [tuple(dict.fromkeys(filter(None, column))) for column in zip(*rows, strict=True)]


def scale_in(text: str) -> int | None:
    """Return the power of ten that words such as "in millions" and "£m" state."""
    found = _SCALE.search(text)
    return _POWERS[found["scale"].lstrip("'’‘")[0].lower()] if found else None


def when_in(text: str) -> When:
    """Read a period. Words that name two years, as a change's header does, name none."""
    text = with_whole_years(text)
    periods, days = periods_in(text), dates_in(text)
    years = {each.year for each in periods if each.year}
    lengths = {list(_LENGTHS)[(match.lastindex or 0) - 1] for match in _LENGTH.finditer(text)}
    return When(
        years.pop() if len(years) == 1 else None,
        next((each.quarter for each in periods if each.quarter), None),
        min(lengths) if len(lengths) == 1 or (lengths and len(periods) == 1) else None,
        days[0].date.isoformat() if len(days) == 1 else "",
    )


def with_whole_years(text: str) -> str:
    """Name a year such as 2018/19 by its end."""
    return _SPLIT_YEAR.sub(lambda years: years[1][:2] + years[2], text)


def _is_figure(cell: str) -> bool:
    return read_figure(cell) is not None and not is_year(cell)


def _spread(cells: Sequence[str]) -> list[str]:
    """Fill in a span's other cells: evenly where that fits, or else to the right."""
    filled = [at for at, cell in enumerate(cells) if cell]
    if not filled or len(filled) == len(cells):
        return list(cells)
    width, rest = divmod(len(cells), len(filled))
    if not rest and all(at // width == n for n, at in enumerate(filled)):
        return [cells[filled[at // width]] for at in range(len(cells))]
    owners = (
        max((each for each in filled if each <= at), default=None) for at in range(len(cells))
    )
    return ["" if owner is None else cells[owner] for owner in owners]
