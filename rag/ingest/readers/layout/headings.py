"""Which printed paragraphs are headings, and at what level."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rag.ingest.readers.layout.paragraphs import BULLET, Paragraph

_LONGEST_HEADING = 150
_SECTION_NUMBER = re.compile(r"\d+(\.\d+)*")
_LABELS = [  # highest first
    re.compile(rf"(?i:{kinds})\s+(?:\d|[IVX]+\b|[A-H]\b)")
    for kinds in ("exhibit|appendix|annex", "part|chapter", "item|article", "note")
]
_MIN_COVER_HEADINGS = 3
_MAX_STACKED = 4  # headings with no text between them, each under the one before


class Level(NamedTuple):
    """A heading's level, or 0 for body text; and whether it holds only on the cover page."""

    level: int = 0
    is_on_cover: bool = False


class _Style(NamedTuple):
    """Sorts the highest heading first."""

    negative_size: float
    label: int
    number_depth: int
    has_lower_case: bool


def heading_levels(paragraphs: Sequence[Paragraph], texts: Sequence[str]) -> list[Level]:
    """Return each paragraph's level.

    Of two headings in a row in one style, such as a statement's name and its unit, the second goes
    under the first.
    """
    styles = [_style(paragraph, text) for paragraph, text in zip(paragraphs, texts, strict=True)]
    pages = [paragraph.lines[0].page for paragraph in paragraphs]
    ranks = {style: rank for rank, style in enumerate(sorted(set(filter(None, styles))))}
    inside = {style for style, page in zip(styles, pages, strict=True) if page > 1}
    has_cover = sum(1 for style in styles if style and style not in inside) >= _MIN_COVER_HEADINGS
    levels: list[Level] = []
    stacked = 0
    for at, (style, page) in enumerate(zip(styles, pages, strict=True)):
        is_stacked = at and (styles[at - 1], pages[at - 1]) == (style, page)
        is_numbered = style and (style.label < len(_LABELS) or texts[at][0].isdigit())
        stacked = min(stacked + 1, _MAX_STACKED - 1) if is_stacked and not is_numbered else 0
        level = 1 + _MAX_STACKED * ranks[style] + stacked if style else 0
        levels.append(Level(level, has_cover and page == 1 and style not in inside))
    return levels


def _style(paragraph: Paragraph, text: str) -> _Style | None:
    letters = sum(map(str.isalpha, text))
    is_wordy = letters > max(2, len(text) / 4) or (letters > 1 and not text.isascii())
    is_sentence = text.endswith("。") or (
        text.endswith(".") and len(re.findall(r" [a-z]", text)) > 4
    )
    if is_sentence or BULLET.match(text) or len(text) > _LONGEST_HEADING:
        return None
    if not (paragraph.stands_out and is_wordy):
        return None
    label = next((at for at, each in enumerate(_LABELS) if each.match(text)), len(_LABELS))
    number = _SECTION_NUMBER.match(text)
    depth = number[0].count(".") if number else 0
    return _Style(-paragraph.lines[0].line.size, label, depth, not text.isupper())
