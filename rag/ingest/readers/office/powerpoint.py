"""PowerPoint: a slide is a page, under its title and with its speaker's notes."""

from collections.abc import Iterable, Iterator
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.image_captions import Pictures, opened
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.common.withdrawn import hidden_remarks, struck_remarks
from rag.ingest.readers.layout.ocr import Ocr
from rag.ingest.readers.office.package import open_package

_STRUCK = ".//a:r[a:rPr/@strike != 'noStrike']"
_HEADERS_FOOTERS = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)


def read(source: SourceFile) -> ReadResult:
    """Read a PPTX file as one document."""
    slides = open_package(source, "PowerPoint", pptx.Presentation).slides
    source.check_pages(len(slides))
    writer, pictures, ocr = DocumentBuilder(), Pictures(source), Ocr(source, len(slides))
    hidden, struck = list[str](), list[str]()
    for number, slide in enumerate(slides, start=1):
        if slide.element.get("show") in ("0", "false"):
            hidden.append(f"slide {number}")
            continue
        struck += _cut_struck(slide)
        writer.page, title = number, slide.shapes.title
        writer.close_sections()
        before, images = writer.blocks, _related(slide, "image")
        if title is not None and title.has_text_frame:
            writer.heading(title.text_frame.text, 2)
        for shape in _in_order(each for each in slide.shapes if each != title):
            _write_shape(writer, shape)
        for diagram in _related(slide, "diagramData"):
            writer.paragraph("\n".join(map(_text, parse_xml(diagram).iter(qn("a:p")))))
        if writer.blocks == before:
            for image in filter(None, map(opened, images)):
                writer.paragraph("\n".join(line.text for line in ocr.lines(image, number)))
        for content in images:
            writer.paragraph(pictures.describe(content))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            writer.paragraph(f"Speaker's notes: {notes.text}")
    problems = [*ocr.problems, *pictures.problems]
    remarks = [*ocr.remarks, *hidden_remarks(hidden), *struck_remarks(struck)]
    return ReadResult([writer.document(pages=len(slides))], problems, remarks)


def _cut_struck(slide: Any) -> Iterator[str]:
    for run in slide.element.xpath(_STRUCK):
        run.getparent().remove(run)
        yield _text(run)


def _in_order(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda each: (each.top or 0, each.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _in_order(shape.shapes)
        elif not (shape.is_placeholder and shape.placeholder_format.type in _HEADERS_FOOTERS):
            yield shape


def _write_shape(writer: DocumentBuilder, shape: Any) -> None:
    if shape.has_text_frame:
        writer.paragraph(shape.text_frame.text)
    elif getattr(shape, "has_table", False):
        _write_table(writer, [list(row.cells) for row in shape.table.rows])
    elif getattr(shape, "has_chart", False):
        _write_chart(writer, shape.chart)
    else:
        described = next(shape.element.iter(qn("p:cNvPr"))).get("descr", "")
        writer.paragraph(described if " " in described.strip() else "")  # else it is a file name


def _write_table(writer: DocumentBuilder, rows: list[list[Any]]) -> None:
    grid, header_rows = [[cell.text for cell in row] for row in rows], 1
    for at, row in enumerate(rows):
        for column, cell in enumerate(row):
            if cell.is_merge_origin:
                width = cell.span_width if at == 0 and len(rows) > 1 else 1
                header_rows += at == 0 and 1 < width < len(row) and header_rows == 1
                for below in grid[at : at + cell.span_height]:
                    below[column : column + width] = [cell.text] * width
    writer.table(grid, header_rows)


def _write_chart(writer: DocumentBuilder, chart: Any) -> None:
    if chart.has_title and chart.chart_title.has_text_frame:
        writer.paragraph(chart.chart_title.text_frame.text)
    try:
        plots = list(chart.plots)
    except ValueError:  # a kind of chart that the library does not know
        return
    for plot in plots:
        rows = (
            [series.name, *("" if value is None else f"{value:.15g}" for value in series.values)]
            for series in plot.series
        )
        writer.table([["", *map(str, plot.categories)], *rows])


def _related(slide: Any, kind: str) -> list[bytes]:
    links = (link for link in slide.part.rels.values() if not link.is_external)
    return [link.target_part.blob for link in links if link.reltype.endswith(f"/{kind}")]


def _text(paragraph: Any) -> str:
    return "".join(run.text or "" for run in paragraph.iter(qn("a:t")))
