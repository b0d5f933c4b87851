"""What spreadsheets share: sheets of scattered cells, shown about as their program shows them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.withdrawn import hidden_remarks, struck_remarks
from rag.ingest.readers.records.sheets import Sheet, read_sheets

_UNNAMED = re.compile(r"(Sheet|Tabelle|Feuil|Hoja|Foglio|Blad) ?\d*")
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺₪]|\b[A-Z]{3}\b(?!\])|\b(?:kr|zł|Kč|Ft)\b")
_LOCALE = re.compile(r"\[\$([^\]-]*)[^\]]*\]")
_KEPT_IN_PLACE = 26  # columns; past them the empty ones are closed up


@dataclass
class Worksheet:
    """A sheet's filled cells. Rows and columns count from 1."""

    name: str
    is_hidden: bool
    struck: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)  # its rows and columns that held something
    _struck_rows: set[int] = field(default_factory=set)
    _rows: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))

    def put(self, row: int, column: int, text: str, *, is_struck: bool = False) -> None:
        """Fill a cell, unless it is struck through, as it is with its row's first cell."""
        if is_struck and row not in self._rows:
            self._struck_rows.add(row)
        if is_struck or row in self._struck_rows:
            self.struck.append(text)
        elif text:
            self._rows[row][column] = text

    def put_runs(self, row: int, column: int, runs: Sequence[tuple[str, bool]]) -> None:
        """Fill a cell from runs of text, each of which may be struck through."""
        standing = "".join(text for text, is_struck in runs if not is_struck)
        self.put(row, column, standing)
        for text in (text for text, is_struck in runs if is_struck):
            self.put(row, column, text, is_struck=True)

    def hide(self, *, rows: Iterable[int], columns: Iterable[int]) -> None:
        """Empty the rows and columns that are hidden."""
        self.hidden += (f"row {n}" for n in rows if self._rows.pop(n, None))
        for column in {n for cells in self._rows.values() for n in cells}.intersection(columns):
            emptied = [cells.pop(column, "") for cells in self._rows.values()]
            self.hidden.append(f"the column “{next(filter(None, emptied))}”")

    def merge_down(self, column: int, top: int, bottom: int) -> None:
        """Repeat a cell that is merged down a column in each of its rows that holds anything."""
        if text := self._rows.get(top, {}).get(column):
            for row in filter(self._rows.__contains__, range(top + 1, bottom + 1)):
                self._rows[row][column] = text

    def as_sheet(self) -> Sheet:
        """Return its rows, each as far as its last filled cell."""
        used = {column for cells in self._rows.values() for column in cells}
        columns = sorted(used.union(range(1, _KEPT_IN_PLACE + 1)))
        place = {column: at for at, column in enumerate(columns)}
        rows = {
            number: [cells.get(column, "") for column in columns[: place[max(cells)] + 1]]
            for number, cells in sorted(self._rows.items())
            if cells
        }
        return Sheet("" if _UNNAMED.fullmatch(self.name) else self.name, rows)


def read_workbook(source: SourceFile, sheets: Sequence[Worksheet]) -> ReadResult:
    """Read the sheets that are not hidden."""
    visible = [each for each in sheets if not each.is_hidden]
    hidden = [f"the sheet “{each.name}”" for each in sheets if each.is_hidden]
    remarks = hidden_remarks([*hidden, *(part for each in visible for part in each.hidden)])
    remarks += struck_remarks(text for each in visible for text in each.struck)
    return read_sheets(source, [each.as_sheet() for each in visible], remarks)


def shown(value: object, number_format: str) -> str:
    """Write a value with the percent sign, currency or leading zeros of an Excel number format."""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    style = _LOCALE.sub(r"\1", number_format).split(";")[0]
    if "%" in re.sub(r'"[^"]*"|\\.', "", style):
        return f"{value * 100:.12g}%"
    if re.fullmatch("00+", style) and value == int(value):  # a postcode or an article number
        return str(int(value)).zfill(len(style))
    if currency := _CURRENCY.search(re.sub(r'["\\]|[_*].', "", style)):
        sign = currency[0] + " " * currency[0][-1].isalpha()
        return sign + format(value, ".2f" if value == round(value, 2) else ".15g")
    return format(value, ".15g")
