"""Placing a reader's headings and paragraphs in a document's outline."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rag.core.documents import Document, Span


class Part(NamedTuple):
    """A paragraph, or a heading if it has a level (1 is the highest)."""

    start: int
    end: int
    level: int = 0
    heading: str = ""
    page: int | None = None


def outlined(
    text: str, parts: Sequence[Part], *, title: str = "", pages: int | None = None
) -> Document:
    """Give each paragraph its heading path. A lone top heading at the start is the title."""
    blocks = []
    path: list[Part] = []
    for part, following in zip_longest(parts, parts[1:]):
        if part.level:
            path = [*(above for above in path if above.level < part.level), part]
        # A heading with nothing under it would otherwise never be indexed.
        childless = following is None or 0 < following.level <= part.level
        if not part.level or childless:
            headings = tuple(above.heading for above in path if above.heading)
            blocks.append(Span(part.start, part.end, headings, part.page))
    tops = [part for part in parts if part.level == 1]
    if not title and len(tops) == 1 and tops[0] is parts[0]:
        title = tops[0].heading
    return Document(text, tuple(blocks), title, pages=pages)
