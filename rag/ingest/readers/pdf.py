"""PDF, by PyMuPDF. Only pages that look like tables or scans get slow treatment."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pymupdf

from rag.core.documents import Progress
from rag.core.errors import PasswordError, UnreadableFileError
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.image_captions import Pictures
from rag.ingest.readers.common.superscripts import mark_superscripts
from rag.ingest.readers.common.tick_boxes import spell_ticks
from rag.ingest.readers.common.withdrawn import struck_remarks
from rag.ingest.readers.layout.compose import compose
from rag.ingest.readers.layout.forms import Fields, flattened, with_labels
from rag.ingest.readers.layout.lines import Aside, Line, Page, PageTable
from rag.ingest.readers.layout.ocr import LONGEST_SIDE, Ocr
from rag.ingest.readers.layout.right_to_left import in_logical_order, printed_lines
from rag.ingest.readers.layout.strikeouts import cut_struck_text
from rag.ingest.readers.layout.table_extraction import find_tables
from rag.text.encoding import clean

_FLAGS = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP  # ligatures are spelt out
_RAISED = pymupdf.TEXT_FONT_SUPERSCRIPT
_MARGIN = 12  # points by which a sign or a bracket may stand outside its table
_LONGEST_STAMP = 80  # characters that a scanner or a registry may add to a scan
_OUTLINES = 300  # paths on a page with no text, whose letters may have been turned into them
_NO_CHARACTER = re.compile(r"[\ufffd\ue000-\uf8ff]")  # such as the parts of a tall bracket
_SYMBOL_BULLET = re.compile(r"^[\uf06e\uf076\uf0a7\uf0b7\uf0d8\uf0fc]")
_LOOSE_ACCENT = re.compile(r"([¨´])([aeiouAEIOU])")  # as older TeX sets them
_ACCENTS = {"¨": "\u0308", "´": "\u0301"}


class _Printed(NamedTuple):
    """A page with its lines, what else is drawn on it, and the boxes of its form's fields."""

    page: Any
    lines: list[Line]
    paths: list[dict[str, Any]]
    fields: Fields


def read(source: SourceFile) -> ReadResult:
    """Read a PDF as one document."""
    with opened(source) as pdf:
        source.check_pages(len(pdf))
        ocr, pictures = Ocr(source, len(pdf)), Pictures(source)
        flat, fields = flattened(pdf)
        pages, struck = [], list[str]()
        for page in map(upright, flat.pages()):
            lines, paths = list(_lines(page)), page.get_cdrawings()
            if cut := cut_struck_text(page, lines, paths):
                lines, struck = list(_lines(page)), [*struck, *cut]
            printed = _Printed(page, lines, paths, fields.get(page.number, ()))
            pages.append(_page(printed, source, ocr, pictures))
        is_damaged = bool(pdf.is_repaired)
    problems = [*ocr.problems, *pictures.problems]
    if is_damaged:
        problems.append("The file is damaged and was read as far as possible; text may be missing.")
    return ReadResult(
        [compose(pages)], problems, [*ocr.remarks, *struck_remarks(struck)], is_damaged
    )


def opened(source: SourceFile) -> Any:
    """Open a PDF, or say why it does not open."""
    try:
        pdf = pymupdf.open(stream=source.content, filetype="pdf")
    except RuntimeError:
        pdf = None
    if pdf is None or not pdf.is_pdf or not (pdf.needs_pass or pdf.page_count):
        raise UnreadableFileError(
            f"{source.name} is damaged, or is not a PDF. "
            "Open it in a PDF viewer and save a new copy."
        )
    if pdf.needs_pass and not pdf.authenticate(source.password or ""):
        raise PasswordError.of(source.name, source.password)
    return pdf


def upright(page: Any) -> Any:
    """Return a page as it is read, which is what the boxes of its lines refer to."""
    if page.rotation and not any(line.upright for line in _lines(page)):
        page.remove_rotation()
        return page.parent[page.number]
    return page


def _page(printed: _Printed, source: SourceFile, ocr: Ocr, pictures: Pictures) -> Page:
    page, lines, paths, fields = printed
    number = page.number + 1
    if _is_scan(page, lines):
        scale = max(page.rect.width, page.rect.height) / LONGEST_SIDE
        zoom = 1 / scale if ocr.is_on else 0.05
        image = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).pil_image()
        if found := ocr.lines(image, number, scale):
            return Page(number, page.rect.height, found, is_scan=True)
    else:
        step = Progress(f"tables of page {number}", page.number / len(page.parent))
        for table in find_tables(page, lines, paths, partial(source.on_progress, step)):
            lines = _replacing(lines, table)
        lines = with_labels(lines, paths, fields)
    lines = [replace(line, text=_NO_CHARACTER.sub("", line.text).strip()) for line in lines]
    lines = [line for line in lines if line.text or isinstance(line, PageTable)]
    if pictures.model:
        lines += _described(page, pictures)
    return Page(number, page.rect.height, lines)


def _lines(page: Any) -> Iterator[Line]:
    for line in printed_lines(page, _FLAGS, with_characters=False):
        pieces = ((span["text"], span["flags"] & _RAISED) for span in line["spans"])
        text = " ".join(spell_ticks(clean(mark_superscripts(pieces))).split())
        if text.strip("\xad"):
            inked = [span for span in line["spans"] if span["text"].strip()]
            size = max(inked, key=lambda span: len(span["text"]))["size"]
            bold = all(span["flags"] & pymupdf.TEXT_FONT_BOLD for span in inked)
            left, top, right, bottom = (round(edge, 1) for edge in line["bbox"])
            mended = _SYMBOL_BULLET.sub("•", _LOOSE_ACCENT.sub(_accented, in_logical_order(text)))
            is_upright = line["dir"][0] > 0.95
            yield Line(mended, left, top, right, bottom, round(size * 2) / 2, bold, is_upright)


def _accented(loose: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", loose[2] + _ACCENTS[loose[1]])


def _is_scan(page: Any, lines: list[Line]) -> bool:
    """Tell a picture with at most a stamp on it, or letters that stand for no characters."""
    text = "".join(line.text for line in lines)
    if len(text) >= _LONGEST_STAMP:
        return text.count("\ufffd") > len(text) / 2
    pictured = sum(abs(pymupdf.Rect(image["bbox"])) for image in page.get_image_info())
    if not text:
        return bool(pictured) or len(page.get_cdrawings()) > _OUTLINES
    is_cover = page.number == 0 and len(page.parent) > 1 and max(x.size for x in lines) > 16
    return bool(pictured > 0.8 * abs(page.rect)) and not is_cover


def _replacing(lines: list[Line], table: PageTable) -> list[Line]:
    """Put a table in the place of the lines within it."""
    inside = [
        line.upright == table.upright
        and not isinstance(line, PageTable)
        and table.top <= line.middle <= table.bottom
        and table.left - _MARGIN <= (line.left + line.right) / 2 <= table.right + _MARGIN
        for line in lines
    ]
    at = inside.index(True) if any(inside) else len(lines)
    rest = (line for line, is_in in zip(lines[at:], inside[at:], strict=True) if not is_in)
    return [*lines[:at], table, *rest]


def _described(page: Any, pictures: Pictures) -> Iterator[Line]:
    for image in page.get_image_info(xrefs=True):
        content = page.parent.extract_image(image["xref"])["image"] if image["xref"] else b""
        if description := pictures.describe(content):
            left, top, right, bottom = image["bbox"]
            yield Aside(description, left, top, right, bottom, size=0)
