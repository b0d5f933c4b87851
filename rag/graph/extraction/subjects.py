"""What a chunk is about: its title, its heading, or the name that opens a paragraph."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import regex

from rag.core.documents import Document, Span
from rag.core.graph import NameSpan
from rag.graph.extraction.name_variants import name_variants
from rag.graph.extraction.namesakes import QUALIFIER
from rag.graph.extraction.proper_nouns import PARTICLES, is_capitalised, name_span
from rag.text.stopwords import stopwords
from rag.text.words import is_unspaced, key_of, words

_DEFINITION = regex.compile(
    r"(?P<name>[^\n(（,，]{2,120}?)"
    r"(?:\s{0,9}[(（]|,|\s{1,9}(?:is|was|are|were|ist|war|sind|est|était|es|fue|è)\s|是|とは)"
)
# A clause's number, a running header, or an acronym that is spelt out elsewhere.
_NO_SUBJECT = regex.compile(r"\d+(?:\.\d+)+ .*|.* / .*|(?:The )?\p{Lu}{2,5}|THIS .*")
_MAX_TITLE_WORDS = 14
_MAX_CJK_TITLE_CHARS = 24
_MAX_LEAD_IN_CHARS = 12  # before the name that a paragraph opens with
_CONTINUATION_WEIGHT = 0.6  # a section's later chunks are less surely about its subject


def find_subjects(
    document: Document, chunk: Span, previous: Span | None, names: Sequence[NameSpan], language: str
) -> Iterator[NameSpan]:
    """Yield the names that a chunk is about, given the candidate names in its text."""
    for subject in _subjects(document, chunk, previous, names, language):
        yield subject
        if subject.kind == "title":
            yield from name_variants(subject)


def defined_subject(paragraph: str, language: str) -> NameSpan | None:
    """Return the name that a paragraph opens by describing: "Music in the Blood is a film…"."""
    match = _DEFINITION.match(paragraph)
    found = words(match["name"]) if match and not _NO_SUBJECT.fullmatch(match["name"]) else []
    if not found or not _is_short(" ".join(word.key for word in found)):
        return None
    stop = stopwords(language)
    if is_unspaced(found[0].key):
        is_name = 1 < len(found) <= 8 and not stop.intersection(word.key for word in found)
    else:
        ordinary = [word for word in found if word.surface.islower()]
        # "In Paris, …" and "However, …" lead in; they describe nothing.
        leads_in = (
            match is not None
            and match[0][-1] == ","
            and (found[0].key in stop or len(found) < 2 or ":" in match[0])
        )
        is_name = (
            not leads_in
            and found[0] not in ordinary
            and found[-1] not in ordinary
            and all(
                word.key in stop or word.key in PARTICLES or len(word.key) < 3 for word in ordinary
            )
            and any(is_capitalised(word) and word.key not in stop for word in found)
        )
    return name_span(paragraph, found, "title")._replace(about=1.0) if is_name else None


def _subjects(
    document: Document, chunk: Span, previous: Span | None, names: Sequence[NameSpan], language: str
) -> Iterator[NameSpan]:
    opens_section = previous is None or previous.headings != chunk.headings
    heading = chunk.headings[-1] if chunk.headings else document.title
    paragraph_subjects = list(_paragraph_subjects(document, chunk, names, language))
    if not heading:
        yield from paragraph_subjects
        return
    # The text may spell its heading more fully: "Carl August Hugo Froelich".
    heading_words = set(key_of(heading).split()) - stopwords(language)
    fuller_names = [
        name
        for name in paragraph_subjects[:1]
        if opens_section and heading_words & set(name.key.split())
    ]
    for name in fuller_names:
        if name.kind == "title" and name.key != f"the {key_of(heading)}":
            yield name._replace(kind="fuller")
    if document.title:
        yield from _title_as_name(
            document.title, "title", 1.0 if previous is None else _CONTINUATION_WEIGHT
        )
    if heading != document.title:
        is_named = fuller_names or any(heading_words & set(name.key.split()) for name in names[:1])
        yield from _title_as_name(
            heading,
            "title" if is_named else "heading",
            1.0 if opens_section else _CONTINUATION_WEIGHT,
        )


def _paragraph_subjects(
    document: Document, chunk: Span, names: Sequence[NameSpan], language: str
) -> Iterator[NameSpan]:
    first, last = (
        bisect_left(document.blocks, place, key=lambda block: block.start)
        for place in (chunk.start, chunk.end)
    )
    for block in document.blocks[first:last]:
        offset = block.start - chunk.start
        if name := defined_subject(
            document.text[block.start : min(block.end, chunk.end)], language
        ):
            yield name._replace(start=name.start + offset, end=name.end + offset)
        elif name := next((n for n in names if 0 <= n.start - offset <= _MAX_LEAD_IN_CHARS), None):
            yield name._replace(about=_CONTINUATION_WEIGHT)


def _title_as_name(title: str, kind: str, about: float) -> Iterator[NameSpan]:
    name = QUALIFIER.sub("", title) or title
    key = key_of(name)
    # A question or a sentence names nothing.
    is_sentence = name.endswith(("?", ".", "？")) and sum(map(str.islower, name.split())) > 2
    if key and _is_short(key) and not (is_sentence and name.split()[-1].islower()):
        yield NameSpan(key, name, kind, 0, 0, about)


def _is_short(key: str) -> bool:
    return key.count(" ") < (_MAX_CJK_TITLE_CHARS if is_unspaced(key) else _MAX_TITLE_WORDS)
