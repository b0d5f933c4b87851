"""A PDF page's text as rows of phrases, in any of the three directions in which it may run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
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
_WORD, _NOTE_MARK = re.compile(r"\S+"), re.compile(r"\(\w\)")


@dataclass
class _Phrase:
    """A phrase that may yet grow."""

    first: Line
    text: str
    right: float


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
    characters, are_raised = list[dict[str, Any]](), list[bool]()
    for span in line["spans"]:
        is_raised = span["flags"] & pymupdf.TEXT_FONT_SUPERSCRIPT or span["size"] < 0.75 * size
        characters += span["chars"]
        are_raised += [bool(is_raised)] * len(span["chars"])
    text = _LEADER.sub(lambda dots: " " * len(dots[0]), "".join([c["c"][:1] for c in characters]))
    is_plain = len(text) == len(characters) and not any(are_raised) and text.isprintable()
    for found in _WORD.finditer(text):
        (start, end), word = found.span(), found[0]
        if not is_plain:
            pieces = zip(characters[start:end], are_raised[start:end], strict=True)
            word = clean(mark_superscripts((char["c"], is_raised) for char, is_raised in pieces))
        left = turned(characters[start]["bbox"], direction)[0]
        yield Line(word, left, top, turned(characters[end - 1]["bbox"], direction)[2], bottom, size)


def _phrases(row: list[Line]) -> list[Line]:
    """Join words that are near, and give each figure its currency sign and its closing marks."""
    phrases, sign = list[_Phrase](), ""
    for word, following in zip(row, [*row[1:], None], strict=True):
        last = phrases[-1] if phrases else None
        gap = (word.left - last.right) / word.size if last else 1e3
        is_sign = _SIGN.fullmatch(word.text) and following and read_figure(following.text)
        if is_sign and (gap > _PHRASE_GAP or (last and read_figure(last.text))):
            sign += word.text  # it is often set apart, at the left of its column
        elif last and not sign and gap < 2 and _closes(last.text, word.text):
            last.text += word.text
        elif last and not sign and gap < _PHRASE_GAP and not _are_two(last.text, word.text, gap):
            last.text += f" {word.text}" if gap > 0.1 else word.text
            last.right = word.right
        else:
            phrases.append(_Phrase(word, sign + word.text, word.right))
            sign = ""
    return [
        Line(
            in_logical_order(x.text),
            x.first.left,
            x.first.top,
            x.right,
            x.first.bottom,
            x.first.size,
        )
        for x in phrases
    ]


def _closes(figure: str, mark: str) -> bool:
    return bool(_TRAILER.fullmatch(mark) and read_figure(figure))


def _are_two(figure: str, other: str, gap: float) -> bool:
    is_apart = gap > 0.4 and not _NOTE_MARK.fullmatch(other)
    return is_apart and bool(read_figure(figure) and read_figure(other))
