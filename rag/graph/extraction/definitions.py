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
_ABOUT_A_PARTY = regex.compile(r"\.?\**\s*[,(]")
_AS_A_PLACE = regex.compile(r"(?r)\b(?:of|in|at|from|under)\s+(?:the\s+)?\Z")


def find_definitions(
    text: str, sentence: ParsedSentence, runs: Sequence[NameSpan], stop: frozenset[str]
) -> Iterator[NameSpan]:
    """Yield what a sentence declares. A short form refers to the name just before its bracket."""
    for match in _ACRONYM.finditer(text, sentence.start, sentence.end):
        short = _within(sentence, *match.span(1))
        if spelt := _spelt_out(match[1], _within(sentence, 0, match.start()), stop):
            full = name_span(text, spelt, "term")
            yield full
            yield name_span(text, short, "acronym")._replace(refers_to=full.key)
    for match in _DEFINED.finditer(text, sentence.start, sentence.end):
        if found := _within(sentence, *match.span(match.lastindex or 0)):
            term = name_span(text, found, "term")
            yield term
            if term.key[-1].isalpha() and not match[3] and (found[1:] or term.key[-1] == "s"):
                other = _other_number(term.surface)
                yield term._replace(
                    key=key_of(other), surface=other, kind="form", refers_to=term.key
                )
            party = _party(text, runs, match.start()) if match[2] else None
            if party and party.key != term.key:
                yield term._replace(kind="reference", refers_to=party.key)


def _other_number(term: str) -> str:
    """Give the plural of a singular, or the singular of a plural."""
    for ending, other in (("ies", "y"), ("ss", "sses"), ("xes", "x"), ("s", ""), ("ty", "ties")):
        if term.endswith(ending):
            return term.removesuffix(ending) + other
    return f"{term}s"


def _party(text: str, runs: Sequence[NameSpan], bracket: int) -> NameSpan | None:
    """Find whom a bracket renames. In "Acme Ltd, of Oslo (the Buyer)" it is not the town."""
    earlier = text.rfind('")', 0, bracket), text.rfind("”)", 0, bracket)
    before = [run for run in runs if max(earlier) < run.start and run.end <= bracket]
    for run in reversed(before):
        if run.key.rsplit(" ", 1)[-1] in LEGAL_FORMS and _ABOUT_A_PARTY.match(text, run.end):
            return run
    is_adjacent = before and bracket - before[-1].end <= 2
    return before[-1] if is_adjacent and not _AS_A_PLACE.match(text, 0, before[-1].start) else None


def _within(sentence: ParsedSentence, start: int, end: int) -> list[Word]:
    return [word for word in sentence.words if start <= word.start < end]


def _spelt_out(acronym: str, before: Sequence[Word], stop: frozenset[str]) -> Sequence[Word]:
    """Find the fewest last words that start with and hold an acronym's letters, in order."""
    letters = [letter for letter in acronym.removesuffix("s").lower() if letter.isalpha()]
    tails = [before[-count:] for count in range(2, min(len(before), len(letters) + 3) + 1)]
    tails = [tail for tail in tails if tail[0].key not in stop]
    # Initials are the better evidence; letters from inside words come second.
    for spell in (lambda word: word.key[0], lambda word: word.key):
        for tail in tails:
            if _opens_and_holds("".join(map(spell, tail)), letters):
                return tail
    return ()


def _opens_and_holds(text: str, letters: Sequence[str]) -> bool:
    rest = iter(text)
    return text.startswith(letters[0]) and all(letter in rest for letter in letters)
