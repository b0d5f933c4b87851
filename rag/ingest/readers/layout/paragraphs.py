"""Gathering lines into paragraphs and headings, across columns and pages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import merge
from itertools import groupby, pairwise
from statistics import median

from rag.ingest.readers.layout.headers_footers import Placed
from rag.ingest.readers.layout.lines import Line, Page, PageTable, body_type, rows_of
from rag.ingest.readers.layout.reading_order import in_reading_order, is_prose
from rag.ingest.readers.layout.right_to_left import is_right_to_left
from rag.text.words import is_unspaced

_LARGER = 1.15
_SMALLER = 0.88
_NEARBY = 5  # lines before and after, which show where a column ends
_ENDED = re.compile(r"""[.!?:;。！？：；؟]["'”’)\]\d]{0,3}$""")
BULLET = re.compile(r"[•·●▪◦■□√]")
_NUMBERED = re.compile(r"(?:[-–*]|\(?\w{1,3}\)|\d+\.(?:\d+\.?)*)\s")


@dataclass
class Paragraph:
    """Lines that belong together. It `stands_out` if its type is larger or bolder than the body."""

    lines: list[Placed]
    stands_out: bool


def paragraphs_of(pages: Sequence[Page]) -> Iterator[Paragraph]:
    """Yield a document's paragraphs. A table or an aside is one by itself."""
    size, is_bold = body_type(page for page in pages if not page.is_scan)
    texts, notes = [], []
    for page in pages:
        lines = in_reading_order(_as_left_to_right(page))
        footnotes = set() if page.is_scan else _footnotes(lines, size, page.height)
        texts.append(page._replace(lines=[line for line in lines if line not in footnotes]))
        notes.append(page._replace(lines=[line for line in lines if line in footnotes]))
    # Footnotes wait until the paragraph that runs on past them has ended.
    streams = (_gathered(each, size, is_bold) for each in (texts, notes))
    return merge(*streams, key=lambda paragraph: paragraph.lines[0].page)


def _as_left_to_right(page: Page) -> Page:
    """Mirror a page that is read from the right, so that one set of rules lays out both."""
    if not is_right_to_left(" ".join(line.text for line in page.lines)):
        return page
    lines = [replace(x, left=-x.right, right=-x.left, is_mirrored=True) for x in page.lines]
    rows = (rows_of(run) for _, run in groupby(lines, lambda line: round(line.middle / 4)))
    return page._replace(lines=[line for run in rows for row in run for line in row])


def _footnotes(lines: list[Line], body_size: float, height: float) -> set[Line]:
    """Return the small type that has body text above it, and none below."""
    body = [line for line in lines if line.size > body_size * _SMALLER and is_prose(line)]
    body += [line for line in lines if isinstance(line, PageTable)]
    return {
        line
        for line in lines
        if type(line) is Line and line.size <= body_size * _SMALLER and line.top > height / 3
        if (beside := [each for each in body if each.shares_column(line)])
        and all(each.middle < line.top for each in beside)
    }


def _gathered(pages: Sequence[Page], body_size: float, body_bold: bool) -> Iterator[Paragraph]:
    current, was_full = None, False
    for page in pages:
        lines = list(_whole_lines(page.lines))
        pitch = _pitch(lines)
        size = body_type([page])[0] if page.is_scan else body_size
        for at, line in enumerate(lines):
            is_bolder = line.bold and not body_bold and line.size >= size * 0.85
            stands_out = line.size >= size * _LARGER or is_bolder
            placed = Placed(page.number, line)
            if current and _continues(current, placed, stands_out, was_full, pitch):
                current.lines.append(placed)
                current.stands_out &= stands_out
            else:
                yield from [current] if current else []
                current = Paragraph([placed], stands_out)
            was_full = _is_full(lines, at)
    yield from [current] if current else []


def _whole_lines(lines: list[Line]) -> Iterator[Line]:
    """Join the pieces of a line, such as a clause's number and its text."""
    whole: Line | None = None
    for line in lines:
        is_text = type(whole) is type(line) is Line and line.upright
        if whole and is_text and whole.is_beside(line) and line.left > whole.left:
            is_in_contents = line.text.isdecimal() and line.left - whole.right > line.size
            whole = replace(
                max(whole, line, key=lambda each: len(each.text)),
                text=f"{whole.text} {line.text}",
                left=whole.left,
                right=max(whole.right, line.right),
                bold=whole.bold and line.bold and not is_in_contents,
            )
        else:
            yield from [whole] if whole else []
            whole = line
    yield from [whole] if whole else []


def _pitch(lines: list[Line]) -> float:
    """Return the usual step from one line of a paragraph to the next, in type sizes."""
    steps = [
        (after.middle - before.middle) / before.size
        for before, after in pairwise(lines)
        if before.size and is_prose(before) and not _ENDED.search(before.text)
    ]
    return median([step for step in steps if 0.8 < step < 2.6] or [1.2])


def _is_full(lines: list[Line], at: int) -> bool:
    """Tell whether a line ended because the next word had no room on it."""
    line, following = lines[at], lines[at + 1].text if at + 1 < len(lines) else "following"
    nearby = lines[max(0, at - _NEARBY) : at + _NEARBY + 1]
    in_column = (x for x in nearby if type(x) is Line and abs(x.left - line.left) < 5 * line.size)
    edge = max((each.right for each in in_column), default=line.right)
    word = 1 if is_unspaced(following) else len(following.partition(" ")[0])
    letter = (line.right - line.left) / (len(line.text) or 1)
    return is_prose(line) and edge - line.right < (word + 3) * letter * 1.2


def _continues(
    paragraph: Paragraph, placed: Placed, stands_out: bool, was_full: bool, pitch: float
) -> bool:
    (last_page, last), (page, line) = paragraph.lines[-1], placed
    if type(last) is not Line or type(line) is not Line or BULLET.match(line.text):
        return False
    has_ended, runs_on = bool(_ENDED.search(last.text)), line.text[0].islower()
    step = (line.middle - last.middle) / (last.size or 1)
    is_resized = abs(line.size - last.size) > 0.12 * last.size
    if (is_resized and (has_ended or not was_full or stands_out)) or (
        has_ended and _NUMBERED.match(line.text)
    ):
        return False
    if stands_out != paragraph.stands_out and not (was_full and runs_on and not has_ended):
        return False
    if page != last_page or step < 0.5:  # the top of a column or a page
        return not has_ended and not stands_out and (runs_on or was_full)
    if step > max(pitch * 1.3, 1.7 * stands_out) or not line.shares_column(last):
        return False
    if stands_out:
        return not has_ended and not _NUMBERED.match(line.text) and _may_wrap(last, line)
    is_indented = line.left - last.left > 0.6 * line.size
    return (was_full and not (has_ended and is_indented)) or (runs_on and not has_ended)


def _may_wrap(last: Line, line: Line) -> bool:
    """A heading's second line follows a long first one; after a short one it is a new heading."""
    return (
        len(last.text) >= min(len(line.text), 25) * 0.6
        and last.text.isupper() == line.text.isupper()
    )
