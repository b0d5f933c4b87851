"""Reading the cells of a column as what they are: flags, numbers, prices or dates."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any, NamedTuple

import regex

from rag.text.periods import MONTHS

_YES = frozenset("true yes y ja oui si sí x on".split())  # noqa: SIM905
_NO = frozenset("false no n nein non off".split())  # noqa: SIM905
_BLANK = frozenset(["", *"- -- – — ? n/a #n/a n.a. null none tbd poa".split()])  # noqa: SIM905
_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|INR|BRL|MXN"
    r"|kr\.?|zł|Kč|Ft|Fr\.|元|円"
)
_AMOUNT = regex.compile(
    rf"(?P<sign>[-−])?(?:(?P<currency>{_CURRENCY})\s*)?(?P<sign>[-−])?"
    r"(?P<figure>\d{1,3}(?:[.,'’\s]\d{2,3})*(?:[.,]\d+)?|\d+(?:[.,]\d+)?)(?:[.,][-–])?"
    rf"\s*(?P<currency>{_CURRENCY})?"
)
_SCIENTIFIC = regex.compile(r"-?\d(?:[.,]\d+[Ee][-+]?|[Ee][-+])\d{1,2}")
_LARGEST_SCIENTIFIC = 1e11
_HALF_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
_DECIMAL_MARK = regex.compile(r"(?:[.,'’\s]\d{3}|^0)([.,])\d+$|([.,])(?:\d\d?|\d{4,})$")
_ISO_DATE = regex.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ].*)?")
_DATE = regex.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})(?: [\d: APM]+)?")
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
_SPELT_DATE = regex.compile(
    rf"(?i)(?:(?P<day>\d\d?)[ -]{_MONTH}|{_MONTH} (?P<day>\d\d?)),?[ -](?P<year>\d{{4}})"
)
_NOT_A_NAME = regex.compile(r"[^\w.]+|(?<=\p{Ll})(?=\p{Lu})")
_OF_DATES = regex.compile(r"(?:^|_)date(?:_|$)|datum|^(?:added|created|updated|released|published)")
_DAY_NUMBER = regex.compile(r"[2-5]\d{4}")  # a spreadsheet's days, from 1954 to 2064
_DAY_ZERO = date(1899, 12, 30)
_OF_RATINGS = regex.compile("rating|stars|bewertung")
_OUT_OF_FIVE = regex.compile(r"(?i)\s?(?:(?:/|out of|von)\s*5)?\s?(?:stars?|sterne)?$")
_MOSTLY = 0.6
_LONGEST_NUMBER = 15  # digits before the fraction; a float would round a longer one


class Price(NamedTuple):
    """An amount, and its currency as it was written."""

    amount: float
    currency: str

    def __str__(self) -> str:
        """Write it as $249.00, or as 249.00 CHF."""
        amount = format(self.amount, ".2f" if self.amount == round(self.amount, 2) else ".15g")
        is_sign = bool(self.currency) and not self.currency.rstrip(".").isalpha()
        return f"{self.currency}{amount}" if is_sign else f"{amount} {self.currency}".strip()


class Typed(NamedTuple):
    """A column's type, and how to read a cell of it. A cell that does not fit gives None."""

    name: str
    read: Callable[[str], Any]


def field_name(header: object) -> str:
    """Spell "In Stock", "in-stock" and "inStock" alike."""
    return str(_NOT_A_NAME.sub("_", str(header).strip()).strip("_").casefold())


def is_blank(cell: str) -> bool:
    """Tell whether a cell only says that there is no value."""
    return cell.strip().casefold() in _BLANK


def type_of(cells: Sequence[str], header: str) -> Typed:
    """Find the type that most of a column's filled cells have.

    Only the header can tell that 46095 is a spreadsheet's date, or that 4/5 is a rating.
    """
    name = field_name(header)
    cells = [cell for cell in cells if not is_blank(cell)]
    figures = [match["figure"] for cell in cells if (match := _AMOUNT.fullmatch(cell))]
    marks = [m[1] or m[2] for figure in figures if (m := _DECIMAL_MARK.search(figure))]
    read_price = partial(price_in, decimal_mark=max(".,", key=marks.count) if marks else "")
    dates = [match for cell in cells if (match := _DATE.fullmatch(cell))]
    is_day_first = any(int(each[1]) > 12 or each[2] == "." for each in dates)
    is_month_first = any(int(each[3]) > 12 for each in dates)
    has_currency = any(price and price.currency for price in map(read_price, cells))
    is_code = any(regex.match(r"[0+]\d", cell) for cell in cells)

    def read_date(cell: str) -> str | None:
        if _OF_DATES.search(name) and _DAY_NUMBER.fullmatch(cell):
            return (_DAY_ZERO + timedelta(int(cell))).isoformat()
        return _date_in(is_day_first, is_month_first, cell)

    def read_number(cell: str) -> float | None:
        price = read_price(_OUT_OF_FIVE.sub("", cell) if _OF_RATINGS.search(name) else cell)
        return price.amount if price else None

    types = [Typed("yes or no", truth_of), Typed("date", read_date)]
    if has_currency:
        types.append(Typed("price", read_price))
    if not is_code:
        types.append(Typed("number", read_number))
    for each in types if cells else ():
        least = 0.5 if each.name == "price" else _MOSTLY
        if sum(each.read(cell) is not None for cell in cells) >= least * len(cells):
            return each
    return Typed("text", str)


def truth_of(value: object) -> bool | None:
    """Read yes or no, however it is spelt."""
    word = str(value).strip().casefold()
    return True if word in _YES else False if word in _NO else None


def price_in(text: str, decimal_mark: str = "") -> Price | None:
    """Read "$1,299.00" or "1.299,00 €". The `decimal_mark` settles what 1.299 alone means."""
    if _SCIENTIFIC.fullmatch(text := text.strip()):
        amount = float(text.replace(",", "."))
        # A spreadsheet writes a long code so too, and then its last digits are lost.
        return Price(amount, "") if abs(amount) < _LARGEST_SCIENTIFIC else None
    if not (match := _AMOUNT.fullmatch(text.translate(_HALF_WIDTH))):
        return None
    if own := _DECIMAL_MARK.search(figure := match["figure"]):
        decimal_mark = own[1] or own[2]
    elif not decimal_mark and not match["currency"]:
        decimal_mark = "."
    whole, _, fraction = figure.partition(decimal_mark or "#")
    if len(whole) > 3 and not whole.isdigit() and not whole[-3:].isdigit():
        return None  # a telephone number
    if fraction and not fraction.isdigit():
        whole, fraction = figure, ""
    if len(digits := regex.sub(r"\D", "", whole)) > _LONGEST_NUMBER:
        return None
    sign = "-" if match["sign"] else ""
    amount = float(f"{sign}{digits or 0}.{fraction}")
    return Price(amount if fraction else int(amount), match["currency"] or "")


def date_in(value: object) -> date | None:
    """Read a date that starts with its year."""
    match = _ISO_DATE.fullmatch(str(value).strip())
    return _date(*match.groups()) if match else None


def _date_in(is_day_first: bool, is_month_first: bool, cell: str) -> str | None:
    """A column in which every date could be read either way stays text."""
    found = date_in(cell)
    if spelt := _SPELT_DATE.fullmatch(cell):
        found = _date(spelt["year"], str(MONTHS.index(spelt["month"].lower()) + 1), spelt["day"])
    if (match := _DATE.fullmatch(cell)) and is_day_first != is_month_first:
        day, month = (match[1], match[3]) if is_day_first else (match[3], match[1])
        found = _date(match[4], month, day)
    return found.isoformat() if found else None


def _date(*parts: str) -> date | None:
    try:
        return date(*map(int, parts))
    except ValueError:
        return None
