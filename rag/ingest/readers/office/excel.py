"""Excel's XLSX workbooks, by openpyxl."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import column_index_from_string
from openpyxl.worksheet._reader import WorkSheetParser

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.office.package import open_package
from rag.ingest.readers.office.workbook import Worksheet, read_workbook, shown
from rag.text.humanize import pluralize

# Formulas that a program wrote and no spreadsheet has worked out.
_NEVER_CALCULATED = re.compile(
    rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')


def read(source: SourceFile) -> ReadResult:
    """Read every visible sheet of a workbook."""
    load = partial(openpyxl.load_workbook, read_only=True, data_only=True, keep_links=False)
    sheets, blank = [], 0
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it drops
        for stored in open_package(source, "Excel", load).worksheets:
            sheets.append(sheet := Worksheet(stored.title, stored.sheet_state != "visible"))
            if sheet.is_hidden:
                continue
            # A read-only sheet tells of neither formulas nor merged cells otherwise.
            with stored._get_source() as part:  # type: ignore[attr-defined]
                xml = part.read()
            blank += len(_NEVER_CALCULATED.findall(xml))
            for cell in _filled_cells(stored, xml):
                text = shown(cell.value, cell.number_format or "")
                sheet.put(cell.row, cell.column, text, is_struck=bool(cell.font.strike))
            for letters, top, bottom in _MERGED_DOWN.findall(xml):
                sheet.merge_down(column_index_from_string(letters.decode()), int(top), int(bottom))
    reading = read_workbook(source, sheets)
    if not blank:
        return reading
    problem = f"No value is stored for {pluralize(blank, 'formula')}. Open it in Excel and save it."
    return replace(reading, problems=[*reading.problems, problem])


def _filled_cells(sheet: Any, xml: bytes) -> Iterator[Any]:
    """Parse as `iter_rows` does, which however pads each row out to its last styled cell."""
    book = sheet.parent
    parser = WorkSheetParser(
        BytesIO(xml),
        sheet._shared_strings,
        data_only=True,
        epoch=book.epoch,
        date_formats=book._date_formats,
        timedelta_formats=book._timedelta_formats,
    )
    for _, cells in parser.parse():
        yield from (ReadOnlyCell(sheet, **each) for each in cells if each["value"] is not None)
