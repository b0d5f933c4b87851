"""A grid as a workbook or a CSV file, with each value's quote and page."""

import csv
import io
from collections.abc import Iterator
from typing import Literal

from rag.core.csv_injection import FORMULA
from rag.core.grid import Grid, GridCell

GridFormat = Literal["xlsx", "csv"]

_PARTS = ("", ": confidence", ": quote", ": page")


def export_grid(grid: Grid, form: GridFormat) -> bytes:
    """Write a row for each document. No text becomes a number, a date or a formula in Excel."""
    rows = list(_rows(grid))
    if form == "xlsx":
        return _workbook(rows)
    out = io.StringIO()
    csv.writer(out).writerows([FORMULA.sub(r"'\1", text) for text in row] for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _rows(grid: Grid) -> Iterator[list[str]]:
    yield ["Document", "Title", *(x.question + part for x in grid.columns for part in _PARTS)]
    for row in grid.rows:
        yield [row.document, row.label, *(text for cell in row.cells for text in _texts(cell))]


def _texts(cell: GridCell) -> list[str]:
    source = cell.evidence
    quote, page = (" ".join(source.quote.split()), source.passage.page) if source else ("", None)
    return [cell.shown, cell.standing, quote, str(page or "")]


def _workbook(rows: list[list[str]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    sheet = book.worksheets[0]
    for number, row in enumerate(rows, start=1):
        for column, text in enumerate(row, start=1):
            cell = sheet.cell(number, column, text)
            cell.data_type, cell.number_format = "s", "@"
            cell.font, cell.alignment = (
                Font(bold=number == 1),
                Alignment("left", "top", wrap_text=True),
            )
            size = sheet.column_dimensions[cell.column_letter]
            size.width = min(60, max(size.width, len(text)))
    sheet.freeze_panes = "B2"
    book.save(out := io.BytesIO())
    return out.getvalue()
