"""Figures as tables print them: "$ (1,234.5)", "12.5%", "—", "4,100 (a)"."""

from functools import lru_cache
from typing import NamedTuple

import regex

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|INR"
_SCALES = {
    "thousand": 3,
    "k": 3,
    "million": 6,
    "m": 6,
    "mn": 6,
    "mm": 6,
    "billion": 9,
    "bn": 9,
    "b": 9,
}
_FIGURE = regex.compile(
    rf"""
    (?:(?P<minus>[-−–(])\s?|\+\s?|(?P<currency>{_CURRENCY})\s*){{0,3}}
    (?P<digits>\d{{1,3}}(?:[,.'’\u00a0\u202f]\d{{3}})+(?:[.,]\d+)?|\d+(?:[.,]\d+)?|\.\d+)
    \s?(?P<scale>(?i:thousand|million|billion|mn|bn)s?|MM|[kKmMB])?
    (?:\s?\)|\s?(?P<unit>%|x|pts?|bps?|days|years)|\s?(?P<currency>{_CURRENCY})){{0,3}}
    (?:\s?(?:\(\w\)|\^\d(?:,\d)*|[*†‡]+))*
    """,
    regex.VERBOSE,
)
_NIL = regex.compile(rf"(?:{_CURRENCY})?\s*[-–—−]{{1,2}}\s*%?|(?i:nil)")
_YEAR = regex.compile(r"[*_]*(?:19|20)\d\d\s?(?:\(\w\)|\^\d)?[*_]*")
_DECIMAL_COMMA = regex.compile(r"(?:\.\d{3},\d+|,\d{1,2}|,\d{4,})$|^0,|\.\d{3}\.")


class Figure(NamedTuple):
    """A number as printed, its currency or other unit, and any power of ten that it states."""

    value: float
    unit: str = ""
    scale: int | None = None


@lru_cache(maxsize=4096)  # finding a page's tables asks about each word many times
def read_figure(text: str) -> Figure | None:
    """Read a cell that is one figure. Brackets make it negative, and a dash is nought."""
    text = text.strip().strip("*_")
    if _NIL.fullmatch(text):
        return Figure(0.0)
    if not (match := _FIGURE.fullmatch(text)):
        return None
    mark = "," if _DECIMAL_COMMA.search(match["digits"]) else "."
    digits = "".join(x for x in match["digits"] if x.isdecimal() or x == mark).replace(mark, ".")
    if digits.count(".") > 1:
        return None
    value = -float(digits) if match["minus"] else float(digits)
    scale = _SCALES[match["scale"].lower().removesuffix("s")] if match["scale"] else None
    return Figure(value + 0.0, match["unit"] or match["currency"] or "", scale)


def is_year(text: str) -> bool:
    """Tell whether a cell may be a year, perhaps with a footnote's mark."""
    return bool(_YEAR.fullmatch(text.strip()))
