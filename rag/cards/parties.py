"""The parties to an agreement, or the company that a report is about, from its opening."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import regex

from rag.cards.document_types import type_words_in
from rag.core.cards import Party
from rag.text.stopwords import stopwords
from rag.text.words import key_of, words

_FORMS = (
    r"inc|incorporated|corp|corporation|co|company|l\.?l\.?c|l\.?l\.?p|l\.?p|ltd|limited|plc|gmbh"
    r"|ag|kg|se|s\.?a|n\.v|b\.?v|a/s|a\.s|ab|oy|pty|pte|s\.?p\.?a|s\.?r\.?l|sarl|bhd|sdn|n\.a"
)
_IN_AN_ADDRESS = r"(?<=,\s)(?i:co)\b(?!\W+(?i:ltd|limited|inc))"  # "Denver, CO", "Bray, Co. Dublin"
LEGAL_FORM = regex.compile(rf"(?!{_IN_AN_ADDRESS})(?i:{_FORMS})\.?(?![\p{{L}}\p{{N}}])")

_NOT_IN_A_NAME = (
    r"(?i:and|between|among|by|this|dated|whereas|with|for|as|is|to|parties|an?(?=\s\w\w))\b"
)
_WORD = (
    rf"(?!{_NOT_IN_A_NAME})(?:\p{{Lu}}|\p{{Ll}}{{1,2}}[\p{{Lu}}-]|\d+\p{{Lu}})"
    r"(?:[\p{L}\p{N}'’&@-]|\.(?=\w))*"
)
_GAP = r"(?:(?<=\b\p{Lu})\.)?[^\S\n]+(?:(?:&|of|de|\(\p{L}+\))[^\S\n]+)*"
_NAME = rf"(?<![\w.@-]){_WORD}(?:{_GAP}{_WORD}){{0,6}}"
_ENDING = rf"(?:\.?,?\s+(?:&\s+|\(\p{{L}}+\)\s+)*{LEGAL_FORM.pattern})"
_COMPANY = regex.compile(rf"{_NAME}{_ENDING}+")
_ANY_NAME = rf"(?P<name>{_NAME}{_ENDING}*\.?)"
_REGISTRANT = regex.compile(rf"{_ANY_NAME}[\s_-]*\((?i:exact\s+name)")
_LISTED = regex.compile(
    rf"{_ANY_NAME}[\s,]*(?:\([^()]{{1,40}}\)\s*)?[(\[](?i:nyse|nasdaq|lse|tsx|asx|otc|euronext|xetra)"
    r"[\w\s]{0,25}:\s*(?P<ticker>[A-Z.]{1,6})"
)
_INTRODUCED = regex.compile(
    rf"""(?:\b(?i:between|among|zwischen):?|(?:[),;]|["”]\.?|\n)\s{{0,9}}(?i:and|und):?)
        \s+(?:\(?\w\)\s*)?(?:the\s)?{_ANY_NAME}""",
    regex.VERBOSE,
)
_SECOND = regex.compile(rf"\s+(?i:and|und)\s+(?:the\s)?{_ANY_NAME}")
_PREAMBLE_START = regex.compile(r"(?i)\b(?:between|among|made\s+by|zwischen)\b")
_PREAMBLE_END = regex.compile(
    r"(?i:whereas|recitals|w ?i ?t ?n ?e ?s ?s ?e ?t ?h|now,? therefore|table of contents"
    r"|agree\s+as\s+follows)|BACKGROUND|\n[^\S\n]*1\.?\s+\p{Lu}"
)
_DEFINED = regex.compile(r"""["“]([\p{L}\d][^"“”\n]{1,40}?)[,.]?["”]""")
_NOT_A_ROLE = regex.compile(r"(?i)\b(?:part(?:y|ies)|date|agreement)$")
_DESCRIPTION = regex.compile(r"(?i)(?<=\b(?:an?|of|in|at|its|source:)\s+)")
_LONGEST_PREAMBLE = 1500  # characters
_DESCRIBED_WITHIN = 320
_LETTERHEAD = 400
_MAX_PARTIES = 5


def issuer_of(opening: str, *, has_cover: bool) -> list[Party]:
    """Find the company that a filing's cover, a release's dateline or a letterhead names."""
    if match := _REGISTRANT.search(opening):
        return _distinct([Party(_tidy(match["name"]), "first page")])
    if match := _LISTED.search(opening):
        return _distinct([Party(_tidy(match["name"]), "first page", (match["ticker"],))])
    named = _COMPANY.finditer(opening, 0, _LONGEST_PREAMBLE if has_cover else _LETTERHEAD)
    return _distinct(Party(_tidy(match[0]), "first page") for match in named)[:1]


def parties_to(opening: str) -> list[Party]:
    """Find the parties in an agreement's preamble, each with what the agreement calls it."""
    for start in _PREAMBLE_START.finditer(opening):
        if parties := _parties_from(opening, start.start()):
            return parties
    return _parties_from(opening, 0)


def name_words(name: str) -> list[str]:
    """Return a name's normalised words, less a leading "the" and any legal form."""
    while match := regex.search(rf"[\s,&]+{LEGAL_FORM.pattern}$", name):
        name = name[: match.start()]
    return key_of(name).removeprefix("the ").split()


def _parties_from(opening: str, start: int) -> list[Party]:
    text = opening[start : start + _LONGEST_PREAMBLE]
    if end := _PREAMBLE_END.search(text, 60):
        text = text[: end.start()]
    spans = sorted(_name_spans(text), key=lambda span: (span[0], -span[1]))
    spans = [each for at, each in enumerate(spans) if all(each[0] >= e for _, e in spans[:at])]
    ends = [*(first for first, _ in spans[1:]), len(text)]
    parties = (
        _described(_tidy(text[first:last]), text[last:end])
        for (first, last), end in zip(spans, ends, strict=False)
    )
    return _distinct(parties)[:_MAX_PARTIES]


def _name_spans(text: str) -> Iterator[tuple[int, int]]:
    for match in _INTRODUCED.finditer(text):
        yield match.span("name")
        if second := _SECOND.match(text, match.end()):
            yield second.span("name")
    for match in _COMPANY.finditer(text):
        if not _DESCRIPTION.match(text, match.start()):  # as in "a Delaware Corporation"
            yield match.span()


def _described(name: str, description: str) -> Party:
    """Sort the terms that follow a name into short names, which its letters spell, and a role."""
    terms = [
        term
        for term in _DEFINED.findall(description, 0, _DESCRIBED_WITHIN)
        if not _NOT_A_ROLE.search(term)
    ][:2]
    short = [term for term in terms if _abbreviates(term, name)]
    role = next((term for term in terms if term not in short), "")
    return Party(name, "first page", tuple(short), role.title() if role.isupper() else role)


def _abbreviates(term: str, name: str) -> bool:
    letters, whole = key_of(term).replace(" ", ""), "".join(key_of(name).split())
    rest = iter(whole)
    is_spelt = whole.removeprefix("the")[:1] == letters[:1] and all(c in rest for c in letters)
    return is_spelt or (len(letters) > 2 and letters in "".join(name_words(name)))


def _tidy(name: str) -> str:
    """Put a name on one line, less a title that runs into it and a sentence's full stop."""
    name = " ".join(name.split())
    titles = [each for each in type_words_in(name) if len(words(name[each.end :])) > 1]
    name = name[titles[-1].end :].strip() if titles else name
    is_abbreviated = len(words(name)[-1].key) <= 4 and name_words(name) != key_of(name).split()
    return name if is_abbreviated else name.rstrip(".")


def _distinct(parties: Iterable[Party]) -> list[Party]:
    """Merge the mentions of one party, and drop what is no name."""
    kept: dict[str, Party] = {}
    for party in parties:
        own = name_words(party.name)
        is_term = any(own == name_words(term) for p in kept.values() for term in _terms(p))
        if is_term or set(own) <= stopwords("en") or _is_generic(party.name):
            continue
        key = next((k for k in kept if "".join(own).startswith(k)), "".join(own))
        first = kept.get(key, party)
        name = party.name if first.name.isupper() else first.name
        short = tuple(dict.fromkeys([*first.short_names, *party.short_names]))
        kept[key] = replace(first, name=name, short_names=short, role=first.role or party.role)
    return list(kept.values())


def _terms(party: Party) -> list[str]:
    own = name_words(party.name)
    return [term for term in (party.role, *party.short_names) if term and name_words(term) != own]


def _is_generic(name: str) -> bool:
    """Tell "The Company" and "Supply Agreement" from names."""
    is_title = any(each.end == len(name) for each in type_words_in(name))
    return is_title or bool(LEGAL_FORM.fullmatch(regex.sub(r"(?i)^the\s+", "", name)))
