"""Finding "Article 3" in a document: by its own numbering, or else by counting its headings."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, groupby
from typing import NamedTuple

import regex

from rag.answer.verify.exact_match import NUMBER_WORDS
from rag.core.documents import Passage
from rag.text.humanize import pluralize
from rag.text.words import key_of

_MAIN_KINDS = (
    "article|section|clause|chapter|paragraph|artikel|abschnitt|kapitel|paragraf|art|sec|§"
)
_ATTACHMENT_KINDS = "appendix|annex|schedule|exhibit|anhang|anlage"
_KIND = rf"(?<!\w)(?P<kind>{_MAIN_KINDS}|part|teil|{_ATTACHMENT_KINDS})\.?"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ROMAN = r"(?-i:(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3}))"
_NUMBER = (
    rf"(?P<number>\d+[a-z]?(?:\.\d+)*|{_ROMAN}|{'|'.join(NUMBER_WORDS)}|(?-i:[A-H]))(?![\w]|\.\d)"
)
_ITEM = r"(?:\s?\(\w{1,3}\))*"
_REFERENCE = regex.compile(
    rf"""
      {_KIND}(?P<plural>s(?=\s+\d))?(?:\s+|(?<=[§.]))(?:no\.?\s*|number\s+)?{_NUMBER}{_ITEM}
    | \b(?P<number>{_ORDINALS.replace(" ", "|")}|\d+(?=st|nd|rd|th))\w*\s+(?!part\b){_KIND}(?!\w)
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_NEXT_REFERENCE = regex.compile(
    rf"(?:,?\s+(?:and|or|with|und|vs\.?)|,)\s+(?:{_KIND}\s*)?{_NUMBER}{_ITEM}", regex.IGNORECASE
)
_CHINESE_DIGITS = "一二三四五六七八九"
_CHINESE_KINDS = {
    "章": "chapter",
    "节": "section",
    "節": "section",
    "条": "article",
    "條": "article",
}
_CHINESE_LABEL = regex.compile(
    rf"第(?:(?P<tens>[{_CHINESE_DIGITS}]?十)?(?P<ones>[{_CHINESE_DIGITS}])?)(?<!第)(?P<kind>[章节節条條])"
)
_LABEL = regex.compile(
    rf"^[#*_ \t]*(?:{_KIND}[ \t]*{_NUMBER}|(?=[\d.]+\s|[IVX]+[.)]){_NUMBER})"
    r"(?=[.:)*]|[ \t]*(?:$|[–—(-])|[ \t]+(?-i:\P{Ll}))",
    regex.IGNORECASE | regex.MULTILINE,
)
_PREAMBLE = regex.compile(
    r"preamble|introduction|recitals?|whereas|background|(table of )?contents|foreword|preface"
    r"|(the )?parties|praambel|einleitung|vorwort|inhalt\w*"
)
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10}
_MAX_BARE_NUMBER = 200  # a heading such as "2024 results" has no number


class Reference(NamedTuple):
    """A mention of a section, such as "Article 3", with its offsets in the text that has it."""

    kind: str
    number: str
    start: int
    end: int

    @property
    def label(self) -> str:
        """Its name in a message."""
        return f"{self.kind.capitalize()} {self.number}"

    @property
    def series(self) -> str:
        """ "main" or "attached": an article may be called a section, but never an annex."""
        return "attached" if self.kind in _ATTACHMENT_KINDS.split("|") else "main"


class Section(NamedTuple):
    """A section's passages, or none; and a sentence on how it was found, or why it was not."""

    passages: list[Passage]
    remark: str


def references_in(question: str) -> list[Reference]:
    """Return the first section that a question names, and those that are listed with it."""
    if not (first := _REFERENCE.search(question)):
        return []
    found = [_parse_reference(first)]
    while (match := _NEXT_REFERENCE.match(question, found[-1].end)) and (
        match["kind"] or first["plural"]
    ):
        another = _parse_reference(match)
        found.append(another._replace(kind=another.kind or found[-1].kind))
    return found


def find_section(wanted: Reference, document: Sequence[Passage]) -> Section:
    """Find a section among a document's passages."""
    first = document[0]
    name = f"“{first.title}” ({first.document})" if first.title else first.document
    own, text = (
        f"{wanted.label} of {name}, by the document's own numbering",
        _document_text(document),
    )
    headings = {h: label for p in document for h in p.headings if (label := _label_of(h))}
    lines = [
        label
        for match in _LABEL.finditer(text)
        if _is_section_number(label := _parse_reference(match))
    ]
    parts = outline(document)
    # Beside headings, or where the numbers only begin late, a bare "3." is an item of a list.
    if len(parts) > 1 or headings or (lines and lines[0].start > len(text) / 2):
        lines = [each for each in lines if each.kind or "." in each.number]
    for kinds in ((wanted.kind,), None):
        fits = [h for h, label in headings.items() if _matches(label, wanted, kinds)]
        if fits:
            under = [passage for passage in document if fits[0] in passage.headings]
            return Section(under, f"{own}: “{fits[0]}”." + _recurrence_note(fits))
        if starts := [each for each in lines if _matches(each, wanted, kinds)]:
            spans = [
                (each.start, _section_end(each, lines, document, len(text))) for each in starts
            ]
            # A table of contents has the same line, with next to nothing after it.
            return Section(
                _passages_between(document, *max(spans, key=lambda s: s[1] - s[0])), f"{own}."
            )
    known = [each for each in (*headings.values(), *lines) if each.series == wanted.series]
    if known:
        return Section([], f"{name} has no {wanted.label}. {_describe_numbering(known, wanted)}")
    return _find_by_counting(wanted, parts, name)


def outline(document: Sequence[Passage]) -> list[tuple[str, list[Passage]]]:
    """Group passages under their topmost headings. What is under none has an empty one."""
    paths = [tuple(h for h in passage.headings if h != passage.title) for passage in document]
    while len({path[0] for path in paths if path}) == 1 and len({p[1:2] for p in paths} - {()}) > 1:
        paths = [path[1:] for path in paths]  # one heading over all the others is a title
    groups = groupby(zip(paths, document, strict=True), key=lambda pair: "".join(pair[0][:1]))
    return [(heading, [passage for _, passage in pairs]) for heading, pairs in groups]


def _describe_numbering(known: Sequence[Reference], wanted: Reference) -> str:
    """Say what there is instead: for 6.9, how far the numbers under 6 go."""
    if len(known) == 1:
        return f"It has only {known[0].label.strip()}."
    above = wanted.number.rpartition(".")[0]
    beside = [each.number for each in known if above and each.number.rpartition(".")[0] == above]
    numbers = list(dict.fromkeys(beside or (each.number.partition(".")[0] for each in known)))
    span = f"from {numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else f"only to {numbers[0]}"
    return f"Its numbering there runs {span}." if beside else f"Its numbering runs {span}."


def _find_by_counting(
    wanted: Reference, parts: list[tuple[str, list[Passage]]], name: str
) -> Section:
    body = list(dropwhile(lambda p: not p[0] or _PREAMBLE.fullmatch(key_of(p[0])), parts))
    if not body or wanted.series != "main" or not wanted.number.isdecimal():
        lacks = f"no {wanted.kind} numbering" if body else "no numbered sections and no headings"
        return Section([], f"{name} has {lacks}, so there is no {wanted.label} to find.")
    if not 0 < int(wanted.number) <= len(body):
        has = pluralize(len(body), "heading")
        return Section([], f"{name} has no {wanted.label}: it has no numbering, and only {has}.")
    heading, passages = body[int(wanted.number) - 1]
    how = "by counting headings past the preamble, since it has no numbering of its own"
    return Section(passages, f"{wanted.label} of {name}, {how}: “{heading}”.")


def _parse_reference(match: regex.Match[str]) -> Reference:
    number, ordinals = match["number"], _ORDINALS.split()
    if set(number) <= _ROMAN_VALUES.keys():
        values = [_ROMAN_VALUES[letter] for letter in number]
        pairs = zip(values, [*values[1:], 0], strict=True)
        number = str(sum(-value if value < after else value for value, after in pairs))
    elif number.lower() in ordinals:
        number = str(ordinals.index(number.lower()) + 1)
    number = str(NUMBER_WORDS.get(number.lower(), number))
    return Reference((match["kind"] or "").lower(), number, *match.span())


def _label_of(heading: str) -> Reference | None:
    if match := _CHINESE_LABEL.match(heading):
        tens = max(1, _CHINESE_DIGITS.find(match["tens"][0]) + 1) if match["tens"] else 0
        ones = _CHINESE_DIGITS.find(match["ones"] or "十") + 1
        return Reference(_CHINESE_KINDS[match["kind"]], str(10 * tens + ones), *match.span())
    match = _LABEL.match(heading)
    return label if match and _is_section_number(label := _parse_reference(match)) else None


def _is_section_number(label: Reference) -> bool:
    first = label.number.partition(".")[0]
    return bool(label.kind) or not first.isdecimal() or int(first) <= _MAX_BARE_NUMBER


def _matches(label: Reference, wanted: Reference, kinds: Sequence[str] | None) -> bool:
    is_kind = label.series == wanted.series if kinds is None else label.kind in kinds
    return is_kind and label.number == wanted.number


def _recurrence_note(headings: Sequence[str]) -> str:
    return f" The number recurs, at “{headings[1]}”." if len(headings) > 1 else ""


def _section_end(
    label: Reference, lines: list[Reference], document: Sequence[Passage], end: int
) -> int:
    """A section runs to the next label of its rank or above, or to the next heading."""
    ends = [
        each.start
        for each in lines
        if each.start > label.start
        and (each.kind or not label.kind)
        and each.number.count(".") <= label.number.count(".")
    ]
    own = next(passage.headings for passage in document if passage.end > label.start)
    ends += [p.start for p in document if p.start > label.start and p.headings[: len(own)] != own]
    return min(ends, default=end)


def _document_text(document: Sequence[Passage]) -> str:
    """Lay the passages at their offsets. The gaps, where headings stood, are left blank."""
    pieces, length = [], 0
    for passage in document:
        pieces += ["\n" * (passage.start - length), passage.text[max(0, length - passage.start) :]]
        length = max(length, passage.end)
    return "".join(pieces)


def _passages_between(document: Sequence[Passage], start: int, end: int) -> list[Passage]:
    found = []
    for passage in document:
        first = max(start, passage.start)
        if text := passage.text[first - passage.start : max(0, end - passage.start)].rstrip():
            found.append(replace(passage, start=first, end=first + len(text), text=text))
    return found
