"""Reading a question for a figure: what to look up, and what to do with that."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import regex

from rag.tables.asked_periods import is_range, periods_asked
from rag.tables.lookup import Tables
from rag.tables.phrases import Phrases
from rag.tables.quantities import NoFigureError, Quantity, Variable, combine, mean_of
from rag.tables.series import Wanted, terms_of, without_periods
from rag.text.periods import periods_in

_ASKS = regex.compile(
    r"(?i)\b(?:by\s+what\s+per\s?cent(?:age)?|what(?:['’]s)?"
    r"|(?:by\s+)?how\s+(?:much|many|high|large|big|fast)|calculate|compute|compare|^(?:in\s+)?which)\b"
)
_WANTS_WORDS = regex.compile(
    r"(?i)\b(?:why|drove|drivers?|caused?|reasons?|explain|describe|defined?\s+by|means?|includes?"
    r"|consists?|policy|affect\w*|say|expects?|guidance|forecast|outlook|will)\b"
)
_OTHER_QUESTION = regex.compile(
    r"(?i)\W*(?:who|where|when|is|are|does|do|did|has|have|can|was|were)\b(?!.*\b(?:what|how)\b)"
)
_ON_FORM = regex.compile(
    r"(?i)\([^()]*\b(?:usd|units?|round|millions|thousands|billions)\b[^()]*\)"
)
_CHANGE = regex.compile(
    r"(?i)(?:\b(?:absolute|nominal|year[\s-](?:over|on)[\s-]year|yoy)\s+)*"
    r"(?P<percent>(?:\bper\s?cent(?:age)?|%)\s*)?"
    r"\b(?:increased?\W+(?:or\s+)?decreased?\)?|changed?|increased?|decreased?|declined?|grew|fell"
    r"|(?P<percent>growth)(?:\s+rate)?|grow|rise|rose|fall|drop|variance|difference)\b"
)
_IN_PERCENT = regex.compile(r"(?i)\bin\s+(?:units\s+of\s+)?percent|\b(?:how\s+fast|what\s+percent)")
_AVERAGE = regex.compile(
    r"(?i)(?:\b(?P<years>\d|two|three|four|five)[\s-]+years?\s+)?\b(?:average|mean)\b"
)
_SPAN = regex.compile(
    r"(?i)\b(?:over|for)\s+the\s+(?:\d|two|three|four|five)[\s-]+years?\b"
    r"|\bover\W*(?:to\W*)?$"
)
_SUM = regex.compile(r"(?i)\b(?:sum|combined|altogether|together|cumulative)\b")
_EXTREME = regex.compile(
    r"(?i)\b(?:which|what)\s+(?:fiscal\s+)?year\b(?P<rest>.*?)\b(?:lowest|smallest|least|lower"
    r"|smaller|(?P<most>highest|largest|greatest|biggest|most|higher|larger|greater))\b"
)
_BETWEEN = regex.compile(r"(?i).*?\bbetween\b(?P<first>.+)\band\b(?P<second>.+)")
_OVER_YEARS = regex.compile(r"(?i)\b(\d|two|three|four|five)[\s-]+years?\b")
_NOT_WORKED_OUT = regex.compile(
    r"(?i)\b(?:quarter.(?:over|on).quarter|qoq|sequential|cagr|compound)"
)
_QUANTITY = regex.compile(
    r"(?i)\b(?:how\s+(?:much|many)|amount|total|value|rate|ratio|number|costs?|expenses?|price"
    r"|percent\w*|average|balance|figure)\b"
)
_CURRENCIES = {"euro": "€", "pound": "£", "yen": "¥"}
_IN_CURRENCY = regex.compile(rf"(?i)\bin\s+({'|'.join(_CURRENCIES)})s?\b")
_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5}
_LONGEST_BARE = 8  # words, of a question such as "revenue 2022"


class Result(NamedTuple):
    """A quantity and what it is.

    `also` puts a change another way. Of results that have a `rank`, only that one is wanted.
    """

    quantity: Quantity
    label: str
    also: Quantity | None = None
    is_change: bool = False
    rank: Literal["", "highest", "lowest"] = ""


def asks_for_a_figure(subject: str) -> bool:
    """Tell whether a question may be answered by a number, and does not ask for reasons."""
    is_bare = len(subject.split()) <= _LONGEST_BARE and not subject.endswith("?")
    wants_words = _OTHER_QUESTION.match(subject) or _WANTS_WORDS.search(_clause(subject))
    return bool(_ASKS.search(subject) or is_bare) and not wants_words


def work_out(question: str, subject: str, tables: Tables) -> list[Result]:
    """Find the figures that a question asks for, or raise a NoFigureError.

    `subject` is the question without the names of its documents.
    """
    sentence = next((each for each in regex.split(r"(?<=\?)", question) if "?" in each), question)
    if _NOT_WORKED_OUT.search(sentence) or not (
        tables.are_few or _is_of_a_quantity(sentence, tables)
    ):
        raise NoFigureError
    results = _results(question, sentence, _IN_CURRENCY.sub(" ", subject), tables)
    cells = [operand.cell for each in results for operand in each.quantity.operands]
    if "calendar" in sentence.lower() and not all(cell.day[5:7] == "12" for cell in cells):
        raise NoFigureError
    is_count = regex.search(r"(?i)\bhow\s+many\b(?!\s+(?:dollars|\w+ions|percent))", sentence)
    if is_count and any(cell.unit not in ("", "days", "years") for cell in cells):
        raise NoFigureError
    currency = _IN_CURRENCY.search(sentence)
    if currency and any(cell.unit != _CURRENCIES[currency[1].lower()] for cell in cells):
        raise NoFigureError
    return results


def _is_of_a_quantity(sentence: str, tables: Tables) -> bool:
    """Tell "What is its revenue?" from "What are its products?", though a row has either name."""
    return bool(
        periods_in(sentence) or _QUANTITY.search(sentence) or tables.glossary.named_in(sentence)
    )


def _results(question: str, sentence: str, subject: str, tables: Tables) -> list[Result]:
    text = _SPAN.sub(" ", without_periods(_clause(subject)))
    phrases = Phrases(question, periods_asked(sentence), tables)
    if len(phrases.asked) <= 1:
        with suppress(NoFigureError):
            return _as_labelled(text, phrases)
    if match := _EXTREME.search(subject):
        return _extreme(match, phrases)
    if match := _CHANGE.search(text):
        return [_change(match, phrases)]
    periods = _filled(phrases.asked) if is_range(sentence) else phrases.asked
    if match := _AVERAGE.search(text):
        return [_average(match, periods, phrases)]
    variable = phrases.variable(_SUM.sub(" ", text))
    is_total = "total" in terms_of(text) - terms_of(variable.name) or "both" in text.split()
    if len(periods) > 1 and (is_total or _SUM.search(text)):
        total = combine("+", *map(variable.at, periods))
        return [Result(total, _label(f"sum of {variable.name}", *periods))]
    return _in_each(variable, periods if len(periods) > 1 else phrases.periods_of(variable))


def _clause(subject: str) -> str:
    """Keep the clause that asks, less its word for asking and any remark on the answer's form."""
    asks = list(_ASKS.finditer(subject))
    has_preamble = asks and regex.search(r"[,:]\s*$", subject[: asks[-1].start()])
    text = subject[asks[-1].end() :] if has_preamble else _ASKS.sub(" ", subject, 1)
    return _ON_FORM.sub(" ", text)


def _as_labelled(text: str, phrases: Phrases) -> list[Result]:
    """Look up a row whose own label has the word for an operation, as "Average price" has."""
    found = filter(None, (each.search(text) for each in (_CHANGE, _AVERAGE, _SUM)))
    words = terms_of(" ".join(each[0] for each in found))
    matches = phrases.tables.matching(text) if words else []
    labelled = [each for each in matches if words <= terms_of(each.series.name)]
    variable = Variable.of_matches(labelled, phrases.asked)
    return _in_each(variable, phrases.periods_of(variable))


def _in_each(variable: Variable, periods: Sequence[Wanted]) -> list[Result]:
    return [Result(variable.at(each), _label(variable.name, each)) for each in periods]


def _change(match: regex.Match[str], phrases: Phrases) -> Result:
    """Subtract the earlier figure from the later, or one variable from another."""
    rest = _without(match)
    pair = _BETWEEN.fullmatch(rest)
    if len(phrases.asked) <= 1 and pair and terms_of(pair["second"]):
        first, second = phrases.variable(pair["first"]), phrases.variable(pair["second"])
        if first.name == second.name:
            raise NoFigureError
        [period] = phrases.periods_of(first)
        difference = combine("-", first.at(period), second.at(period))
        return Result(difference, _label(f"{first.name} less {second.name}", period))
    variable = phrases.variable(_OVER_YEARS.sub(" ", rest))
    *earlier, end = phrases.periods_of(variable)
    if len(earlier) > 1 or not end.year:
        raise NoFigureError
    span = _OVER_YEARS.search(phrases.question)
    start = (
        earlier[0] if earlier else end._replace(year=end.year - _count(span[1] if span else "1"))
    )
    amount = combine("-", variable.at(end), variable.at(start))
    percent = combine("/", amount, variable.at(start).absolute()).in_percent()
    label = f"change in {variable.name} from {start} to {end}"
    if amount.unit == "%":
        return Result(amount._replace(unit="points"), label, percent, is_change=True)
    if match["percent"] or _IN_PERCENT.search(phrases.question):
        return Result(percent, label, amount, is_change=True)
    return Result(amount, label, percent, is_change=True)


def _average(match: regex.Match[str], periods: Sequence[Wanted], phrases: Phrases) -> Result:
    """Average over the periods named. With only one, it is that and the one before."""
    variable, years = phrases.variable(_without(match)), match["years"] or "2"
    periods = periods or [each for each in variable.periods if not each.quarter]
    if periods and (len(periods) == 1 or (match["years"] and not phrases.asked)):
        last, count = periods[-1], _count(years)
        periods = [last._replace(year=last.year - back) for back in reversed(range(count))]
    if len(periods) < 2:
        raise NoFigureError
    mean = mean_of([variable.at(each) for each in periods])
    return Result(mean, _label(f"average {variable.name}", *periods))


def _extreme(match: regex.Match[str], phrases: Phrases) -> list[Result]:
    """Give a variable in each of its years, for the highest or the lowest to be picked."""
    variable = phrases.variable(without_periods(match.string[match.end() :] + match["rest"]))
    years = [each for each in variable.periods if not each.quarter]
    results = _in_each(variable, _filled(phrases.asked) if len(phrases.asked) > 1 else years)
    return [each._replace(rank="highest" if match["most"] else "lowest") for each in results]


def _count(written: str) -> int:
    return _NUMBERS.get(written.lower()) or int(written)


def _without(match: regex.Match[str]) -> str:
    return f"{match.string[: match.start()]} {match.string[match.end() :]}"


def _filled(periods: Sequence[Wanted]) -> Sequence[Wanted]:
    """Add the years between two."""
    if len(periods) != 2 or periods[0].quarter != periods[1].quarter:
        return periods
    first, last = periods
    return [first._replace(year=year) for year in range(first.year, last.year + 1)]


def _label(name: str, *periods: Wanted) -> str:
    named = [str(each) for each in periods if each.year]
    when = f"{named[0]} to {named[-1]}" if len(named) > 2 else " and ".join(named)
    return f"{name}, {when}" if when else name
