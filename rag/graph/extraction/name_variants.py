"""Other ways in which people write a subject's name."""

from collections.abc import Iterator

import regex

from rag.core.graph import NameSpan
from rag.graph.extraction.proper_nouns import LEGAL_FORMS, PARTICLES
from rag.text.words import Word, words

_HONORIFICS = frozenset({"sir", "dame", "dr", "prof", "mr", "mrs", "ms", "don", "dona", "rev"})
_PLAIN_NAME = regex.compile(r"""[\p{L}\p{M}\s."“”'’-]+""")
_VARIANT_WEIGHT, _PART_WEIGHT = 0.9, 0.6


def name_variants(subject: NameSpan) -> Iterator[NameSpan]:
    """Yield a subject's other spellings.

    A `variant` means the same thing ("Elvis Presley" for "Elvis Aaron Presley"). A `part` only may
    ("Leopold II" for "Leopold II, Holy Roman Emperor"), so it never becomes an alias.
    """
    seen = {subject.key}
    for spelling, kind in _spellings(subject.surface):
        key = " ".join(word.key for word in spelling)
        if key not in seen:
            seen.add(key)
            yield subject._replace(
                key=key,
                surface=" ".join(word.surface for word in spelling),
                kind=kind,
                about=subject.about * (_VARIANT_WEIGHT if kind == "variant" else _PART_WEIGHT),
                refers_to=subject.key if kind == "variant" else None,
            )


def company_forms(name: NameSpan) -> Iterator[NameSpan]:
    """Make "Acme Works Ltd" a form of "Acme Works". One word, as in Apple Inc, is too vague."""
    *bare, last = name.key.split()
    if len(bare) > 1 and last in LEGAL_FORMS and name.kind in ("name", "opening", "title"):
        surface = name.surface[: words(name.surface)[-2].end]
        yield name._replace(key=" ".join(bare), surface=surface)
        yield name._replace(kind="form", about=0.0, refers_to=" ".join(bare))


def _spellings(name: str) -> Iterator[tuple[list[Word], str]]:
    found = words(name)
    if len(found) > 1 and found[0].key == "the":
        yield found[1:], "variant" if len(found) > 2 else "part"
    elif len(found) > 1 and found[-1].key in LEGAL_FORMS:
        if len(found) == 2:  # longer ones are `company_forms`
            yield found[:1], "variant"
    elif head := words(name.partition(",")[0]) if "," in name else None:
        yield head, "part"
    elif len(found) > 2 and _PLAIN_NAME.fullmatch(name):
        yield from _personal_name_variants(found)


def _personal_name_variants(found: list[Word]) -> Iterator[tuple[list[Word], str]]:
    if any(word.key in PARTICLES or not word.surface[0].isupper() for word in found):
        return
    if found[0].key in _HONORIFICS:
        found = found[1:]
    if found[-1].surface.isupper():  # an honour, or a number that tells namesakes apart
        yield found[:-1], "part"
        return
    first, *middle, last = found
    initials = [word._replace(key=word.key[0], surface=word.surface[0]) for word in found[:-1]]
    yield found, "variant"
    if middle and len(found) <= 5:
        if len(first.key) > 1:
            yield [first, last], "variant"
        yield [first, *initials[1:], last], "variant"
        yield [*initials, last], "variant"
        yield from (
            (pair, "part")
            for pair in (found[:2], found[-2:])
            if all(len(word.key) > 1 for word in pair)
        )
