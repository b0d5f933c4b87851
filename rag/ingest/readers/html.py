"""Web pages, less their navigation. Nothing that a page refers to is fetched."""

import base64
import re
from contextlib import suppress

from lxml import etree
from lxml.html import HtmlElement

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.boilerplate import cut_non_text, main_content
from rag.ingest.readers.common.html_tree import parse_html
from rag.ingest.readers.common.image_captions import Pictures
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.common.superscripts import mark_superscripts
from rag.ingest.readers.common.withdrawn import struck_remarks
from rag.text.encoding import clean, decode

_BLOCK_TAGS = """
    address article aside blockquote body caption center dd details div dl dt fieldset figcaption
    figure footer form header hr li main ol p section summary table tbody td tfoot th thead tr ul
"""
_BLOCKS = frozenset(_BLOCK_TAGS.split())
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_STYLING = ("font", "span", "b", "i", "u")
_STRUCK = ".//del | .//s | .//strike | .//*[contains(@style, 'line-through')]"
_CLASS = re.compile(r"\w*+\.([\w-]+)")
_TYPED_IN = ("text", "number", "date", "email", "tel")
_WIDEST_SPAN = 100


def read(source: SourceFile) -> ReadResult:
    """Read an HTML file as one document."""
    text, remarks = decode(source.content, source.name, source.encoding)
    pages = PageWriter(source, DocumentBuilder())
    document = pages.writer.document(title=pages.write(text, has_navigation=True))
    return ReadResult([document], pages.problems, [*remarks, *pages.remarks])


class PageWriter:
    """Gathers inline text, and writes it out as a paragraph wherever a block starts or ends."""

    def __init__(self, source: SourceFile, writer: DocumentBuilder) -> None:
        self.writer, self._pictures = writer, Pictures(source)
        self._pending: list[str] = []
        self._struck: list[str] = []
        self._bullet = ""

    @property
    def problems(self) -> list[str]:
        """What could not be read of the pages so far."""
        return self._pictures.problems

    @property
    def remarks(self) -> list[str]:
        """What was left out of them."""
        return struck_remarks(self._struck)

    def write(self, markup: str, *, has_navigation: bool = False) -> str:
        """Write out a page, less any navigation if it may have some, and return its title."""
        page = parse_html(markup)
        stated, struck = page.findtext(".//title") or "", _struck_in(page)
        _spell_controls(page)
        cut_non_text(page)
        root = main_content(page) if has_navigation else page
        for element in (each for each in struck if root in each.iterancestors()):
            self._struck.append(_flat(element))
            element.drop_tree()
        etree.strip_tags(root, *_STYLING)
        _mark_powers(root)
        tops = list(root.iter("h1"))
        title = _flat(tops[0]) if len(tops) == 1 else stated
        self._visit(root)
        self._flush()
        return title

    def _visit(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag in _BLOCKS or tag in (*_HEADINGS, "pre"):
            self._flush()
        if tag in _HEADINGS:
            self.writer.heading(_flat(element), _HEADINGS.index(tag) + 1)
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.tail = f"\n{line_break.tail or ''}"
            self.writer.block(clean(element.text_content()).strip(), kind="code")
        elif tag == "table" and _holds_data(element):
            self._table(element)
        elif tag == "img":
            self._picture(element)
        else:
            self._contents(element)

    def _flush(self) -> None:
        if text := "".join(self._pending).strip():
            self.writer.paragraph(self._bullet + text)
            self._bullet = ""
        self._pending.clear()

    def _contents(self, element: HtmlElement) -> None:
        if element.tag == "li":
            self._bullet = _bullet(element)
        self._pending.append("\n" if element.tag == "br" else _spaced(element.text))
        for child in element:
            self._visit(child)
            self._pending.append(_spaced(child.tail))
        if element.tag in _BLOCKS:
            self._flush()
        if element.tag == "li":
            self._bullet = ""

    def _picture(self, image: HtmlElement) -> None:
        if " " in (alternative := image.get("alt", "").strip()):
            self._pending.append(f" {_spaced(alternative)} ")
        _, is_embedded, data = image.get("src", "").partition(";base64,")
        if is_embedded and self._pictures.model:
            with suppress(ValueError):
                self._pending.append(f"\n{self._pictures.describe(base64.b64decode(data))}\n")

    def _table(self, table: HtmlElement) -> None:
        for caption in table.iter("caption"):
            self.writer.paragraph(_flat(caption))
        rows = list(table.iter("tr"))
        heads = next((at for at, row in enumerate(rows) if row.find("td") is not None), 1)
        heads = min(heads, len(rows) - 1)
        grid: list[dict[int, str]] = [{} for _ in rows]
        for at, row in enumerate(rows):
            column = 0
            for cell in row.iter("td", "th"):
                while column in grid[at]:
                    column += 1
                text = _flat(cell).strip() or " ".join(i.get("alt", "") for i in cell.iter("img"))
                for cells in grid[at : at + _span(cell, "rowspan")]:
                    for more in range(_span(cell, "colspan")):
                        cells[column + more] = text if not more or at < heads else ""
        width = max((column + 1 for cells in grid for column in cells), default=0)
        self.writer.table([[cells.get(at, "") for at in range(width)] for cells in grid], heads)


def _struck_in(page: HtmlElement) -> list[HtmlElement]:
    """Find what is struck through by its tag, its style, or a class in the page's own styles."""
    rules = (rule.partition("{") for x in page.iter("style") for rule in (x.text or "").split("}"))
    selectors = (
        x for names, _, style in rules if "line-through" in style for x in names.split(",")
    )
    classes = {found[1] for each in selectors if (found := _CLASS.fullmatch(each.strip()))}
    return [*page.xpath(_STRUCK), *(each for name in classes for each in page.find_class(name))]


def _spell_controls(page: HtmlElement) -> None:
    """Write what a form's controls hold as text after them."""
    for control in page.iter("input", "select"):
        type_ = control.get("type", "text").lower()
        if type_ in ("checkbox", "radio"):
            text = "☒" if "checked" in control.attrib else "☐"
        elif control.tag == "select":
            text = " ".join(map(_flat, control.xpath(".//option[@selected]")))
        else:
            text = control.get("value", "") if type_ in _TYPED_IN else ""
        if text and not control.xpath("@hidden or @aria-hidden or @role or @aria-haspopup"):
            control.tail = f" {text} {control.tail or ''}"


def _mark_powers(root: HtmlElement) -> None:
    """Keep what is raised from running into its neighbours."""
    for raised in root.iter("sup"):
        previous, parent = raised.getprevious(), raised.getparent()
        if previous is not None:
            before = previous.tail or previous.text_content()
        else:
            before = "" if parent is None else parent.text or ""
        pieces = [(before, False), (raised.text or "", True)]
        raised.text = mark_superscripts(pieces)[len(before) :]


def _holds_data(table: HtmlElement) -> bool:
    """Older pages lay themselves out in tables, with headings and other tables in them."""
    inner = next(table.iterdescendants("table", *_HEADINGS), None)
    return inner is None and table.get("role") != "presentation" and table.find(".//tr") is not None


def _bullet(item: HtmlElement) -> str:
    parent = item.getparent()
    if parent is None or parent.tag != "ol":
        return "- "
    start = parent.get("start", "")
    before = int(item.xpath("count(preceding-sibling::li)"))
    return f"{(int(start) if start.isdecimal() else 1) + before}. "


def _span(cell: HtmlElement, attribute: str) -> int:
    value = cell.get(attribute, "").strip()
    return max(1, min(int(value), _WIDEST_SPAN)) if value.isdecimal() else 1


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")


def _flat(element: HtmlElement) -> str:
    pieces = [element.text or ""]
    for child in element:
        gap = " " if child.tag in _BLOCKS or child.tag == "br" else ""
        pieces += [gap, _flat(child), gap, child.tail or ""]
    return _spaced("".join(pieces))
