"""A report as one HTML file, a PDF or a Word file."""

from base64 import b64encode
from html import escape
from io import BytesIO
from typing import Any, Literal

import regex

from rag.ingest.readers.base import SourceFile
from rag.ingest.workers.parser_process import run_in_subprocess
from rag.report.content import Citation, Report, Table

ReportFormat = Literal["html", "pdf", "docx"]

_SOURCES = "Sources"
_STYLE = """
body { font: 11pt sans-serif; max-width: 60em; margin: auto; line-height: 1.4 }
table { border-collapse: collapse; font-size: 9pt }
td, th { border: 1px solid #bbb; padding: 3px 6px; text-align: left; vertical-align: top }
blockquote { margin: 0 0 6px 16px; font-size: 9pt; color: #444; white-space: pre-wrap }
blockquote b { color: #000; background-color: #fff3b0 }
img { max-width: 100% }
"""
_MARGIN = 48  # points


def write_report(report: Report, form: ReportFormat) -> bytes:
    """Write a report, with each citation's surrounding text and the cut-out of its page."""
    if form == "docx":
        return _word(report)
    html = _html(report).encode()
    return run_in_subprocess(_pdf, SourceFile("The report", html)) if form == "pdf" else html


def _html(report: Report) -> str:
    title = escape(report.title)
    parts = [f'<!doctype html><meta charset="utf-8"><title>{title}</title>']
    parts.append(f"<style>{_STYLE}</style><body><h1>{title}</h1>")
    for heading, blocks, picture in report.sections:
        parts.append(f"<h2>{escape(heading)}</h2>{_image(picture, 'The graph')}")
        parts += (f"<p>{_linked(x)}</p>" if isinstance(x, str) else _table(x) for x in blocks)
    parts += [f"<h2>{_SOURCES}</h2>"] if report.citations else []
    return "".join([*parts, *map(_citation, report.citations), "</body>"])


def _linked(text: str) -> str:
    return regex.sub(r"\[(\d+)\]", r'<a href="#source-\1">[\1]</a>', escape(text))


def _table(rows: Table) -> str:
    tags = ["th", *["td"] * len(rows)]
    lines = (
        "".join(f"<{tag}>{_linked(text)}</{tag}>" for text in row)
        for tag, row in zip(tags, rows, strict=False)
    )
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def _citation(citation: Citation) -> str:
    number, place, pieces, picture = citation
    text = "".join(f"<b>{escape(x)}</b>" if is_quoted else escape(x) for x, is_quoted in pieces)
    html = (
        f'<h4 id="source-{number}">[{number}] {escape(place)}</h4><blockquote>{text}</blockquote>'
    )
    return html + _image(picture, "That part of the page")


def _image(picture: bytes | None, description: str) -> str:
    address = f"data:image/png;base64,{b64encode(picture or b'').decode()}"
    return f'<p><img alt="{description}" src="{address}"></p>' if picture else ""


def _pdf(html: SourceFile) -> bytes:
    import pymupdf

    page = pymupdf.paper_rect("a4")
    area = pymupdf.Rect(_MARGIN, _MARGIN, page.x1 - _MARGIN, page.y1 - _MARGIN)
    with pymupdf.Story(html.content.decode()).write_with_links(
        lambda *_: (page, area, None)
    ) as document:
        return bytes(document.tobytes(deflate=True, garbage=3))


def _word(report: Report) -> bytes:
    import docx

    document = docx.Document()
    document.add_heading(report.title, 0)
    for heading, blocks, picture in report.sections:
        document.add_heading(heading, 1)
        _add_picture(document, picture)
        for block in blocks:
            if isinstance(block, str):
                document.add_paragraph(block)
                continue
            table = document.add_table(0, max(map(len, block)), "Light Grid Accent 1")
            for row in block:
                for cell, text in zip(table.add_row().cells, row, strict=False):
                    cell.text = text
    if report.citations:
        document.add_heading(_SOURCES, 1)
    for number, place, pieces, picture in report.citations:
        document.add_heading(f"[{number}] {place}", 3)
        paragraph = document.add_paragraph()
        for text, is_quoted in pieces:
            paragraph.add_run(text).bold = is_quoted
        _add_picture(document, picture)
    document.save(out := BytesIO())
    return out.getvalue()


def _add_picture(document: Any, picture: bytes | None) -> None:
    from docx.shared import Inches

    if picture:
        document.add_picture(BytesIO(picture), Inches(6))
