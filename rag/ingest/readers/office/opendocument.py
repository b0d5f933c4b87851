"""OpenDocument text, spreadsheets and slides, by odfdo, as they read with changes accepted."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import odfdo
from lxml import etree

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.common.withdrawn import hidden_remarks, struck_remarks
from rag.ingest.readers.office.package import open_package
from rag.ingest.readers.office.workbook import Worksheet, read_workbook

_UNSEEN = {"tracked-changes", "annotation", "table-of-content", "note-citation", "page-number"}
_ANCHORED = ("note", "frame", "custom-shape")
_SIGNS = {"s": " ", "tab": " ", "line-break": "\n"}
_MOST_REPEATS = 1000  # of a filled row or cell; one that fills the sheet is a slip


def read(source: SourceFile) -> ReadResult:
    """Read a file by what its body holds, whatever it is called."""
    body, styles = open_package(source, "LibreOffice", _load)
    content = _Content(styles)
    if _name(body) == "spreadsheet":
        return read_workbook(source, list(map(content.worksheet, _children(body, "table"))))
    slides, hidden = list(_children(body, "page")), []
    source.check_pages(len(slides))
    for number, slide in enumerate(slides, start=1):
        if content.setting(slide, "visibility") == "hidden":
            hidden.append(f"slide {number}")
        else:
            content.writer.page = number
            content.writer.close_sections()
            content.write(slide)
    if not slides:
        content.write(body)
    remarks = [*hidden_remarks(hidden), *struck_remarks(content.struck)]
    return ReadResult([content.writer.document(pages=len(slides) or None)], remarks=remarks)


def _load(package: Any) -> tuple[Any, list[Any]]:
    """Return the body and the styles as lxml's elements, which are walked many times faster."""
    file = odfdo.Document(package)
    styles, content = (etree.fromstring(part.serialize()) for part in (file.styles, file.content))
    return next(content.iter("{*}body"))[-1], [*styles.iter("{*}style"), *content.iter("{*}style")]


class _Content:
    def __init__(self, styles: list[Any]) -> None:
        self.writer, self.struck = DocumentBuilder(), list[str]()
        self._styles = {_attribute(style, "name"): style for style in styles}
        self._of_style = cache(self._inherited)

    def write(self, parent: Any, bullet: str = "") -> None:
        for block in _children(parent, "h", "p", "list-item", "table"):
            name = _name(block)
            if name == "list-item":
                self.write(block, "- ")
            elif name == "table":
                self.writer.table(list(self.worksheet(block).as_sheet().rows.values()))
            else:
                text, level = self._text(block), self._level(block)
                if level:
                    self.writer.heading(text, level)
                elif text.strip():
                    self.writer.paragraph(bullet + text)
                for anchored in _children(block, *_ANCHORED):
                    self.write(anchored, "Note: " if _name(anchored) == "note" else "")

    def worksheet(self, table: Any) -> Worksheet:
        is_hidden = self.setting(table, "display") == "false"
        sheet, merged = Worksheet(_attribute(table, "name"), is_hidden), []
        before = len(self.struck)
        for numbers, row in _repeated(_children(table, "table-row"), "rows"):
            cells = _children(row, "table-cell", "covered-table-cell")
            for columns, cell in _repeated(cells, "columns"):
                if _name(cell) == "table-cell" and (text := self._cell(cell)):
                    is_struck = self._is_struck(cell)
                    for number, column in product(numbers, columns):
                        sheet.put(number, column, text, is_struck=is_struck)
                    height = int(_attribute(cell, "number-rows-spanned") or 1)
                    merged.append((columns[0], numbers[0], numbers[0] + height - 1))
        for each in merged:
            sheet.merge_down(*each)
        sheet.struck += self.struck[before:]
        return sheet

    def setting(self, element: Any, name: str) -> str:
        return self._of_style(_attribute(element, "style-name"), name)

    def _cell(self, cell: Any) -> str:
        """A date or a plain number goes by its value, since how it is shown varies by country."""
        type_ = _attribute(cell, "value-type")
        if type_ == "date":
            return _attribute(cell, "date-value").removesuffix("T00:00:00").replace("T", " ")
        text = "\n".join(map(self._text, _children(cell, "p", "h")))
        is_padded = text.isdigit() and text.startswith("0")
        return _attribute(cell, "value") if type_ == "float" and not is_padded else text

    def _level(self, block: Any) -> int:
        if _name(block) == "h":
            return int(_attribute(block, "outline-level") or 1) + 1
        frame = next(block.iterancestors("{*}frame"), None)
        if frame is not None and _attribute(frame, "class") == "title":
            return 2
        return int(self.setting(block, "class") == "chapter")  # as the Title style has it

    def _text(self, element: Any, is_struck: bool = False) -> str:
        is_struck = self._is_struck(element, is_struck)
        pieces = [self._unless_struck(element.text, is_struck)]
        for child in element:
            if (name := _name(child)) not in _UNSEEN and name not in _ANCHORED:
                pieces.append(_SIGNS.get(name) or self._text(child, is_struck))
            pieces.append(self._unless_struck(child.tail, is_struck))
        return "".join(pieces)

    def _is_struck(self, element: Any, inherited: bool = False) -> bool:
        line = self.setting(element, "text-line-through-style")
        return line != "none" if line else inherited

    def _unless_struck(self, text: str | None, is_struck: bool) -> str:
        if is_struck and text:
            self.struck.append(text)
        return "" if is_struck else text or ""

    def _inherited(self, style_name: str, setting: str) -> str:
        for _ in self._styles:  # bounded, should styles be based on each other
            if (style := self._styles.get(style_name)) is None:
                break
            if value := next(filter(None, (_attribute(x, setting) for x in style.iter("*"))), ""):
                return value
            style_name = _attribute(style, "parent-style-name")
        return ""


def _repeated(elements: Iterator[Any], unit: str) -> Iterator[tuple[range, Any]]:
    """Yield each row or cell with the numbers of those that it stands for."""
    first = 1
    for element in elements:
        count = int(_attribute(element, f"number-{unit}-repeated") or 1)
        yield range(first, first + min(count, _MOST_REPEATS)), element
        first += count


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _attribute(element: Any, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _children(parent: Any, *names: str) -> Iterator[Any]:
    """Yield the nearest elements of some kinds, looking through wrappers such as sections."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) not in _UNSEEN:
            yield from _children(child, *names)
