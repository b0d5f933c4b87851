"""Runs PyMuPDF, which does not support threads, in a process of its own.

Standard input is a line of JSON with the password, then the file. Standard output is JSON: either
`error`, or `pages`, each with its `blocks` of lines and the share of it that is `pictured`.
"""

import json
import os
import sys
from typing import Any


def extract(content: bytes, password: str | None) -> dict[str, Any]:
    """Return a PDF's lines with their type sizes, in the order of its content streams."""
    import pymupdf

    try:
        pdf = pymupdf.open(stream=content, filetype="pdf")
    except RuntimeError:
        return {"error": "damaged"}
    if not pdf.is_pdf or not (pdf.needs_pass or pdf.page_count):
        return {"error": "damaged"}
    if pdf.needs_pass and not pdf.authenticate(password or ""):
        return {"error": "wrong password" if password else "password"}
    flags = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP
    pages = []
    for page in pdf.pages():
        blocks = page.get_text("dict", flags=flags)["blocks"]
        lines = ([_line(line, pymupdf.TEXT_FONT_BOLD) for line in b["lines"]] for b in blocks)
        kept = ([line for line in block if line[0]] for block in lines)
        boxes = [pymupdf.Rect(image["bbox"]) for image in page.get_image_info()]
        pictured = sum(map(abs, boxes)) / (abs(page.rect) or 1)
        pages.append({"blocks": [block for block in kept if block], "pictured": pictured})
    return {"pages": pages, "repaired": pdf.is_repaired}


def _line(line: dict[str, Any], bold_flag: int) -> tuple[str, float, bool]:
    text = " ".join("".join(span["text"] for span in line["spans"]).split())
    inked = [span for span in line["spans"] if span["text"].strip()]
    size = max(inked, key=lambda span: len(span["text"]))["size"] if inked else 0
    return text, round(size * 2) / 2, all(span["flags"] & bold_flag for span in inked)


if __name__ == "__main__":
    reply = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever MuPDF prints must not mix with the reply
    secret = json.loads(sys.stdin.buffer.readline())
    with reply:
        json.dump(extract(sys.stdin.buffer.read(), secret), reply)
