"""A PDF page's text as rows of phrases, in any of the three directions in which it may run."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import pymupdf
import regex

from rag.core.tables import Box
from rag.ingest.readers.common.superscripts import mark_superscripts
from rag.ingest.readers.layout.lines import Line, rows_of
from rag.ingest.readers.layout.right_to_left import in_logical_order, printed_lines
from rag.text.encoding import clean
from rag.text.figures import read_figure

Direction = tuple[int, int]

UPRIGHT: Direction = (1, 0)

_PHRASE_GAP = 0.7  # in type sizes; a space between words is under half of that
_SIGN = regex.compile(r"[A-Z]{0,2}\p{Sc}\(?|\(")
_TRAILER = regex.compile(r"[)%]+|pts?|bps?|[*†]+")
_LEADER = regex.compile(r"(?:\s?[.…_]){3,}")


def printed_rows(page: Any) -> dict[Direction, list[list[Line]]]:
    """Return the rows of phrases that run in each direction, turned so that they read upright."""
    found: dict[Direction, list[Line]] = {}
    flags = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_PRESERVE_WHITESPACE
    for line in printed_lines(page, flags, with_characters=True):
        direction = round(line["dir"][0]), round(line["dir"][1])
        if max(map(abs, line["dir"])) > 0.95 and direction != (-1, 0):
            found.setdefault(direction, []).extend(_words(line, direction))
    return {way: [_phrases(row) for row in rows_of(words)] for way, words in found.items()}


def turned(box: Box, direction: Direction) -> Box:
    """Turn a box of the page so that text in a direction runs to the right."""
    left, top, right, bottom = box
    if direction == UPRIGHT:
        return box
    return (top, -right, bottom, -left) if direction == (0, 1) else (-bottom, left, -top, right)


def turned_back(box: Box, direction: Direction) -> Box:
    """Undo `turned`."""
    return box if direction == UPRIGHT else turned(box, (0, -direction[1]))


def _words(line: dict[str, Any], direction: Direction) -> Iterator[Line]:
    """Yield a line's words, each as high as the line, and without any leader of dots."""
    size = max(line["spans"], key=lambda span: len(span["chars"]))["size"]
    _, top, _, bottom = turned(line["bbox"], direction)
    characters = [
        (char, bool(span["flags"] & pymupdf.TEXT_FONT_SUPERSCRIPT) or span["size"] < 0.75 * size)
        for span in line["spans"]
        for char in span["chars"]
    ]
    text = _LEADER.sub(lambda dots: " " * len(dots[0]), "".join(c["c"][:1] for c, _ in characters))
    for is_space, run in groupby(zip(text, characters, strict=False), lambda x: x[0].isspace()):
        if not is_space:
            own = [character for _, character in run]
            word = clean(mark_superscripts((char["c"], is_raised) for char, is_raised in own))
            left = turned(own[0][0]["bbox"], direction)[0]
            yield Line(word, left, top, turned(own[-1][0]["bbox"], direction)[2], bottom, size)


def _phrases(row: list[Line]) -> list[Line]:
    """Join words that are near, and give each figure its currency sign and its closing marks."""
    phrases, sign = list[Line](), ""
    for word, following in zip(row, [*row[1:], None], strict=True):
        last = phrases[-1] if phrases else None
        gap = (word.left - last.right) / word.size if last else 1e3
        is_after_figure = last is not None and read_figure(last.text) is not None
        is_sign = _SIGN.fullmatch(word.text) and following and read_figure(following.text)
        if is_sign and (gap > _PHRASE_GAP or is_after_figure):
            sign += word.text  # it is often set apart, at the left of its column
        elif last and not sign and is_after_figure and _TRAILER.fullmatch(word.text) and gap < 2:
            phrases[-1] = replace(last, text=last.text + word.text)
        elif last and not sign and gap < _PHRASE_GAP and not _are_two_figures(last, word, gap):
            space = " " if gap > 0.1 else ""
            phrases[-1] = replace(last, text=last.text + space + word.text, right=word.right)
        else:
            phrases.append(replace(word, text=sign + word.text))
            sign = ""
    return [replace(each, text=in_logical_order(each.text)) for each in phrases]


def _are_two_figures(last: Line, word: Line, gap: float) -> bool:
    is_mark = regex.fullmatch(r"\(\w\)", word.text)
    return gap > 0.4 and not is_mark and bool(read_figure(last.text) and read_figure(word.text))
