"""Forms in a PDF, filled in or flattened: each value and tick is put with its label."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

import pymupdf

from rag.ingest.readers.common.tick_boxes import NOT_TICKED, TICKED
from rag.ingest.readers.layout.lines import Aside, Line, rows_of
from rag.ingest.readers.layout.reading_order import is_prose

_BOXES = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
_TICKS = ("✓", "✔", "✗", "✘", "X", "x")
_BOX_SIDES = range(6, 22)  # points
_LONGEST_LABEL = 6  # words, where no field shows what is a value
_NEAR = 2.5  # type sizes, from a box to the label beside it
_CAPTION_GAP = 12.0  # points

Fields = Sequence[pymupdf.Rect]
_Entry = tuple[Any, list[Line]]  # a field's box, and the lines in it
_Joined = tuple[str, list[Line]]  # a text, and the lines that it stands for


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
    plain = [line for line in lines if type(line) is Line and line.upright]
    entries, ticks = (
        [*_entered(lines, fields), *_printed(lines, fields)],
        list(filter(_is_tick, plain)),
    )
    if not (entries or ticks):
        return lines
    values = {*ticks, *(line for _, own in entries for line in own)}
    labels = [line for line in plain if line not in values]
    joined: dict[Line, Line | None] = {}
    for text, (first, *others) in (*_labelled_values(entries, labels), *_options(ticks, labels)):
        so_far = joined.get(first)
        left, top, right, bottom = reduce(or_, map(_box, [so_far or first, *others]))
        whole = f"{so_far.text}, {text.rpartition(': ')[2]}" if so_far else text
        joined = dict.fromkeys(others) | joined
        joined[first] = Aside(whole, left, top, right, bottom, first.size)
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


def _entered(lines: list[Line], fields: Fields) -> list[_Entry]:
    plain = [line for line in lines if type(line) is Line and line.text.strip("._ ")]
    within = ((box, [x for x in plain if _is_in(x, box) and x.left > box.x0 - 3]) for box in fields)
    return sorted(((box, own) for box, own in within if own), key=lambda each: each[0].x0)


def _printed(lines: list[Line], fields: Fields) -> list[_Entry]:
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


def _labelled_values(entries: Sequence[_Entry], labels: Sequence[Line]) -> Iterator[_Joined]:
    """A value's label is to its left, or else on the side where the page has its captions."""
    boxes = [box for box, _ in entries if not _is_named(box, _label_before(box, labels))]
    side = min((-1, 1), key=lambda side: sum(_caption(box, labels, side)[0] for box in boxes))
    for box, own in entries:
        label = _label_before(box, labels)
        if label := label if _is_named(box, label) else _caption(box, labels, side)[1] or label:
            yield f"{_bare(label)}: {' '.join(each.text for each in own)}", [label, *own]


def _label_before(box: Any, labels: Sequence[Line]) -> Line | None:
    level = (x for x in labels if box.y0 - 4 <= x.middle <= box.y1 + 4 and x.left < box.x0)
    return max(level, key=lambda x: x.right, default=None)


def _is_named(box: Any, label: Line | None) -> bool:
    return bool(label and (label.text.endswith(":") or box.x0 - label.right < _NEAR * label.size))


def _caption(box: Any, labels: Sequence[Line], side: int) -> tuple[float, Line | None]:
    """Return the distance to the label just above (-1) or below (1) a box, and that label."""
    gaps = (
        (line.top - box.y1 if side > 0 else box.y0 - line.bottom, line)
        for line in labels
        if abs(line.left - box.x0) < _NEAR * line.size
    )
    near = (each for each in gaps if -each[1].size / 2 < each[0] < _CAPTION_GAP)
    return min(near, key=lambda each: each[0], default=(_CAPTION_GAP, None))


def _options(ticks: Sequence[Line], labels: Sequence[Line]) -> Iterator[_Joined]:
    """Read each row of boxes with its question. Their labels all stand on one side of them."""
    for boxes in rows_of(replace(each, size=max(each.size, 8)) for each in ticks):
        own = sorted((x for x in ticks if any(x.box == y.box for y in boxes)), key=lambda x: x.left)
        row = sorted([*own, *filter(boxes[0].is_beside, labels)], key=lambda x: x.left)
        names = _names_beside(own, row) or _names_above(own, labels)
        if not names:
            continue
        first = min(row.index(each) for each in (*own, *names) if each in row)
        lead = row[first - 1] if first else None
        is_question = lead and (names[0] not in row or lead.text.endswith(("?", ":")))
        states = zip(map(_bare, names), (each.text.strip("()") for each in own), strict=True)
        text = "; ".join(map(": ".join, states))
        used = [*(each for each in names if each in row), *own]
        if lead and is_question:
            yield f"{lead.text.rstrip(':')} – {text}", [lead, *used]
        else:
            yield text, used


def _names_beside(boxes: Sequence[Line], row: Sequence[Line]) -> list[Line]:
    """Return the label after each box or that before each, whichever stand nearer."""
    found = []
    for step in (1, -1):
        places = [row.index(box) + step for box in boxes]
        names = [row[at] for at in places if 0 <= at < len(row) and row[at] not in boxes]
        if len(names) == len(boxes):
            gaps = [
                max(x.left - y.right, y.left - x.right) for x, y in zip(names, boxes, strict=True)
            ]
            is_question = step < 0 and len(boxes) > 1 and names[0].text.endswith(("?", ":"))
            if not is_question and (step < 0 or max(gaps) < _NEAR * names[0].size):
                found.append((sum(gaps), step, names))
    return min(found, key=lambda each: each[:2], default=(0, 0, []))[2]


def _names_above(boxes: Sequence[Line], labels: Sequence[Line]) -> list[Line]:
    """Return the heading over each box, as a grid of questions has them."""
    over = (
        [x for x in labels if x.bottom <= box.top and x.shares_column(box) and not is_prose(x)]
        for box in boxes
    )
    names = [max(own, key=lambda x: x.bottom) for own in over if own]
    is_one_row = len(set(names)) == len(boxes) and all(map(names[0].is_beside, names))
    return names if is_one_row else []


def _bare(label: Line) -> str:
    return label.text.rstrip(":：._ ")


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
