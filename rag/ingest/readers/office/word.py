"""Word documents, as they read with every tracked change accepted and no struck-through text."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from lxml.etree import Element, QName

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.image_captions import Pictures
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.common.superscripts import mark_superscripts
from rag.ingest.readers.common.tick_boxes import as_drawn, is_symbol_font
from rag.ingest.readers.common.withdrawn import hidden_remarks, struck_remarks
from rag.ingest.readers.office.package import open_package
from rag.ingest.readers.office.word_list_numbers import Numbering, setting

_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "rt"}
_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_ON = ("", "1", "true", "on")
_LONGEST_HEADING = 150
_LONGEST_RAISED = 12


def read(source: SourceFile) -> ReadResult:
    """Read a DOCX file as one document."""
    file, pictures = open_package(source, "Word", docx.Document), Pictures(source)
    body = _Body(file, pictures)
    body.write(body.standing(file.element.body))
    body.write_margins()
    remarks = [
        *struck_remarks(body.struck),
        *hidden_remarks(["some text"] if body.has_hidden else []),
    ]
    return ReadResult([body.writer.document()], pictures.problems, remarks)


class _Body:
    def __init__(self, file: Any, pictures: Pictures) -> None:
        self.writer, self.struck, self.has_hidden = DocumentBuilder(), list[str](), False
        self._struck_in: set[Any] = set()  # such a paragraph keeps its number, even if it is empty
        self._part, self._pictures = file.part, pictures
        self._styles = {style.get(qn("w:styleId")): style for style in file.styles.element}
        self._of_style = cache(self._inherited)
        effects = [qn(f"w:{name}") for name in ("strike", "dstrike", "vanish")]
        self._effects = {
            _name(x) for part in (file, file.styles) for x in part.element.iter(*effects)
        }
        self._numbering = Numbering(next(self._related("numbering"), Element("none")))
        self._notes = {
            (f"{kind}Reference", note.get(qn("w:id"))): note
            for kind in ("footnote", "endnote")
            for part in self._related(f"{kind}s")
            for note in self.standing(part)
        }
        # Where no paragraph has a heading's style, the author made do with bold type.
        self._bold_is_heading = not any(map(self._styled_level, file.element.iter(qn("w:p"))))

    def standing(self, part: Any) -> Any:
        """Return a part, less the runs that are struck through or hidden."""
        last = None
        for run in list(part.iter(qn("w:r"))):
            if self._is_on(run, "vanish"):
                self.has_hidden |= bool(_text(run).strip())
            elif self._is_on(run, "strike") or self._is_on(run, "dstrike"):
                is_next = last is not None and run.getprevious() is last
                self._struck_in.add(next(run.iterancestors(qn("w:p")), run))
                self.struck.append((self.struck.pop() if is_next else "") + _text(last := run))
            else:
                continue
            run.clear()
        return part

    def write(self, parent: Any) -> None:
        for block in _children(parent, "p", "tbl"):
            if _name(block) == "tbl":
                self._table(block)
            elif text := self._labelled(block).strip():
                level = len(text) <= _LONGEST_HEADING and self._level(block, text)
                self.writer.heading(text, level) if level else self.writer.paragraph(text)
            self._attachments(block)

    def write_margins(self) -> None:
        """Headers and footers may hold a date or a version, so each is kept once."""
        parts = (*self._related("header"), *self._related("footer"))
        texts = (_text(each) for part in parts for each in part.iter(qn("w:p")))
        self.writer.close_sections()
        for text in dict.fromkeys(texts):
            if re.search(r"[^\W\d]{2}", re.sub(r"(?i)\b(page|of)\b", "", text)):
                self.writer.paragraph(text)

    def _table(self, table: Any) -> None:
        grid: list[list[str]] = []
        header_rows, rows = 1, list(_children(table, "tr"))
        for row in rows:
            if setting(row, "trPr/del") is not None:
                continue
            cells = [""] * int(setting(row, "trPr/gridBefore") or 0)
            for cell in _children(row, "tc"):
                text = "\n".join(self._labelled(each) for each in _children(cell, "p"))
                if grid and setting(cell, "tcPr/vMerge") in ("", "continue"):
                    text = "".join(grid[-1][len(cells) : len(cells) + 1])
                    header_rows = (
                        len(grid) + 1
                        if (len(grid) == header_rows < 4 and not cells)
                        or len(grid) == header_rows == 1
                        else header_rows
                    )
                more = int(setting(cell, "tcPr/gridSpan") or 1) - 1
                cells += [text, *[text if len(grid) < header_rows < len(rows) else ""] * more]
            grid.append(cells)
        self.writer.table(grid, header_rows)

    def _attachments(self, block: Any) -> None:
        """Write the text boxes, notes and pictures that are anchored in a block."""
        names = ("txbxContent", "footnoteReference", "endnoteReference", "docPr", "blip")
        for element in _children(block, *names):
            name = _name(element)
            if name == "txbxContent":
                self.write(element)
            elif name == "docPr":
                described = element.get("descr") or element.get("title") or ""
                self.writer.paragraph(described.removesuffix("Description automatically generated"))
            elif name == "blip":
                if image := self._part.related_parts.get(element.get(qn("r:embed"))):
                    self.writer.paragraph(self._pictures.describe(image.blob))
            elif (note := self._notes.get((name, element.get(qn("w:id"))))) is not None:
                self.writer.paragraph(f"Note: {' '.join(map(_text, _children(note, 'p')))}")

    def _labelled(self, paragraph: Any) -> str:
        text, list_id = _text(paragraph), self._setting(paragraph, "pPr/numPr/numId")
        if not (list_id and (text.strip() or paragraph in self._struck_in)):
            return text
        depth = int(self._setting(paragraph, "pPr/numPr/ilvl") or 0)
        label = self._numbering.next_label(list_id, depth)
        return f"{label} {text}" if text.strip() else ""

    def _level(self, paragraph: Any, text: str) -> int:
        if not self._bold_is_heading:
            return self._styled_level(paragraph)
        runs = [run for run in _children(paragraph, "r") if _text(run).strip()]
        is_bold = all(setting(run, "rPr/b") in _ON for run in runs)
        return (2 if text.isupper() else 3) if is_bold and text[-1] not in ".,;" else 0

    def _styled_level(self, paragraph: Any) -> int:
        name = (self._of_style(setting(paragraph, "pPr/pStyle"), "name") or "").lower()
        if name == "title":
            return 1
        if numbered := re.fullmatch(r"heading (\d)", name):
            return int(numbered[1]) + 1
        outline = int(self._setting(paragraph, "pPr/outlineLvl") or 9)  # 9 is body text
        return outline + 2 if outline < 9 else 0

    def _is_on(self, run: Any, effect: str) -> bool:
        """Tell whether a run has an effect, by itself, by its style or by its paragraph's."""
        if effect not in self._effects:
            return False
        path, paragraph = f"rPr/{effect}", next(run.iterancestors(qn("w:p")), run)
        styles = setting(run, "rPr/rStyle"), setting(paragraph, "pPr/pStyle")
        values = (setting(run, path), *(self._of_style(each, path) for each in styles))
        return next((each for each in values if each is not None), None) in _ON

    def _setting(self, paragraph: Any, path: str) -> str | None:
        return setting(paragraph, path) or self._of_style(setting(paragraph, "pPr/pStyle"), path)

    def _inherited(self, style_id: str | None, path: str) -> str | None:
        for _ in self._styles:  # bounded, should styles be based on each other
            if style_id is None or (style := self._styles.get(style_id)) is None:
                break
            if (value := setting(style, path)) is not None:
                return value
            style_id = setting(style, "basedOn")
        return None

    def _related(self, kind: str) -> Iterator[Any]:
        for link in self._part.rels.values():
            if link.reltype.endswith(f"/{kind}") and not link.is_external:
                yield parse_xml(link.target_part.blob)


def _name(element: Any) -> str:
    return QName(element).localname if isinstance(element.tag, str) else ""


def _children(parent: Any, *names: str) -> Iterator[Any]:
    """Yield the nearest elements of some kinds, looking through wrappers such as form fields."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) not in _UNSEEN:
            yield from _children(child, *names)


def _text(element: Any) -> str:
    return mark_superscripts(
        map(_piece, _children(element, "t", "txbxContent", "checkBox", "sym", *_SIGNS))
    )


def _piece(element: Any) -> tuple[str, bool]:
    if (name := _name(element)) == "checkBox":  # of an older form; newer ones hold the sign itself
        state = setting(element, "checked")
        return "☒" if (
            setting(element, "default") if state is None else state
        ) in _ON else "☐", False
    if name == "sym" and is_symbol_font(font := element.get(qn("w:font"), "")):
        sign = as_drawn(chr(int(element.get(qn("w:char"), "20"), 16)), font)
        return sign if sign in "☑☒☐" else "", False
    text = _SIGNS.get(name) or (name == "t") * (element.text or "")
    is_short = len(text) <= _LONGEST_RAISED  # which spares most runs the look-up
    return text, is_short and setting(element.getparent(), "rPr/vertAlign") == "superscript"
