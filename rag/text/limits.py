"""Limits on a number in running text, such as "under $100" and "between 20 and 50 euros"."""

from typing import NamedTuple

import regex

from rag.core.tables import Comparison
from rag.text.figures import read_figure

_AMOUNT = r"(?P<amount>(?P<money>\p{Sc})?\s?\d(?:[\d,.]{0,24}\d)?(?:k|\s?(?:m|b)illion)?)"
_AMOUNT += r"(?:\s?(?P<money>\p{Sc}|dollars?|euros?|pounds?|usd|eur|gbp|bucks))?"
_SIGNS: dict[Comparison, str] = {
    "<=": r"up\s+to|at\s+most|or\s+(?:less|under)|max(?:imum)?(?:\s+of)?|bis|<=",
    ">=": r"at\s+least|or\s+(?:more|over)|min(?:imum)?(?:\s+of)?|>=",
    "<": r"under|below|less\s+than|fewer\s+than|cheaper\s+than|unter|<",
    ">": r"over|above|more\s+than|greater\s+than|exceeding|über|>",
}
_OPPOSITES: dict[Comparison, Comparison] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_LIMIT = regex.compile(
    rf"(?i)(?<!\w)(?:(?:between|from|zwischen)\s+{_AMOUNT}\s*(?:and|to|und|[-–])\s*{_AMOUNT}"
    rf"|(?P<denied>(?:not|no|never|nothing|nicht)\s+(?:\w+\s+)??)?"
    rf"(?P<sign>{'|'.join(_SIGNS.values())})\s*{_AMOUNT}"
    rf"|{_AMOUNT}\s+(?P<sign>or\s+(?:more|less|under|over)))(?!\w)"
)


class Limit(NamedTuple):
    """The tests that some words set, whether they speak of money, and their offsets."""

    tests: tuple[tuple[Comparison, float], ...]
    is_money: bool
    start: int
    end: int


def limits_in(text: str) -> list[Limit]:
    """Find the limits in a text. A span of years is none."""
    limits = []
    for match in _LIMIT.finditer(text):
        amounts, sign = match.captures("amount"), match["sign"]
        values = [f.value * 10 ** (f.scale or 0) for f in map(read_figure, amounts) if f]
        are_years = not sign and all(regex.fullmatch(r"\s?(?:19|20)\d\d", x) for x in amounts)
        if len(values) == len(amounts) and not are_years:
            named = (
                each for each, words in _SIGNS.items() if regex.fullmatch(words, sign, regex.I)
            )
            signs: list[Comparison] = [next(named)] if sign else [">=", "<="]
            signs = [_OPPOSITES[signs[0]]] if match["denied"] else signs
            tests = tuple(zip(signs, sorted(values), strict=True))
            limits.append(Limit(tests, bool(match["money"]), *match.span()))
    return limits
