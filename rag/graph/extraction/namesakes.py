"""Namesakes: one name, which documents show to be of different things.

A document says which it means by a qualifier in its title, a year of birth or a legal form. Each
such thing is an entity of its own once the corpus has two of them.
"""

from collections.abc import Iterator

import regex

from rag.core.documents import Document
from rag.core.graph import NameSpan
from rag.text.words import key_of

# The kinds of span: one that lists a name's bearers in `refers_to`, and one for each bearer.
NAMESAKES, BEARER = "namesakes", "bearer"
QUALIFIER = regex.compile(r"\s{0,9}[(（]([^()（）]*)[)）]\s*$")

_BIRTH = regex.compile(r"[^().]{0,120}\((?:[^()]*?\bborn\b[^()]*?|[^()\d]*(?:\d\d?\D+)?)(\d{4})\b")
_IS_A_LIFE = regex.compile(r"[^()]*\([^()]*(?:\bborn\b|\d{4}\s?[–-])")
_PREFIX = "(namesakes) "


def title_namesakes(document: Document) -> Iterator[NameSpan]:
    """Yield the spans that tell a document's subject from others of its name, if anything does."""
    qualified = QUALIFIER.search(document.title)
    name = document.title[: qualified.start()] if qualified else document.title
    opening = document.text[:400].removeprefix(document.title).lstrip()
    birth = _BIRTH.match(opening) if _IS_A_LIFE.match(opening) else None
    if key_of(name) and (qualified or birth):
        born = f"born {birth[1]}" if birth else ""
        surface = document.title if qualified else f"{name} ({born})"
        yield from distinguished(key_of(name), surface, born or key_of(document.title[len(name) :]))


def distinguished(key: str, surface: str, distinction: str) -> Iterator[NameSpan]:
    """Yield the spans which say that in this chunk a name is of the bearer with a distinction."""
    if distinction:
        bearer = f"{key} ({distinction})"
        yield NameSpan(_PREFIX + key, surface, NAMESAKES, 0, 0, refers_to=bearer)
        yield NameSpan(bearer, surface, BEARER, 0, 0)


def shared_name(span: NameSpan) -> str:
    """Return the key of the name that a `NAMESAKES` span is about."""
    return span.key.removeprefix(_PREFIX)
