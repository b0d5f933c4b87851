"""Writing printed pages out as one document."""

import re
from collections.abc import Sequence

from rag.core.documents import Document, Region
from rag.ingest.readers.common.markdown_tables import Grid, table_lines
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.common.tick_boxes import spell_ticks
from rag.ingest.readers.layout.dehyphenation import Dehyphenator
from rag.ingest.readers.layout.headers_footers import Placed, remove_headers_footers
from rag.ingest.readers.layout.headings import heading_levels
from rag.ingest.readers.layout.lines import Page, PageTable
from rag.ingest.readers.layout.paragraphs import paragraphs_of
from rag.text.table_rows import cell_spans

_FIGURE = re.compile(r"[-+($€£]*\d[\d.,/% )-]*")


def compose(pages: Sequence[Page]) -> Document:
    """Return the pages' text with its outline, and the place of each line."""
    bare, running_lines = remove_headers_footers(pages)
    found = list(paragraphs_of(bare))
    unwrapper = Dehyphenator(each.line.text for paragraph in found for each in paragraph.lines)
    texts = [_joined(paragraph.lines, unwrapper) for paragraph in found]
    levels = heading_levels(found, [text for text, _ in texts])
    writer, above = DocumentBuilder(), None
    header: Grid = ()
    for paragraph, (text, regions), (level, is_on_cover) in zip(found, texts, levels, strict=True):
        page, first = paragraph.lines[0]
        writer.page = page
        if isinstance(first, PageTable):
            is_continued = _continues(above, page, first, header)
            header = header if is_continued else first.grid[: first.header_rows]
            is_headless = is_continued and not first.cell_boxes
            _write_table(writer, first, header, 0 if is_headless else first.header_rows, unwrapper)
        else:
            writer.block(text, level=level, regions=regions, is_on_cover=is_on_cover)
        above = paragraph.lines[-1]
    writer.close_sections()
    for each in running_lines:
        writer.page = running_lines[0].page
        writer.block(each.line.text, regions=_joined([each], unwrapper)[1])
    return writer.document(pages=len(pages))


def _joined(lines: Sequence[Placed], unwrapper: Dehyphenator) -> tuple[str, list[Region]]:
    text, regions = "", []
    for page, line in lines:
        text = unwrapper.join(text, line.text[:-1].replace("\xad", "") + line.text[-1:])
        regions.append(Region(max(0, len(text) - len(line.text)), len(text), page, line.box))
    return text.removesuffix("\xad"), regions


def _continues(above: Placed | None, page: int, table: PageTable, header: Grid) -> bool:
    """Tell whether a table goes on from the page before, with no header of its own."""
    if above is None or above.page < page - 1 or not isinstance(above.line, PageTable):
        return False
    borders = above.line.borders
    if table.cell_boxes:  # the reader of those leaves the header blank if it finds none
        return not any(table.grid[0]) and len(table.grid[0]) == len(header[0])
    if above.page == page:
        return False
    if len(borders) != len(table.borders) or list(table.grid[0]) == list(header[0]):
        return False
    is_in_line = all(abs(a - b) < 6 for a, b in zip(borders, table.borders, strict=True))
    return is_in_line or any(_FIGURE.fullmatch(cell) and len(cell) != 4 for cell in table.grid[0])


def _write_table(
    writer: DocumentBuilder, table: PageTable, header: Grid, first: int, unwrapper: Dehyphenator
) -> None:
    """Write the rows from `first` on under a header."""

    def unwrapped(cell: str) -> str:
        text = ""
        for line in cell.split("\n"):
            is_one_figure = text[-1:] in (",", ".") and _FIGURE.fullmatch(text + line)
            text = text + line if is_one_figure else unwrapper.join(text, line)
        return text

    grid = [[unwrapped(cell) for cell in row] for row in (*header, *table.grid[first:])]
    grid = [list(map(spell_ticks, row[::-1] if table.is_mirrored else row)) for row in grid]
    lines = list(table_lines(grid, len(header)))
    boxes = [table.row_boxes[0]] * 2 + list(table.row_boxes[first:])
    regions, start = [], 0
    cell_boxes = [
        (),
        (),
        *(row[::-1] if table.is_mirrored else row for row in table.cell_boxes[first:]),
    ]
    for at, (line, box) in enumerate(zip(lines, boxes, strict=False)):
        cells = zip(cell_spans(line), cell_boxes[at] if at < len(cell_boxes) else (), strict=False)
        places = [(*span, own) for span, own in cells if own] or [(0, len(line), box)]
        regions += [Region(start + a, start + b, writer.page or 1, own) for a, b, own in places]
        start += len(line) + 1
    writer.block("\n".join(lines), kind="table", regions=regions if first else regions[2:])
