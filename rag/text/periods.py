"""Years, quarters and dates in running text."""

from contextlib import suppress
from datetime import date
from typing import NamedTuple

import regex

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_FISCAL = r"(?:(?:the\s+)?(?:fiscal|financial|calendar|full)(?:[\s-]+year)?\s+|FY\s?)"
_YEAR = (
    rf"(?:(?P<fiscal>{_FISCAL})?(?P<year>(?:19|20)\d\d)|(?P<fiscal>FY\s?|(?-i:F)(?=[12]))['’]?(?P<year>\d\d))"
    r"(?!\d|[.,]\d|\s?%)"
)
_QUARTER = (
    r"(?:Q(?P<quarter>[1-4])|(?P<quarter>[1-4])Q|H(?P<half>[12])"
    r"|(?P<quarter>first|second|third|fourth|[1-4](?=st|nd|rd|th))\w{0,2}[\s-]+(?:fiscal\s+)?quarter"
    r"|(?P<half>first|second)[\s-]+half)"
)
_PERIOD = regex.compile(
    rf"""(?<![\p{{L}}\p{{N}}\p{{Sc}}#]|\d[.,])(?:
        {_QUARTER}[\s,_-]*(?:(?:of|in|and\ full[\s-]year)\s+)*{_YEAR}
      | {_QUARTER}\s?['’]?(?<=Q|Q\d|['’])(?P<year>\d\d)(?!\d)
      | {_YEAR}(?:[\s_-]*{_QUARTER}(?!\d|[\s,]*(?:of\s+)?{_FISCAL}?(?:19|20)\d\d))?
      | {_QUARTER}
    )(?!\p{{L}})""",
    regex.VERBOSE | regex.IGNORECASE,
)
_MONTH = rf"\b(?P<month>{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:\s?(?:st|nd|rd|t\s?h))?"
_DATE = regex.compile(
    rf"""(?<!\d)(?:
        (?:{_DAY}\s+(?:day\s+)?(?:of\s+)?{_MONTH}|{_MONTH}\s+{_DAY})\s?,?\s*(?P<year>\d{{4}})
      | (?P<year>\d{{4}})[-_](?P<month>\d\d)[-_](?P<day>\d\d)
      | (?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}})
      | (?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d)/(?P<year>\d{{4}})
    )(?!\d)""",
    regex.VERBOSE | regex.IGNORECASE,
)


class Period(NamedTuple):
    """A year, a quarter or both, with its offsets. A half-year counts as its last quarter.

    It `is_fiscal` if it is written as a reporting period, as "FY2022" and "Q2 2023" are.
    """

    year: int | None
    quarter: int | None
    is_fiscal: bool
    start: int
    end: int

    def __str__(self) -> str:
        return f"{f'Q{self.quarter}' if self.quarter else ''} {self.year or ''}".strip()


class Day(NamedTuple):
    """A date, with its offsets."""

    date: date
    start: int
    end: int


def periods_in(text: str) -> list[Period]:
    """Find "2022", "FY22", "Q2 2023", "2022Q4", "the first half of fiscal 2023" and the like."""
    found = []
    for match in _PERIOD.finditer(text):
        year = int(match["year"]) if match["year"] else None
        if year is not None and year < 100:
            year += 2000 if year < 70 else 1900
        quarter = _number(match["quarter"]) or 2 * _number(match["half"]) or None
        found.append(Period(year, quarter, bool(match["fiscal"] or quarter), *match.span()))
    return found


def dates_in(text: str) -> list[Day]:
    """Find the dates that can be read only one way."""
    found = []
    for match in _DATE.finditer(text):
        month = match["month"].lower()
        number = MONTHS.index(month) + 1 if month in MONTHS else int(month)
        with suppress(ValueError):  # such as the 45th of a month
            found.append(Day(date(int(match["year"]), number, int(match["day"])), *match.span()))
    return found


def _number(written: str | None) -> int:
    return _ORDINALS.get(written.lower()) or int(written) if written else 0
