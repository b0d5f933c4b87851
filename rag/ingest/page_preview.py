"""A picture of the pages of a PDF on which some text stands, with a box round it."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from rag.core.documents import Region
from rag.core.errors import UnreadableFileError
from rag.core.tables import Box
from rag.ingest.readers.base import SourceFile

_WIDTH = 1100  # pixels
_MOST_PAGES = 3
_GAP = 12
_AROUND = 110
_INK = (20, 163, 150)


def render_page_preview(
    regions: Sequence[Region], source: SourceFile, *, is_cut_out: bool = False
) -> bytes:
    """Return a PNG of the regions' pages, one below another. Call it in a subprocess.

    A cut-out has only the band of each page round its boxes.
    """
    from PIL import Image

    from rag.ingest.readers.pdf import opened, upright

    with opened(source) as pdf:
        pictures = [
            _drawn(
                upright(pdf[number - 1]),
                [each.box for each in regions if each.page == number],
                is_cut_out,
            )
            for number in sorted({each.page for each in regions})[:_MOST_PAGES]
        ]
    height = sum(each.height + _GAP for each in pictures) - _GAP
    sheet, top = Image.new("RGB", (pictures[0].width, height), "gray"), 0
    for each in pictures:
        sheet.paste(each, (0, top))
        top += each.height + _GAP
    sheet.save(png := BytesIO(), "PNG")
    return png.getvalue()


def render_page(number: int, source: SourceFile) -> bytes:
    """Return a PNG of one page as it is. Call it in a subprocess."""
    from rag.ingest.readers.pdf import opened

    with opened(source) as pdf:
        if not 1 <= number <= len(pdf):
            raise UnreadableFileError(f"{source.name} has no page {number}.")
        _drawn(pdf[number - 1], [], is_cut_out=False).save(png := BytesIO(), "PNG")
    return png.getvalue()


def _drawn(page: Any, boxes: Sequence[Box], is_cut_out: bool) -> Any:
    import pymupdf
    from PIL import ImageDraw

    zoom = _WIDTH / max(page.rect.width, page.rect.height / 2)
    scale = pymupdf.Matrix(zoom, zoom)
    picture = page.get_pixmap(matrix=scale).pil_image()
    pen = ImageDraw.Draw(picture, "RGBA")
    drawn = [pymupdf.Rect(box) * page.rotation_matrix * scale for box in _joined(boxes)]
    for left, top, right, bottom in drawn:
        pen.rectangle((left - 4, top - 2, right + 4, bottom + 2), (*_INK, 45), _INK, width=3)
    if not is_cut_out:
        return picture
    top = max(0, min(each.y0 for each in drawn) - _AROUND)
    bottom = min(picture.height, max(each.y1 for each in drawn) + _AROUND)
    return picture.crop((0, top, picture.width, bottom))


def _joined(boxes: Sequence[Box]) -> list[Box]:
    """Make one box of lines that follow each other in a column."""
    joined = list(boxes[:1])
    for left, top, right, bottom in boxes[1:]:
        last = joined[-1]
        if last[1] <= top <= last[3] + (bottom - top) / 2 and left < last[2] and last[0] < right:
            joined[-1] = (min(left, last[0]), last[1], max(right, last[2]), max(bottom, last[3]))
        else:
            joined.append((left, top, right, bottom))
    return joined
