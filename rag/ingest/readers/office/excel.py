"""Excel's XLSX workbooks, by openpyxl."""

import re
import warnings
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, cast

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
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
    load = partial(
        openpyxl.load_workbook, read_only=True, data_only=True, keep_links=False, rich_text=True
    )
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
            _fill(sheet, stored, xml)
            for letters, top, bottom in _MERGED_DOWN.findall(xml):
                sheet.merge_down(column_index_from_string(letters.decode()), int(top), int(bottom))
    reading = read_workbook(source, sheets)
    if not blank:
        return reading
    problem = f"No value is stored for {pluralize(blank, 'formula')}. Open it in Excel and save it."
    return replace(reading, problems=[*reading.problems, problem])


def _fill(sheet: Worksheet, stored: Any, xml: bytes) -> None:
    """Parse as `iter_rows` does, which however pads each row out to its last styled cell."""
    book = stored.parent
    parser = WorkSheetParser(
        BytesIO(xml),
        stored._shared_strings,
        data_only=True,
        epoch=book.epoch,
        date_formats=book._date_formats,
        timedelta_formats=book._timedelta_formats,
        rich_text=True,
    )
    filled = (each for _, cells in parser.parse() for each in cells if each["value"] is not None)
    for cell in (ReadOnlyCell(stored, **each) for each in filled):
        value, is_struck = cast(object, cell.value), bool(cell.font.strike)
        if isinstance(value, CellRichText):
            runs = [
                (str(x), is_struck if isinstance(x, str) else bool(x.font.strike)) for x in value
            ]
        else:
            runs = [(shown(value, cell.number_format or ""), is_struck)]
        sheet.put_runs(cell.row, cell.column, runs)
    rows = {} if b"filterColumn" in xml else parser.row_dimensions  # those would still stand
    columns = filter(_is_hidden, parser.column_dimensions.values())
    sheet.hide(
        rows=[int(number) for number, each in rows.items() if _is_hidden(each)],
        columns=[n for each in columns for n in range(int(each["min"]), int(each["max"]) + 1)],
    )


def _is_hidden(dimension: Any) -> bool:
    """Tell a row or column that was hidden by hand from one that is folded into an outline."""
    return dimension.get("hidden") in ("1", "true") and dimension.get("outlineLevel", "0") == "0"
