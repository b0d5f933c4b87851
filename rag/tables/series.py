"""A series: the cells that give one thing over several periods, and the words that name it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import regex

from rag.core.cards import Card
from rag.core.documents import Passage
from rag.core.tables import Cell
from rag.tables.headers import scale_in
from rag.tables.measures import Glossary, label_stems
from rag.text.index_terms import stem
from rag.text.periods import dates_in, periods_in
from rag.text.stopwords import stopwords
from rag.text.words import words

_MARKS = regex.compile(r"\(\w\)|\^\d(?:,\d)*|(?<=\p{Ll})\d(?:,\d)*\b|\((?i:notes?)\s[^()]*\)")
_NO_MEANING = regex.compile(
    r"""(?ix)\b(?:
        (?:three|six|nine|twelve|\d+)[\s-]+(?:months?|weeks?)(?=\s+end|\s+of|\W*$)
      | (?:year|quarter|period)s?[\s-]+end\w* | ended|ending|fiscal|full[\s-]year|years?|periods?
      | unaudited|amounts?|figures?|company|usd|dollars?
      | (?:except|excluding\s+share)\b[^)]*|(?:thousand|million|billion)s?|m|000|reported
      | (?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|april|may|june|july|aug(?:ust)?|sept?(?:ember)?
        |oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?\s+\d\d?
    )\b"""
)
_ASIDE = regex.compile(r"\([^()]*\)")
_MEANT = frozenset(["other", "before", "after", "not", "over", "under"])
_IS_TOTAL = regex.compile(
    r"(?i)\W*(?:(?:grand |sub)?totals?|consolidated|worldwide|total company)?\W*"
)
_STATEMENT_ROWS = 4  # of its items, that make a table look like a statement
_LONGEST_CAPTION = 130


class Wanted(NamedTuple):
    """A period that is asked for: a year, or so many months up to the end of a quarter of it."""

    year: int
    quarter: int | None = None
    months: int = 12

    def __str__(self) -> str:
        part = f"Q{self.quarter} " if self.months == 3 else f"{self.months} months of "
        return f"{part if self.quarter else ''}{self.year}" if self.year else ""

    def in_time(self) -> tuple[int, int, int]:
        """Return a key that sorts periods by their ends."""
        return self.year, self.quarter or 5, -self.months

    @property
    def before(self) -> "Wanted":
        """The same period a year earlier."""
        return self._replace(year=self.year - 1)


class Source(NamedTuple):
    """A document whose tables are read: its first passage, its card and its weight in the scope."""

    passage: Passage
    card: Card | None
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Series:
    """Cells of one row or column that differ only in their period.

    `name` is its row's label, or its column's where the rows are periods. `statement` is the
    financial statement that its table is, if any, and `is_captioned` whether it says so itself.
    """

    name: str
    section: str
    column: str
    cells: tuple[Cell, ...]
    statement: str
    is_captioned: bool
    is_cost: bool

    @property
    def is_total(self) -> bool:
        """Whether its label only says that it sums a section."""
        return bool(_IS_TOTAL.fullmatch(self.name))

    @property
    def title(self) -> str:
        """What to call it in a reply."""
        name, section = (without_marks(x).strip(" :") for x in (self.name, self.section))
        needs_section = self.is_total or len(terms_of(name)) < 2 or not self.is_captioned
        is_said = terms_of(section) <= terms_of(name) or not needs_section
        column = self.column if terms_of(self.column) - {"percent"} else ""
        return ", ".join(filter(None, ["" if is_said else section, name, column])) or "Total"

    def periods(self, card: Card | None) -> dict[Wanted, Cell]:
        """Return its cells by their period. One with no period has the year 0."""
        found: dict[Wanted, Cell] = {}
        for cell in self.cells:
            for period in _periods_of(cell, card, is_instant=self.statement == "balance"):
                found.setdefault(period, cell)
        return found


def series_of(cells: Sequence[Cell], glossary: Glossary) -> list[Series]:
    """Group a document's figures into series."""
    tables: dict[int, list[Cell]] = defaultdict(list)
    for cell in cells:
        is_of_contents = " ".join(cell.column_path).lower().startswith("page")
        if cell.value is not None and cell.column_number and not is_of_contents:
            tables[cell.table_number].append(cell)
    return [each for table in tables.values() for each in _series_in(table, glossary)]


@lru_cache(maxsize=50_000)
def terms_of(text: str) -> frozenset[str]:
    """Return the stems that say what a figure is, and not of when or in what unit."""
    found = words(
        _NO_MEANING.sub(" ", without_periods(without_marks(text))).replace("%", " percent ")
    )
    kept = (w.key for w in found if w.key in _MEANT or w.key not in stopwords("en"))
    return frozenset(stem(key, "en").replace("percentag", "percent") for key in kept)


def without_marks(label: str) -> str:
    """Drop the marks of footnotes from a label."""
    return " ".join(_MARKS.sub(" ", label).split())


def without_periods(text: str) -> str:
    """Blank the dates, years and quarters in a text, keeping its offsets."""
    for spans in (dates_in, periods_in):
        for each in spans(text):
            text = text[: each.start] + " " * (each.end - each.start) + text[each.end :]
    return text


def _series_in(table: list[Cell], glossary: Glossary) -> Iterable[Series]:
    statement, is_captioned = _statement_of(table, glossary)
    groups: dict[tuple[object, ...], list[Cell]] = defaultdict(list)
    for cell in table:
        if _is_dated_by_row(cell):
            groups[cell.row_path[:-1], cell.column_number].append(cell)
        else:
            same = terms_of(_column_name(cell)) if cell.year else cell.column_number
            groups[cell.row_number, same].append(cell)
    for cells in groups.values():
        (*sections, label), column = cells[0].row_path, _column_name(cells[0])
        name, column = (column, "") if _is_dated_by_row(cells[0]) else (label, column)
        is_cost = label_stems(name) in glossary.labels_of_costs
        yield Series(
            name, "".join(sections), column, tuple(cells), statement, is_captioned, is_cost
        )


def _is_dated_by_row(cell: Cell) -> bool:
    label = cell.row_path[-1]
    return bool(cell.year and not terms_of(label) and periods_in(label))


def _column_name(cell: Cell) -> str:
    return _without_period_and_unit(" ".join(cell.column_path), is_dated=bool(cell.year))


@lru_cache(maxsize=10_000)
def _without_period_and_unit(header: str, *, is_dated: bool) -> str:
    header = _ASIDE.sub(lambda aside: "" if scale_in(aside[0]) else aside[0], header)
    header = _NO_MEANING.sub(" ", without_periods(header)) if is_dated else header
    return " ".join(header.split()).strip(" ,;")


def _statement_of(table: list[Cell], glossary: Glossary) -> tuple[str, bool]:
    """Tell a statement by its caption, or else by having several of its rows."""
    lines = (line for line in table[0].caption.split("\n") if len(line) <= _LONGEST_CAPTION)
    titles = [
        line for line in lines if not regex.search(r"\p{Ll}{3}.*\p{Ll} \p{Ll}+ \p{Ll}+[.:]$", line)
    ]
    labels = {label_stems(cell.row_path[-1]) for cell in table}
    found = [item.statement for item in glossary.items.values() if item.labels & labels]
    for statement in filter(None, map(glossary.statement_in, reversed(titles))):
        if found.count(statement) >= 2:
            return statement, True
    most = max(sorted(found), key=found.count, default="")
    return (most if found.count(most) >= _STATEMENT_ROWS else ""), False


def _periods_of(cell: Cell, card: Card | None, *, is_instant: bool) -> list[Wanted]:
    """Say what period a cell is of, with the help of its document's own."""
    own_quarter, own_year = (card.quarter, card.year) if card else (None, None)
    if cell.year is None:
        return [Wanted(0)]
    year, quarter = cell.year, cell.quarter
    ends = date.fromisoformat(card.date.value) if card and card.date.value else None
    if cell.day and card and own_year:
        day = date.fromisoformat(cell.day)
        # A fiscal year need not be the calendar's.
        if ends and card.period.value and not own_quarter:
            year = own_year - round((ends - day).days / 365.25)
        elif day.month == 1 and day.day < 8:
            year -= 1
    if cell.months == 12 or not (cell.months or own_quarter):
        return [Wanted(year)]
    if cell.months:
        quarter = quarter or (own_quarter if cell.months == 3 else cell.months // 3)
        quarter = quarter or ((int(cell.day[5:7]) + 2) // 3 if cell.day else None)
        return [Wanted(year, quarter, cell.months)] if quarter else []
    if not (is_instant or cell.day):
        return []  # a quarterly report's bare year may be the quarter, or the year so far
    if year == own_year or own_quarter == 4:
        at_end = [Wanted(year, own_quarter, months) for months in (3, 3 * (own_quarter or 0))]
        return [Wanted(year), at_end[0]] if own_quarter == 4 else at_end
    return [Wanted(year)] if is_instant else []
