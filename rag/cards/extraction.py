"""Reading a card from a document's opening, its own title and its file's name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath

import regex

from rag.cards import document_types as types
from rag.cards.document_types import type_words_in
from rag.cards.parties import issuer_of, name_words, parties_to
from rag.core.cards import Card, Fact, Origin, Party
from rag.core.documents import Passage
from rag.text.periods import Period, dates_in, periods_in
from rag.text.stopwords import stopwords
from rag.text.words import has_words, key_of

OPENING = 5000  # characters

_COVER = 1500
_FORM = regex.compile(r"(?m)(?:^|\s\s|FORM\s)(?i:(?:form\s+)?(10-[KQ]|[68]-K|[24]0-F))\b(?!,)")
_RESULTS = regex.compile(
    r"(?i)\b(?:reports?|reported|announce[sd])\b[^\n]{0,100}?\b(?:results|earnings)\b"
    r"|\bfor immediate release\b"
)
_SELF_REFERENCE = regex.compile(
    r"\b(?i:this)\s+((?:(?:\p{Lu}[\w®™-]*|and|of|&)\s+){1,7}?(?i:agreement|contract|lease))\b"
)
_TITLE_LINE = regex.compile(r"(?<=^|\n|\s\s)\S[^\n]{3,200}?(?=\n|\s\s|$)")
_IN_CAPITALS = regex.compile(r"(?:\b(?!THIS|OF\b)[A-Z][A-Z®&-]+\s){1,7}(?:AGREEMENT|CONTRACT)\b")
_EDITION = regex.compile(
    r"(?im)\b\d{4}\s+(?:edition|version|revision)\b|^[^\w\n]*(?:19|20)\d\d[^\w\n]*$"
    r"|\b(?:edition|version|revised|revision|valid|effective|ausgabe|stand)\b.{0,25}\b\d{4}\b"
)
_PERIOD_END = regex.compile(r"(?i)\b(year|quarter|period|months|weeks)\s+end(?:ed|ing):?\s*$")
_IS_PAPER = regex.compile(r"(?im)^[^\S\n]*(?:abstract|doi)\b")
_DATED = regex.compile(r"(?i)(?<=\b(?:dated?|as\s+of|effective|made|into|this|on)\b[^\n.]{0,20})")
_FILE_OWNER = regex.compile(r"\p{L}+(?:[ &]+\p{L}+){0,2}|\d\p{Lu}\b")
_MAX_TITLE_WORDS = 30
_MAX_TYPED_TITLE_WORDS = 12


def read_card(first: Passage, opening: str) -> Card:
    """Make the card of a whole file from its first passage and the `opening` of its text."""
    file_name = regex.sub(r"[_\s]+", " ", PurePosixPath(first.document).stem)
    has_own_title = key_of(first.title) != key_of(file_name)
    own = Fact(first.title, "heading or metadata") if has_own_title else Fact()
    title, kind = _title_and_type(own, opening, file_name)
    card = Card(first.document, first.collection, first.location, title, kind)
    card = replace(card, parties=_parties(kind.value, opening, file_name))
    return replace(card, date=_date(opening, file_name), period=_period(card, opening, file_name))


def describe(own_title: str, opening: str) -> tuple[str, str, tuple[Party, ...]]:
    """Return the title, type and parties that a document's own words give it."""
    title, kind = _title_and_type(Fact(own_title), opening, "")
    return title.value, kind.value, _parties(kind.value, opening, "")


def with_corrections(card: Card, corrections: Mapping[str, Sequence[str]]) -> Card:
    """Lay a person's values over a card's."""
    for name, values in corrections.items():
        if name == "parties":
            known = {party.name: party for party in card.parties}
            given = (known.get(each, Party(each, "")) for each in values)
            parties = tuple(replace(each, source="corrected") for each in given)
            card = replace(card, parties=parties)
        else:
            card = replace(card, **{name: Fact("".join(values), "corrected")})  # type: ignore[arg-type]
    return card


def _title_and_type(own: Fact, opening: str, file_name: str) -> tuple[Fact, Fact]:
    cover = opening[:_COVER]
    if (form := _FORM.search(cover)) and has_words(cover, "pursuant to section"):
        return Fact(f"Form {form[1]}", "first page"), Fact(_type_of(form[1]), "first page")
    is_paper = bool(_IS_PAPER.search(opening))
    title = own if own.value else _printed_title(opening, is_paper)
    if is_paper:
        kind = Fact(types.PAPER, "first page")
    elif _announces_results(opening) and _type_of(title.value) != types.AGREEMENT:
        kind = Fact(types.EARNINGS_RELEASE, "first page")
        is_headline = _RESULTS.search(title.value) and periods_in(title.value)
        title = title if is_headline else Fact("Earnings release", "first page")
    elif named := _type_of(title.value):
        kind = Fact(named, title.source)
    elif named := _type_of(regex.sub(r"(?i)\bearnings$", "earnings release", file_name)):
        kind = Fact(named, "file name")
    else:
        kind = Fact()
    return (title if title.value else Fact(file_name.replace("-", " "), "file name")), kind


def _announces_results(opening: str) -> bool:
    has_quarter = any(period.is_fiscal for period in periods_in(opening[:_COVER]))
    return has_quarter and bool(_RESULTS.search(opening[:_COVER]))


def _type_of(title: str) -> str:
    """Go by the last word for a type before any preposition: a "Lease Policy" is a policy."""
    head = regex.split(r"(?i)\s(?:for|on|between|with|to)\s", title)[0]
    found = type_words_in(head) or type_words_in(title)
    periodic = [each for each in found if each.type in types.PERIODIC]
    agreements = [each for each in found if each.type == types.AGREEMENT]
    return (agreements if periodic and agreements else periodic or found)[-1].type if found else ""


def _printed_title(opening: str, is_paper: bool) -> Fact:
    """Take what the document calls itself, or a line near the top that looks like a title."""
    lines = [match[0].strip() for match in _TITLE_LINE.finditer(opening[:_COVER])]
    first = opening.strip().partition("\n")[0].strip()
    is_heading = len(first.split()) <= _MAX_TITLE_WORDS and not first.endswith((".", ",", ":"))
    found = [
        *([first] if is_paper and is_heading else []),
        *(line for line in lines if _RESULTS.search(line) and periods_in(line) and _is_title(line)),
        *_SELF_REFERENCE.findall(opening)[:1],
        *(line for line in lines if _is_typed_title(line)),
        *_IN_CAPITALS.findall(opening[:_COVER]),
        *([first] if is_heading and len(first.split()) > 2 and first[0].isupper() else []),
    ]
    if not found:
        return Fact()
    title = " ".join(found[0].split())
    return Fact(_in_title_case(title, opening) if title.isupper() else title, "first page")


def _in_title_case(title: str, opening: str) -> str:
    """Keep the capitals of a short word that the text never writes otherwise, such as "MGM"."""

    def cased(word: regex.Match[str]) -> str:
        lower = word[0].lower()
        if lower in stopwords("en") and word.start():
            return lower
        is_initials = len(lower) <= 3 and not regex.search(rf"\b\w{lower[1:]}\b", opening)
        return word[0] if is_initials and lower not in ("co", "non") else lower.capitalize()

    return regex.sub(r"\p{L}+(?:['’]S)?", cased, title)


def _is_title(line: str) -> bool:
    found = line.split()
    is_sentence = line.endswith(".") or bool(dates_in(line[:60]))  # as a dateline opens one
    return sum(word.islower() for word in found) <= len(found) / 3 and not is_sentence


def _is_typed_title(line: str) -> bool:
    is_short = 1 < len(line.split()) <= _MAX_TYPED_TITLE_WORDS
    ends = (line[each.end :] for each in type_words_in(line))
    is_typed = any(regex.fullmatch(r"[\W\d]*|\s+(?i:for|of|on)\s.*", rest) for rest in ends)
    return (
        is_short and is_typed and ":" not in line and not line.endswith(".") and line[0].isupper()
    )


def _parties(kind: str, opening: str, file_name: str) -> tuple[Party, ...]:
    """Only agreements, invoices and reports are somebody's. A file's name may add a short name."""
    if kind not in (types.AGREEMENT, "invoice", "report", *types.PERIODIC):
        return ()
    if kind == types.AGREEMENT:
        parties = parties_to(opening)
    else:
        parties = issuer_of(opening, has_cover=kind in types.PERIODIC)
    owner = _file_owner(file_name)
    if not owner or kind not in types.PERIODIC:
        return tuple(parties)
    if not parties:
        return (Party(owner, "file name"),)
    [issuer] = parties
    if "".join(name_words(issuer.name)).startswith("".join(name_words(owner))):
        return (issuer,)
    return (replace(issuer, short_names=(*issuer.short_names, owner)),)  # it may be a newer name


def _file_owner(file_name: str) -> str:
    """Return the words of a file's name that come before any type, period or number."""
    ends = [x.start for x in type_words_in(file_name)] + [x.start for x in periods_in(file_name)]
    match = _FILE_OWNER.match(file_name[: min(ends, default=0)])
    return (
        regex.sub(r"(?i)\s*\b(?:earnings|annual|form|final|draft)$", "", match[0]) if match else ""
    )


def _date(opening: str, file_name: str) -> Fact:
    found = dates_in(opening)
    stated = [day for day in found if _DATED.match(opening, day.start)]
    if days := [day for day in found if day.start < _COVER][:1] + stated:
        near = [day for day in stated if day.start < _COVER]
        return Fact((near or days)[0].date.isoformat(), "first page")
    named = dates_in(file_name)
    return Fact(named[0].date.isoformat(), "file name") if named else Fact()


def _period(card: Card, opening: str, file_name: str) -> Fact:
    """Find a report's fiscal year and quarter, or the year in the name of an edition."""
    kind = card.type.value
    if kind in (types.AGREEMENT, types.PAPER):
        return Fact()
    named = _first_with_year(periods_in(regex.sub(r"\d{4}[-_ ]\d\d[-_ ]\d\d", " ", file_name)))
    printed = _first_with_year(periods_in(card.title.value))
    source: Origin = card.title.source
    may_be_stated = kind in types.PERIODIC and not (printed and printed.quarter)
    if may_be_stated and (stated := _printed_period(kind, opening)):
        printed, source = stated, "first page"
    # Companies name a fiscal year after its start or its end, so the file's name knows better.
    if named and printed and (named.year, named.quarter) != (printed.year, printed.quarter):
        is_near = abs((named.year or 0) - (printed.year or 0)) <= 1
        if is_near and kind != types.EARNINGS_RELEASE:
            printed = None if named.quarter or not printed.quarter else printed
    if not printed and (edition := _EDITION.search(opening[:_COVER])):
        printed, source = _first_with_year(periods_in(edition[0])), "first page"
    period = printed or named
    if period and kind == types.ANNUAL_REPORT:
        period = period._replace(quarter=None)
    return Fact(str(period), source if printed else "file name") if period else Fact()


def _printed_period(kind: str, opening: str) -> Period | None:
    if kind == types.EARNINGS_RELEASE:
        quarters = [each for each in periods_in(opening) if each.quarter]
        if period := _first_with_year(quarters):
            return period
    days = dates_in(opening)
    ends = [day for day in days if _PERIOD_END.search(opening[max(0, day.start - 30) : day.start])]
    if kind == types.CURRENT_REPORT or not ends:
        return Period(days[0].date.year, None, True, 0, 0) if days else None
    # A year of 52 or 53 weeks may end in the first days of the next.
    end = date.fromordinal(ends[0].date.toordinal() - 10)
    quarter = None if kind == types.ANNUAL_REPORT else (end.month + 2) // 3
    return Period(end.year, quarter, True, 0, 0)


def _first_with_year(periods: Sequence[Period]) -> Period | None:
    return next((period for period in periods if period.year), None)
