"""Forms in a PDF, filled in or flattened: each value and tick is put with its label."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pymupdf

from rag.ingest.readers.common.tick_boxes import NOT_TICKED, TICKED
from rag.ingest.readers.layout.lines import Aside, Line

_BOXES = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
_TICKS = ("✓", "✔", "✗", "✘", "X", "x")
_BOX_SIDES = range(6, 22)  # points
_LONGEST_LABEL = 6  # words, where no field shows what is a value
_NEAR = 2.5  # type sizes, from a box to its label or from a label down to its value

Fields = Sequence[pymupdf.Rect]


def flattened(pdf: Any) -> tuple[Any, dict[int, Fields]]:
    """Return a PDF with what was entered in it as text of its pages, and each page's fields."""
    if not pdf.is_form_pdf:
        return pdf, {}
    fields = {page.number: _spell_boxes(page) for page in pdf.pages()}
    pdf.bake(annots=False)
    return pymupdf.open(stream=pdf.tobytes()), fields  # a loaded page would keep its fields too


def with_labels(lines: list[Line], paths: list[dict[str, Any]], fields: Fields) -> list[Line]:
    """Return a page's lines, with "label: value" in the place of each label that has a value."""
    lines = _with_drawn_boxes(lines, paths)
    entries = [*_entered(lines, fields), *_printed(lines, fields)]
    entries += [(_box(x), [x]) for x in lines if type(x) is Line and _is_tick(x)]
    values = {line for _, own in entries for line in own}
    labels = [x for x in lines if type(x) is Line and x.upright and x not in values]
    joined: dict[Line, Line | None] = {}
    for box, own in entries:
        if label := _label_of(box, labels, is_tick=_is_tick(own[0])):
            value = " ".join(each.text for each in own)
            value = value.strip("()") if _is_tick(own[0]) else value
            so_far = joined.get(label)
            text = f"{so_far.text}, " if so_far else f"{label.text.rstrip(':：._ ')}: "
            left, top, right, bottom = _box(so_far or label) | box
            joined |= dict.fromkeys(own)
            joined[label] = Aside(text + value, left, top, right, bottom, label.size)
    return list(filter(None, (joined.get(line, line) for line in lines)))


def _spell_boxes(page: Any) -> Fields:
    """Write each box's state in it, so that a table's cell has it too. Return the other fields."""
    fields, widget = [], page.first_widget
    while widget:
        box = widget.rect
        if widget.field_type not in _BOXES:
            fields.append(box)
            widget = widget.next
            continue
        type_, state = page.parent.xref_get_key(widget.xref, "AS")
        is_on = state != "/Off" if type_ == "name" else widget.field_value == widget.on_state()
        widget, size = page.delete_widget(widget), max(1, box.width / 5)
        place = box.x0, (box.y0 + box.y1 + size) / 2
        page.insert_text(place, TICKED if is_on else NOT_TICKED, fontsize=size)
    return fields


def _with_drawn_boxes(lines: list[Line], paths: list[dict[str, Any]]) -> list[Line]:
    """Read a mark in a small square as ticked, and then the empty squares like it as not."""
    if not (marks := [line for line in lines if line.text in _TICKS]):
        return lines
    drawn = (pymupdf.Rect(each["rect"]).round() for each in paths)
    squares = {tuple(x): x for x in drawn if x.width in _BOX_SIDES and abs(x.width - x.height) < 3}
    ticked = {x: box for x in marks for box in squares.values() if _is_in(x, box)}
    empty = [
        Line(NOT_TICKED, box.x0, box.y0, box.x1, box.y1, size=1)
        for box in squares.values()
        if any(abs(box.width - other.width) < 2 for other in ticked.values())
        and not any(_is_in(line, box) for line in lines)
    ]
    distinct = [x for at, x in enumerate(empty) if not any(_is_in(x, _box(y)) for y in empty[:at])]
    return [replace(x, text=TICKED) if x in ticked else x for x in lines] + distinct


def _entered(lines: list[Line], fields: Fields) -> list[tuple[Any, list[Line]]]:
    plain = [line for line in lines if type(line) is Line and line.text.strip("._ ")]
    within = ((box, [x for x in plain if _is_in(x, box) and x.left > box.x0 - 3]) for box in fields)
    return sorted(((box, own) for box, own in within if own), key=lambda each: each[0].x0)


def _printed(lines: list[Line], fields: Fields) -> list[tuple[Any, list[Line]]]:
    """Find a flattened form's values: drawn after all its labels, and not part of running text."""
    is_label = [
        x.text.endswith((":", "：")) and len(x.text.split()) <= _LONGEST_LABEL for x in lines
    ]
    if fields or sum(is_label) < 2:
        return []
    labels = [line for line, it_is in zip(lines, is_label, strict=True) if it_is]
    later = [x for x in lines[lines.index(labels[-1]) + 1 :] if type(x) is Line and not _is_tick(x)]
    beside = ([x for x in later if x.is_beside(label) and x.left > label.left] for label in labels)
    nearest = dict.fromkeys(min(own, key=lambda x: x.left) for own in beside if own)
    values = [
        value
        for value in nearest
        if not any(
            x not in nearest and x.shares_column(value) and _gap(x, value) < value.size / 2
            for x in later
        )
    ]
    return [(_box(value), [value]) for value in values] if len(values) > 1 else []


def _label_of(box: Any, labels: Sequence[Line], *, is_tick: bool) -> Line | None:
    """A box's label is the nearest beside it; a value's is to its left, or else just above it."""
    level = [x for x in labels if box.y0 - 4 <= x.middle <= box.y1 + 4]
    before = max((x for x in level if x.left < box.x0), key=lambda x: x.right, default=None)
    after = min((x for x in level if x.left >= box.x0), key=lambda x: x.left, default=None)
    if is_tick:
        is_after = after and after.left - box.x1 < _NEAR * after.size
        is_before_nearer = before and after and box.x0 - before.right < (after.left - box.x1) / 2
        return after if is_after and not is_before_nearer else before
    over = (x for x in labels if x.middle < box.y0 + 4 and abs(x.left - box.x0) < _NEAR * x.size)
    above = max(over, key=lambda x: x.bottom, default=None)
    is_above = above and box.y0 - above.bottom < above.size
    is_named = before and (before.text.endswith(":") or box.x0 - before.right < _NEAR * before.size)
    return above if is_above and not is_named else before


def _is_tick(line: Line) -> bool:
    return line.text.strip("()") in (TICKED, NOT_TICKED)


def _gap(one: Line, other: Line) -> float:
    return max(one.top, other.top) - min(one.bottom, other.bottom)


def _box(line: Line) -> Any:
    return pymupdf.Rect(line.box)


def _is_in(line: Line, box: Any) -> bool:
    return bool(
        box.x0 <= (line.left + line.right) / 2 <= box.x1 and box.y0 <= line.middle <= box.y1
    )
