"""What a chunk is about: its title, its heading, or the name that opens a paragraph."""

from collections.abc import Iterator, Sequence

import regex

from rag.core.documents import Document, Span
from rag.core.graph import NameSpan
from rag.text.words import key_of

_QUALIFIER = regex.compile(r"\s*[(（][^()（）]*[)）]\s*$")
_LONGEST_TITLE = 14
_CONTINUED = 0.6  # a later chunk of a section is less likely to hold what is asked about it
_LEAD_IN = 12  # how many characters may stand before a paragraph's opening name


def subjects(
    document: Document, chunk: Span, previous: Span | None, names: Sequence[NameSpan]
) -> Iterator[NameSpan]:
    """Yield the names that a chunk is about, given the candidate names in its text."""
    opens_section = previous is None or previous.headings != chunk.headings
    if document.title:
        yield from _titled(document.title, "title", 1.0 if previous is None else _CONTINUED)
    if chunk.headings and chunk.headings[-1] != document.title:
        heading_words = set(key_of(chunk.headings[-1]).split())
        is_named = any(heading_words & set(name.key.split()) for name in names[:1])
        kind = "title" if is_named else "heading"
        yield from _titled(chunk.headings[-1], kind, 1.0 if opens_section else _CONTINUED)
    if not document.title and not chunk.headings:
        starts = (block.start - chunk.start for block in document.blocks)
        for start in (start for start in starts if 0 <= start < chunk.end - chunk.start):
            opening = next((name for name in names if 0 <= name.start - start <= _LEAD_IN), None)
            if opening:
                yield opening._replace(about=1.0)


def _titled(title: str, kind: str, about: float) -> Iterator[NameSpan]:
    name = _QUALIFIER.sub("", title) or title
    key = key_of(name)
    if key and key.count(" ") < _LONGEST_TITLE:
        yield NameSpan(key, name, kind, 0, 0, about)
