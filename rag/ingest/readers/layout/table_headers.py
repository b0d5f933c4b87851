"""The header of a table with no rules: which lines belong to it, and which columns each spans."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from rag.ingest.readers.layout.lines import Line

Row = list[Line]

_MOST_LINES = 7
_MOST_SECTIONS = 3  # rows between the header and the first figures
_WIDEST_GAP = 2.5  # in type sizes
_PERIOD = regex.compile(
    r"(?i)\b(?:(?:19|20)\d\d|years?|quarters?|months|weeks|ended|ending|fiscal|Q[1-4]|as\s+of"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?\s+\d)"
)
_UNITS = regex.compile(r"(?i)\b(?:millions|thousands|billions|unaudited|per\s+share)\b")


class Column(NamedTuple):
    """Where a column's cells stand."""

    left: float
    right: float

    @property
    def centre(self) -> float:
        """Half way across it."""
        return (self.left + self.right) / 2

    def meets(self, phrase: Line) -> bool:
        """Tell whether a phrase stands above or below some of it."""
        return self.left < phrase.right and phrase.left < self.right

    def distance(self, phrase: Line) -> float:
        """Return how far a phrase is from it; negative by how much they overlap."""
        return max(self.left, phrase.left) - min(self.right, phrase.right)


class Header(NamedTuple):
    """A header's rows of cells, labels' column first, and how many printed lines it takes."""

    rows: list[list[Line | None]]
    height: int


def header_above(rows: Sequence[Row], columns: Sequence[Column]) -> tuple[int, Header]:
    """Find the header at the end of some rows. Return too the row at which the table starts."""
    end = len(rows)
    while end and len(rows) - end < _MOST_SECTIONS and _is_section(rows[end - 1], columns):
        end -= 1
    start = end
    while start and end - start < _MOST_LINES and _is_header(rows, start - 1, columns, end):
        start -= 1
    while start < end and _is_section(rows[start], columns):
        start += 1
    if start == end:
        return len(rows), Header([], 0)
    return start, Header([_spread(row, columns) for row in rows[start:end]], end - start)


def _is_section(row: Row, columns: Sequence[Column]) -> bool:
    return row[-1].right < columns[0].left - row[0].size


def _is_header(rows: Sequence[Row], at: int, columns: Sequence[Column], end: int) -> bool:
    row, size = rows[at], rows[at][0].size
    if at + 1 < len(rows) and rows[at + 1][0].top - row[0].bottom > _WIDEST_GAP * size:
        return False
    if _is_section(row, columns):  # the labels' own heading may have a line to itself
        return at + 1 < end and rows[at + 1][0].top - row[0].bottom < 0.3 * size
    over = [each for each in row if each.right >= columns[0].left - size]
    step = columns[1].centre - columns[0].centre if columns[1:] else 8 * size
    is_sentence = len(over) == 1 and len(over[0].text.split()) > 4
    if is_sentence and not (_PERIOD.search(over[0].text) or _UNITS.search(over[0].text)):
        return False
    # A title or a sentence reaches well into the labels' room.
    return over[0].left > columns[0].left - max(0.8 * step, 4 * size) or len(over) > 1


def _spread(row: Row, columns: Sequence[Column]) -> list[Line | None]:
    """Put each phrase of a header's line over the columns that it spans."""
    size = row[0].size
    label = row[0] if row[0].right < columns[0].left - size and _is_far(row[0], columns) else None
    phrases = [each for each in row if each is not label]
    cells: list[Line | None] = [None] * len(columns)
    for phrase, span in zip(phrases, _spans(phrases, columns), strict=True):
        for at in span:
            own = cells[at]
            cells[at] = phrase if own is None else _side_by_side(own, phrase)
    return [label, *cells]


def _is_far(phrase: Line, columns: Sequence[Column]) -> bool:
    return columns[0].left - phrase.right > 4 * phrase.size or bool(_UNITS.search(phrase.text))


def _side_by_side(first: Line, second: Line) -> Line:
    text = f"{first.text} {second.text}"
    return Line(text, first.left, first.top, second.right, first.bottom, first.size)


def _spans(phrases: Sequence[Line], columns: Sequence[Column]) -> list[range]:
    """A period covers all the columns that are nearest to it; other words, those they centre on."""
    count, everything = len(phrases), range(len(columns))
    if not phrases or count == len(columns):
        return [range(at, at + 1) for at in range(count)]
    each = len(columns) // count
    even = [range(at * each, (at + 1) * each) for at in range(count)]
    are_periods = all(_PERIOD.search(x.text) or _UNITS.search(x.text) for x in phrases)
    is_each_over_one = all(_is_over_one(phrase, columns) for phrase in phrases)
    is_even = each * count == len(columns) and (are_periods or not is_each_over_one)
    if is_even and _fit(phrases, even, columns, 0.5 if are_periods else 0.12):
        return even
    spans = []
    for at, phrase in enumerate(phrases):
        others = [*phrases[:at], *phrases[at + 1 :]]
        own = [n for n in everything if all(_nearer(phrase, x, columns[n]) for x in others)]
        spans.append(_centred(phrase, own, columns))
    return spans


def _is_over_one(phrase: Line, columns: Sequence[Column]) -> bool:
    met = [at for at, column in enumerate(columns) if column.meets(phrase)]
    return len(met) == 1 and _fit([phrase], [range(met[0], met[0] + 1)], columns, 0.4)


def _nearer(phrase: Line, other: Line, column: Column) -> bool:
    is_under_other = column.meets(other) and not column.meets(phrase)
    is_beyond = min(phrase.left, column.centre) < other.left < max(phrase.left, column.centre)
    return not (is_under_other or is_beyond)


def _fit(
    phrases: Sequence[Line], spans: Sequence[range], columns: Sequence[Column], slack: float
) -> bool:
    """Tell whether each phrase is centred on its span, within a share of the span's width."""
    for phrase, span in zip(phrases, spans, strict=True):
        left, right = columns[span[0]].left - phrase.size, columns[span[-1]].right
        if abs(phrase.left + phrase.right - left - right) / 2 > slack * (right - left) + 3:
            return False
    return True


def _centred(phrase: Line, free: Sequence[int], columns: Sequence[Column]) -> range:
    """Return the columns that a phrase is centred over: for a period the most, else the fewest."""
    met = [at for at in free if columns[at].meets(phrase)]
    spans = [range(a, b + 1) for a in free for b in free if a <= b and {*met} <= {*range(a, b + 1)}]
    fitting = [span for span in spans if _fit([phrase], [span], columns, 0.08)]
    is_spanning = _PERIOD.search(phrase.text) and not regex.fullmatch(r"[\d\s/,-]+", phrase.text)
    if len(met) == 1 and not is_spanning and abs(columns[met[0]].right - phrase.right) < 8:
        return range(met[0], met[0] + 1)
    if fitting:
        return (max if _PERIOD.search(phrase.text) else min)(fitting, key=len)
    met = met or [min(range(len(columns)), key=lambda at: columns[at].distance(phrase))]
    return range(met[0], met[-1] + 1)
