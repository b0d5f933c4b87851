"""The periods that a question for a figure asks about."""

import regex

from rag.tables.headers import when_in, with_whole_years
from rag.tables.quantities import NoFigureError
from rag.tables.series import Wanted, without_periods
from rag.text.periods import dates_in, periods_in

_RANGE = regex.compile(r"(?i)\s*(?:[-–]|to|through)\s*")


def periods_asked(text: str) -> list[Wanted]:
    """Return a question's periods in order. "Q4 2019 and 2018" are two fourth quarters."""
    text = with_whole_years(text)
    found, months = periods_in(text), when_in(without_periods(text)).months
    first_quarter = next((each.quarter for each in found if each.quarter), None)
    first_year = next((each.year for each in found if each.year), None)
    asked = set()
    for each in found:
        quarter = each.quarter or (None if each.is_fiscal else first_quarter)
        length = when_in(text[each.start : each.end]).months if each.quarter else None
        if months and months in (6, 9) and quarter in (None, months // 3):
            quarter, length = months // 3, months
        elif months and months > 3 and quarter:
            raise NoFigureError  # such as a quarter and a full year at once
        if months == 3 and not quarter and (days := dates_in(text)):
            quarter = (days[0].date.month + 2) // 3
        if year := each.year or first_year:
            part = length if length in (3, 6, 9) else 3
            asked.add(Wanted(year, quarter, part or 3) if quarter else Wanted(year))
    return sorted(asked, key=Wanted.in_time)


def is_range(text: str) -> bool:
    """Tell whether a question's two periods stand for those between them too."""
    found = periods_in(text)
    is_joined = len(found) == 2 and _RANGE.fullmatch(text, found[0].end, found[1].start)
    return bool(is_joined or regex.search(r"(?i)\bbetween\b", text))
