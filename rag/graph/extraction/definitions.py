"""Names that a text declares: acronyms, defined terms, and works in CJK title marks."""

from collections.abc import Iterator, Sequence

import regex

from rag.core.graph import NameSpan
from rag.graph.extraction.proper_nouns import LEGAL_FORMS, ParsedSentence, name_span
from rag.text.words import Word, key_of

_ACRONYM = regex.compile(r"""[(（]\s*["“]?(\p{Lu}[\p{L}\d]{0,7}\p{Lu}\d?s?)["”]?\s*[)）]""")
_DEFINED = regex.compile(
    r"""["“]([^"“”\n]{2,60})["”]\**\s+(?:means|shall\s+mean|refers\s+to|has\s+the\s+meaning)\b"""
    r"""|\((?:[a-z, ]{0,40})["“](\p{Lu}[^"“”\n]{1,60})["”]\)"""
    r"""|[《『]([^《》『』\n]{2,30})[》』]"""
)
_PARTY_DESCRIPTION = regex.compile(r"\.?\**\s*[,(]")
_AFTER_PREPOSITION = regex.compile(r"(?r)\b(?:of|in|at|from|under)\s+(?:the\s+)?\Z")


def find_definitions(
    text: str, sentence: ParsedSentence, proper_nouns: Sequence[NameSpan], stop: frozenset[str]
) -> Iterator[NameSpan]:
    """Yield what a sentence declares. A short form refers to the name just before its bracket."""
    for match in _ACRONYM.finditer(text, sentence.start, sentence.end):
        short = _words_between(sentence, *match.span(1))
        if long_form := _long_form(match[1], _words_between(sentence, 0, match.start()), stop):
            full = name_span(text, long_form, "term")
            yield full
            yield name_span(text, short, "acronym")._replace(refers_to=full.key)
    for match in _DEFINED.finditer(text, sentence.start, sentence.end):
        if found := _words_between(sentence, *match.span(match.lastindex or 0)):
            term = name_span(text, found, "term")
            yield term
            if term.key[-1].isalpha() and not match[3] and (found[1:] or term.key[-1] == "s"):
                other = toggle_plural(term.surface)
                yield term._replace(
                    key=key_of(other), surface=other, kind="form", refers_to=term.key
                )
            party = _defined_party(text, proper_nouns, match.start()) if match[2] else None
            if party and party.key != term.key:
                yield term._replace(kind="reference", refers_to=party.key)


def defined_terms(text: str) -> list[str]:
    """Return the capitalised terms that a whole document defines."""
    found = (" ".join((match[1] or match[2] or "").split()) for match in _DEFINED.finditer(text))
    return list(dict.fromkeys(term.rstrip(",.") for term in found if term[:1].isupper()))


def toggle_plural(term: str) -> str:
    """Give the plural of a singular, or the singular of a plural."""
    for ending, other in (("ies", "y"), ("ss", "sses"), ("xes", "x"), ("s", ""), ("ty", "ties")):
        if term.endswith(ending):
            return term.removesuffix(ending) + other
    return f"{term}s"


def _defined_party(text: str, proper_nouns: Sequence[NameSpan], bracket: int) -> NameSpan | None:
    """Find the party that a bracket names: in "Acme Ltd, of Oslo (the Buyer)", Acme Ltd."""
    earlier = text.rfind('")', 0, bracket), text.rfind("”)", 0, bracket)
    before = [run for run in proper_nouns if max(earlier) < run.start and run.end <= bracket]
    for run in reversed(before):
        if run.key.rsplit(" ", 1)[-1] in LEGAL_FORMS and _PARTY_DESCRIPTION.match(text, run.end):
            return run
    is_adjacent = before and bracket - before[-1].end <= 2
    return (
        before[-1]
        if is_adjacent and not _AFTER_PREPOSITION.match(text, 0, before[-1].start)
        else None
    )


def _words_between(sentence: ParsedSentence, start: int, end: int) -> list[Word]:
    return [word for word in sentence.words if start <= word.start < end]


def _long_form(acronym: str, before: Sequence[Word], stop: frozenset[str]) -> Sequence[Word]:
    """Find the shortest run of words before an acronym that contains its letters in order."""
    letters = [letter for letter in acronym.removesuffix("s").lower() if letter.isalpha()]
    tails = [before[-count:] for count in range(2, min(len(before), len(letters) + 3) + 1)]
    tails = [tail for tail in tails if tail[0].key not in stop]
    # Initials are the better evidence; letters from inside words come second.
    for spell in (lambda word: word.key[0], lambda word: word.key):
        for tail in tails:
            if _spells_acronym("".join(map(spell, tail)), letters):
                return tail
    return ()


def _spells_acronym(text: str, letters: Sequence[str]) -> bool:
    """Tell whether a text starts with the first letter and has the rest as a subsequence."""
    rest = iter(text)
    return text.startswith(letters[0]) and all(letter in rest for letter in letters)
