"""Arabic and Hebrew in a PDF, which stores where each letter stands but not the reading order."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import regex

from rag.ingest.readers.common.tick_boxes import as_drawn, is_symbol_font

_LETTER = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
_SHAPED = regex.compile(r"[\ufb1d-\ufdff\ufe70-\ufefc]+")
_MARKS = regex.compile(r"[\u200e\u200f\u202a-\u202e]")
# Numbers and Latin words run left to right within such a line.
# In Arabic, a hyphen parts two numbers.
_NUMBER = r"[$€£₪#]?\d++(?:(?:[.,:/٫٬]|-(?!.{0,200}\p{Arabic}))\d++){0,6}[%٪]?"
_WORD = r"\p{Bidi_Class=L}[\p{Bidi_Class=L}\d]*"
_INSET = regex.compile(
    rf"(?:{_NUMBER})?{_WORD}(?:[ .,:/@&'_-]{{1,3}}(?:{_WORD}|{_NUMBER}))*|{_NUMBER}"
)
_RUN = regex.compile(rf"{_LETTER.pattern}(?:[^\p{{Bidi_Class=L}}]*{_LETTER.pattern})?")
_INSIDE_OUT = regex.compile(r"^[^(\[]*[)\]].*[(\[][^)\]]*$")
_MIRRORED = str.maketrans("()[]", ")(][")
_SPACE, _SAME_ROW, _GUTTER = 0.15, 0.4, 1.2  # in type sizes


def has_right_to_left(text: str) -> bool:
    """Tell whether a text has a letter of such a script."""
    return not text.isascii() and bool(_LETTER.search(text))


def is_right_to_left(text: str) -> bool:
    """Tell whether a text is read from its right end."""
    if not has_right_to_left(text):
        return False
    words = text.split()
    own = sum(map(has_right_to_left, words))
    return own >= sum(bool(_LEFT_TO_RIGHT.search(word)) for word in words)


def printed_lines(page: Any, flags: int, *, with_characters: bool) -> list[dict[str, Any]]:
    """Return PyMuPDF's lines of a page. Where it has such a script, they run from left to right.

    Pass what is read off them through `in_logical_order`.
    """
    printed = page.get_textpage(flags=flags)
    is_bidirectional = has_right_to_left(printed.extractText())
    found = (
        printed.extractRAWDICT() if with_characters or is_bidirectional else printed.extractDICT()
    )
    lines = [line for block in found["blocks"] for line in block["lines"]]
    for span in (span for line in lines for span in line["spans"] if is_symbol_font(span["font"])):
        span["text"] = as_drawn(span.get("text", ""), span["font"])
        for each in span.get("chars", ()):
            each["c"] = as_drawn(each["c"], span["font"])
    if not is_bidirectional:
        return lines
    for span in (span for line in lines for span in line["spans"]):
        span["text"] = "".join(each["c"] for each in span["chars"])
    upright = [line for line in lines if line["dir"][0] > 0.95]
    return [*_regrouped(upright), *(line for line in lines if line["dir"][0] <= 0.95)]


def in_logical_order(seen: str) -> str:
    """Return the text of a line as it is read, given its characters from left to right."""
    if not has_right_to_left(seen):
        return seen
    seen = _MARKS.sub("", seen)
    text = _reversed(seen) if is_right_to_left(seen) else _RUN.sub(lambda x: _reversed(x[0]), seen)
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)


class _Glyph(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    baseline: float
    text: str
    number: int  # of its line, in the order of drawing
    span: dict[str, Any]


def _regrouped(lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Make lines by position alone, since those drawn break at each change of direction."""
    rows: list[list[_Glyph]] = []
    for glyph in sorted(_glyphs(lines), key=lambda each: each.baseline):
        if rows and glyph.baseline - rows[-1][0].baseline < _SAME_ROW * glyph.span["size"]:
            rows[-1].append(glyph)
        else:
            rows.append([glyph])
    runs: list[list[_Glyph]] = []
    for row in (sorted(each, key=lambda glyph: glyph.left + glyph.right) for each in rows):
        runs.append(row[:1])
        for before, glyph in pairwise(row):
            gap = (glyph.left - before.right) / glyph.span["size"]
            if gap > _GUTTER:
                runs.append([])
            elif gap > _SPACE:
                runs[-1].append(glyph._replace(left=before.right, right=glyph.left, text=" "))
            runs[-1].append(glyph)
    return [_as_line(run) for run in sorted(runs, key=lambda run: min(x.number for x in run))]


def _glyphs(lines: list[dict[str, Any]]) -> Iterator[_Glyph]:
    """Yield what is inked. A ligature's later letters have no width, and join its first."""
    for number, line in enumerate(lines):
        found = [
            _Glyph(*each["bbox"], each["origin"][1], each["c"], number, span)  # type: ignore[call-arg]
            for span in line["spans"]
            for each in span["chars"]
            if each["c"].strip() and span["size"]
        ]
        wide = [each for each in found if each.right - each.left > 0.01]
        for thin in (each for each in reversed(found) if wide and each.right - each.left <= 0.01):
            at = min(range(len(wide)), key=lambda n: _distance(thin, wide[n]))
            wide[at] = wide[at]._replace(text=thin.text + wide[at].text)
        yield from wide


def _distance(thin: _Glyph, wide: _Glyph) -> float:
    is_mark = unicodedata.combining(thin.text[0])
    return abs(thin.left - ((wide.left + wide.right) / 2 if is_mark else wide.right))


def _as_line(run: list[_Glyph]) -> dict[str, Any]:
    box = run[0].left, min(x.top for x in run), run[-1].right, max(x.bottom for x in run)
    characters = [{"c": c, "bbox": glyph[:4]} for glyph in run for c in glyph.text]
    span = {**run[len(run) // 2].span, "chars": characters, "text": "".join(x.text for x in run)}
    return {"dir": (1, 0), "bbox": box, "spans": [span]}


def _reversed(seen: str) -> str:
    text = _INSET.sub(lambda inset: inset[0][::-1], seen)[::-1]
    # Some programs store the bracket that is seen, and others the one that is meant.
    return text.translate(_MIRRORED) if _INSIDE_OUT.match(text) else text
