"""Text of a PDF that is struck through, by a drawn line or by an annotation."""

from typing import Any

import numpy as np
import pymupdf
import regex

from rag.ingest.readers.layout.lines import Line

_THIN, _SHORTEST = 2.0, 8.0  # points
_WORD_OR_FIGURE = regex.compile(r"[\p{L}\p{N}]{2}")  # so that a fraction's bar strikes nothing


def cut_struck_text(page: Any, lines: list[Line], paths: list[dict[str, Any]]) -> list[str]:
    """Take what is struck through off a page, and return it."""
    boxes = [
        pymupdf.Quad(annotation.vertices[at : at + 4]).rect
        for annotation in page.annots([pymupdf.PDF_ANNOT_STRIKE_OUT])
        for at in range(0, len(annotation.vertices or ()), 4)
    ]
    if _is_any_crossed(lines, paths):  # collecting styles takes ten times as long as reading
        blocks = page.get_text("dict", flags=pymupdf.TEXT_COLLECT_STYLES)["blocks"]
        spans = (span for block in blocks for line in block["lines"] for span in line["spans"])
        boxes += [
            pymupdf.Rect(span["bbox"])
            for span in spans
            if span["char_flags"] & pymupdf.mupdf.FZ_STEXT_STRIKEOUT
            and _WORD_OR_FIGURE.search(span["text"])
        ]
    # Any character that a box touches goes, so each is narrowed to its middle.
    bands = [box + (1, 0.45 * box.height, -1, -0.45 * box.height) for box in boxes]  # noqa: RUF005
    struck = [page.get_textbox(band).strip() for band in bands]
    for band in bands:
        page.add_redact_annot(band, fill=False, cross_out=False)
    if bands:
        page.apply_redactions(pymupdf.PDF_REDACT_IMAGE_NONE, pymupdf.PDF_REDACT_LINE_ART_NONE)
    return list(dict.fromkeys(struck))


def _is_any_crossed(lines: list[Line], paths: list[dict[str, Any]]) -> bool:
    boxes = (path["rect"] for path in paths)
    rules = np.array([x for x in boxes if x[3] - x[1] < _THIN and x[2] - x[0] > _SHORTEST])
    text = np.array([line.box for line in lines if line.upright])
    if not (len(rules) and len(text)):
        return False
    left, top, right, bottom = text.T[:, :, None]
    is_through = np.abs(rules[:, 1] - (top + bottom) / 2) < 0.2 * (bottom - top)
    return bool((is_through & (rules[:, 0] > left - _THIN) & (rules[:, 2] < right + _THIN)).any())
