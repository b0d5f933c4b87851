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
from rag.ingest.readers.office.word_list_numbers import spelt
from rag.ingest.readers.office.workbook import Worksheet, read_workbook

_UNSEEN = {"tracked-changes", "annotation", "table-of-content", "note-citation", "page-number"}
_ANCHORED = ("note", "frame", "custom-shape")
_SIGNS = {"s": " ", "tab": " ", "line-break": "\n"}
_NUMBER_STYLES = {
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "": "none",
}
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
    hidden += ["some text"] if content.has_hidden else []
    remarks = [*hidden_remarks(hidden), *struck_remarks(content.struck)]
    return ReadResult([content.writer.document(pages=len(slides) or None)], remarks=remarks)


def _load(package: Any) -> tuple[Any, list[Any]]:
    """Return the body and the styles as lxml's elements, which are walked many times faster."""
    file = odfdo.Document(package)
    styles, content = (etree.fromstring(part.serialize()) for part in (file.styles, file.content))
    named = (x for part in (styles, content) for x in part.iter("{*}style", "{*}list-style"))
    return next(content.iter("{*}body"))[-1], list(named)


class _Content:
    def __init__(self, styles: list[Any]) -> None:
        self.writer, self.struck = DocumentBuilder(), list[str]()
        self._styles = {_attribute(style, "name"): style for style in styles}
        self._counts: dict[str, dict[int, int]] = {}  # by list style and depth
        self.has_hidden = False
        self._of_style = cache(self._inherited)

    def write(self, parent: Any, bullet: str = "") -> None:
        for block in _children(parent, "h", "p", "list", "table"):
            name = _name(block)
            if name == "list":
                self._list(block)
            elif name == "table":
                self.writer.table(list(self.worksheet(block).as_sheet().rows.values()))
            else:
                text, level = self._text(block), self._level(block)
                if level:
                    self.writer.heading(bullet.lstrip("- ") + text, level)
                elif text.strip():
                    self.writer.paragraph(bullet + text)
                bullet = ""
                for anchored in _children(block, *_ANCHORED):
                    self.write(anchored, "Note: " if _name(anchored) == "note" else "")

    def _list(self, listed: Any) -> None:
        """Number a list's items. One inside another has that one's style, a level down."""
        above = list(listed.iterancestors("{*}list"))
        name, depth = _attribute(above[-1] if above else listed, "style-name"), len(above)
        counts = self._counts.setdefault(name, {})
        goes_on = any(_attribute(listed, f"continue-{x}") for x in ("numbering", "list"))
        if not (above or goes_on):
            counts.clear()
        levels = list(self._styles.get(name, ()))
        for item in _children(listed, "list-item", "list-header"):
            is_labelled = _name(item) == "list-item" and len(item) and _name(item[0]) != "list"
            self.write(item, _next_label(levels, counts, depth, item) if is_labelled else "")

    def worksheet(self, table: Any) -> Worksheet:
        is_hidden = self.setting(table, "display") == "false"
        sheet, merged = Worksheet(_attribute(table, "name"), is_hidden), []
        before = len(self.struck)
        for numbers, row in _repeated(_children(table, "table-row"), "rows"):
            cells = _children(row, "table-cell", "covered-table-cell")
            for columns, cell in _repeated(cells, "columns"):
                if _name(cell) == "table-cell" and (text := self._cell(cell)):
                    is_struck = self._is_struck(cell) and cell.find(".//{*}span") is None
                    for number, column in product(numbers, columns):
                        sheet.put(number, column, text, is_struck=is_struck)
                    height = int(_attribute(cell, "number-rows-spanned") or 1)
                    merged.append((columns[0], numbers[0], numbers[0] + height - 1))
        sheet.hide(rows=_collapsed(table, "row"), columns=_collapsed(table, "column"))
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
        is_struck = self._is_struck(cell) and cell.find(".//{*}span") is not None
        text = "\n".join(self._text(each, is_struck) for each in _children(cell, "p", "h"))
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
        if self.setting(element, "display") == "none":
            self.has_hidden = True
            return ""
        if _attribute(element, "type").endswith("FORMCHECKBOX"):
            return "☒" if any(_attribute(x, "value") == "true" for x in element) else "☐"
        is_struck = self._is_struck(element, is_struck)
        pieces = [self._unless_struck(element.text, is_struck)]
        for child in element:
            if (name := _name(child)) not in _UNSEEN and name not in _ANCHORED:
                pieces.append(_SIGNS.get(name) or self._text(child, is_struck))
            pieces.append(self._unless_struck(child.tail, is_struck))
        return "".join(pieces)

    def _is_struck(self, element: Any, inherited: bool = False) -> bool:
        line = self.setting(element, "text-line-through-style")
        line = line or self.setting(element, "text-line-through-type")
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


def _next_label(levels: list[Any], counts: dict[int, int], depth: int, item: Any) -> str:
    """Count one more item of a list, and return its label."""
    if depth >= len(levels) or _name(levels[depth]) != "list-level-style-number":
        return "- "
    level = levels[depth]
    usual = counts.get(depth, int(_attribute(level, "start-value") or 1) - 1) + 1
    counts[depth] = int(_attribute(item, "start-value") or usual)
    for deeper in [each for each in counts if each > depth]:
        del counts[deeper]
    shown = range(max(0, depth + 1 - int(_attribute(level, "display-levels") or 1)), depth + 1)
    styles = ((at, _NUMBER_STYLES.get(_attribute(levels[at], "num-format"), "")) for at in shown)
    number = ".".join(spelt(counts.get(at, 1), style) for at, style in styles)
    return f"{_attribute(level, 'num-prefix')}{number}{_attribute(level, 'num-suffix')} "


def _repeated(elements: Iterator[Any], unit: str) -> Iterator[tuple[range, Any]]:
    """Yield each row or cell with the numbers of those that it stands for."""
    first = 1
    for element in elements:
        count = int(_attribute(element, f"number-{unit}-repeated") or 1)
        yield range(first, first + min(count, _MOST_REPEATS)), element
        first += count


def _collapsed(table: Any, unit: str) -> Iterator[int]:
    """Yield the rows or columns that were hidden by hand, and not by a filter or an outline."""
    for numbers, each in _repeated(_children(table, f"table-{unit}"), f"{unit}s"):
        if _attribute(each, "visibility") == "collapse" and each.getparent() is table:
            yield from numbers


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
