"""Excel's XLS workbooks, by xlrd."""

from io import StringIO
from typing import Any

import xlrd

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.office.workbook import Worksheet, read_workbook, shown


def read(source: SourceFile) -> ReadResult:
    """Read every visible sheet of a workbook."""
    try:
        book = xlrd.open_workbook(
            file_contents=source.content, formatting_info=True, ragged_rows=True, logfile=StringIO()
        )
    except Exception as error:  # noqa: BLE001 - a broken record may raise anything
        cause = "is password-protected" if "encrypted" in str(error) else "is damaged, or not XLS"
        raise UnreadableFileError(
            f"{source.name} {cause}. Open it in Excel and save it as XLSX, with no password."
        ) from None
    return read_workbook(source, [_worksheet(book, each) for each in book.sheets()])


def _worksheet(book: Any, stored: Any) -> Worksheet:
    sheet = Worksheet(stored.name, is_hidden=bool(stored.visibility))
    for row, cells in enumerate(stored.get_rows(), start=1):
        for column, cell in enumerate(cells, start=1):
            if cell.value != "":
                style = book.xf_list[cell.xf_index]
                text = shown(_value(book, cell), book.format_map[style.format_key].format_str or "")
                fonts = [
                    (0, style.font_index),
                    *stored.rich_text_runlist_map.get((row - 1, column - 1), ()),
                ]
                ends = [*(start for start, _ in fonts[1:]), None]
                runs = zip(fonts, ends, strict=True)
                sheet.put_runs(
                    row, column, [(text[a:b], book.font_list[x].struck_out) for (a, x), b in runs]
                )
    is_filtered = any(each.name == "_FilterDatabase" for each in book.name_obj_list)
    sheet.hide(
        rows=[] if is_filtered else _hidden(stored.rowinfo_map), columns=_hidden(stored.colinfo_map)
    )
    for top, bottom, left, right in stored.merged_cells:
        if right == left + 1:
            sheet.merge_down(right, top + 1, bottom)
    return sheet


def _hidden(dimensions: dict[int, Any]) -> list[int]:
    return [at + 1 for at, each in dimensions.items() if each.hidden and not each.outline_level]


def _value(book: Any, cell: Any) -> object:
    if cell.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
        return moment.time() if cell.value < 1 else moment
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value)
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
