"""Typed values in a cell's evidence: dates, amounts and durations."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from rag.answer.verify.exact_match import NUMBER_WORDS
from rag.core.grid import ColumnType
from rag.text.figures import read_figure
from rag.text.periods import dates_in

_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
_WORD = f"(?:{'|'.join(NUMBER_WORDS)}|hundred)"
_DURATION = regex.compile(
    rf"(?i)\b(?:(?:{_WORD}[\s-]+(?:and\s+)?){{0,4}}\(?(?P<digits>\d+(?:\.\d+)?)\)?"
    rf"|(?P<word>{_WORD})(?:[\s-]+(?:and\s+)?(?P<word>{_WORD})){{0,3}})[\s-]*"
    rf"(?:(?:business|working|calendar|consecutive)\s+)?(?P<unit>{'|'.join(_DAYS)})s?\b"
)
_AMOUNT = regex.compile(
    r"(?i)(?:\p{Sc}|\b(?:USD|EUR|GBP|CHF))\s?\d(?:[\d,.]*\d)?(?:\s?(?:thousand|million|billion|k|mm?|bn?)\b)?"
    r"|(?<!\d)(?<!\d[,.])\d(?:[\d,.]*\d)?+\s?(?:(?:million|billion)\s)?(?:%|\p{Sc}|(?P<name>euros?|dollars?|pounds?)\b)"
)


class TypedValue(NamedTuple):
    """A value as it is written, what it sorts by, and where it starts."""

    text: str
    typed: float | str
    start: int


def values_in(text: str, type_: ColumnType) -> list[TypedValue]:
    """Find the values of a type in a text. Durations sort by their days."""
    if type_ == "date":
        days = ((each.date.isoformat(), each.start) for each in dates_in(text))
        return [TypedValue(day, day, start) for day, start in days]
    if type_ == "duration":
        return list(_durations(text))
    return list(_amounts(text)) if type_ == "amount" else []


def _durations(text: str) -> Iterator[TypedValue]:
    for match in _DURATION.finditer(text):
        count, unit = float(match["digits"] or 0), match["unit"].lower()
        for word in map(str.lower, match.captures("word")):
            count = (count or 1) * 100 if word == "hundred" else count + NUMBER_WORDS[word]
        written = f"{count:g} {unit}{'' if count == 1 else 's'}"
        yield TypedValue(written, round(count * _DAYS[unit], 2), match.start())


def _amounts(text: str) -> Iterator[TypedValue]:
    for match in _AMOUNT.finditer(text):
        if figure := read_figure(match[0].removesuffix(match["name"] or "")):
            yield TypedValue(match[0], figure.value * 10 ** (figure.scale or 0), match.start())
