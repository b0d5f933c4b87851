"""Range filters on records' numbers and dates, given as "<100" or read from a question."""

import operator
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import regex

from rag.core.documents import Mask
from rag.core.errors import QueryError
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.index.metadata import number_in
from rag.text.limits import Limit, limits_in
from rag.text.prices import price_field
from rag.text.typed_values import date_in, field_name

_BOUND = regex.compile(r"\s*(<=|>=|<|>)\s*(.*)")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WORDS_BEFORE = 3  # in which a limit's field may be named, as in "rated at least 4"


class Bound(NamedTuple):
    """One end of a range."""

    comparison: str
    limit: float | date

    def admits(self, value: str) -> bool:
        """Tell whether a value passes. A number limits a date by its year."""
        day, compare = date_in(value), _COMPARE[self.comparison]
        if isinstance(self.limit, date):
            return day is not None and compare(day, self.limit)
        number = day.year if day else number_in(value)
        return number is not None and compare(number, self.limit)


def bound_in(value: object) -> Bound | None:
    """Read a filter's value such as "<100" or ">=2024-06-01"; None if it sets no bound."""
    if not (match := _BOUND.fullmatch(str(value))):
        return None
    limit = date_in(match[2]) or number_in(match[2])
    if limit is None:
        raise QueryError(f"{value} should compare with a number, or a date such as 2024-06-30.")
    return Bound(match[1], limit)


def within(by_value: Mapping[str, Sequence[int]], bounds: Sequence[Bound], corpus: Corpus) -> Mask:
    """Mark the rows with a value of some field that passes all of some bounds."""
    passing = (x for value, x in by_value.items() if all(each.admits(value) for each in bounds))
    return corpus.marking(passing)


def within_asked_limits(
    query: str, corpus: Corpus, allowed: Mask | None
) -> tuple[Mask | None, list[str]]:
    """Leave out the records that a question's limits rule out, with a note for each limit.

    A passage without the field stays: "Is shipping free over $50?" must still find the policy.
    """
    notes = []
    for limit in limits_in(query):
        if field := _field_of(limit, query, corpus):
            bounds, values = [Bound(*test) for test in limit.tests], corpus.fields[field]
            fails = within(values, [], corpus) & ~within(values, bounds, corpus)
            if (fails if allowed is None else fails & allowed).any():
                allowed = ~fails if allowed is None else allowed & ~fails
                said = query[limit.start : limit.end]
                notes.append(f"Records are left out unless their {field} is {said}.")
    return allowed, notes


def _field_of(limit: Limit, query: str, corpus: Corpus) -> str | None:
    """Find the field of numbers that is named beside a limit; or else, for money, the price."""
    before, after = query[: limit.start].split()[-_WORDS_BEFORE:], query[limit.end :].split()[:1]
    for name in map(field_name, [*after, *reversed(before)]):
        name = "rating" if name in ("stars", "rated") else name
        if name in corpus.fields and all(number_in(x) is not None for x in corpus.fields[name]):
            return name
    return price_field(corpus.fields) if limit.is_money else None
