"""Excel workbooks: a table for each sheet, with values about as Excel shows them."""

import re
import warnings
from dataclasses import replace
from datetime import datetime, time
from functools import partial
from typing import Any

import openpyxl
from openpyxl.utils import column_index_from_string

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.office_package import open_package
from rag.ingest.readers.records.sheets import Sheet, read_sheets
from rag.text.humanize import pluralize

_UNNAMED = re.compile(r"(Sheet|Tabelle|Feuil|Hoja|Foglio|Blad) ?\d*")
# Formulas that a program wrote and no spreadsheet has worked out.
_NEVER_CALCULATED = re.compile(
    rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺₪]|\b[A-Z]{3}\b(?!\])|\b(?:kr|zł|Kč|Ft)\b")
_LOCALE = re.compile(r"\[\$([^\]-]*)[^\]]*\]")


def read(source: SourceFile) -> ReadResult:
    """Read every sheet of a workbook."""
    load = partial(openpyxl.load_workbook, read_only=True, data_only=True, keep_links=False)
    sheets, blank = [], 0
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it drops
        for sheet in open_package(source, "Excel", load).worksheets:
            sheet.reset_dimensions()  # many programs state them wrong
            grid = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
            # A read-only sheet tells of neither formulas nor merged cells otherwise.
            with sheet._get_source() as part:  # type: ignore[attr-defined]
                xml = part.read()
            blank += len(_NEVER_CALCULATED.findall(xml))
            _fill_merged(grid, xml)
            name = "" if _UNNAMED.fullmatch(sheet.title) else sheet.title
            sheets.append(Sheet(name, dict(enumerate(grid, start=1))))
    reading = read_sheets(source, sheets, [])
    if not blank:
        return reading
    problem = f"No value is stored for {pluralize(blank, 'formula')}. Open it in Excel and save it."
    return replace(reading, problems=[*reading.problems, problem])


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    style = _LOCALE.sub(r"\1", cell.number_format or "").split(";")[0]
    if "%" in re.sub(r'"[^"]*"|\\.', "", style):
        return f"{value * 100:.12g}%"
    if re.fullmatch("00+", style) and value == int(value):  # a postcode or an article number
        return str(int(value)).zfill(len(style))
    if currency := _CURRENCY.search(re.sub(r'["\\]|[_*].', "", style)):
        sign = currency[0] + " " * currency[0][-1].isalpha()
        return sign + format(value, ".2f" if value == round(value, 2) else ".15g")
    return format(value, ".15g")


def _fill_merged(grid: list[list[str]], xml: bytes) -> None:
    """Repeat a cell that is merged down a column in each of its rows that holds anything."""
    for letters, top, bottom in _MERGED_DOWN.findall(xml):
        column, rows = column_index_from_string(letters.decode()), grid[int(top) - 1 : int(bottom)]
        for row in filter(any, rows[1:]):
            row += [""] * (column - len(row))
            row[column - 1] = "".join(rows[0][column - 1 : column])
