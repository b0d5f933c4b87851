"""Reading a question for a figure: what it names, in which periods, and what to do with that."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import regex

from rag.tables.headers import when_in
from rag.tables.lookup import FILLER, Operand, Tables
from rag.tables.quantities import NoFigureError, Quantity, Thing, combine, mean_of, of_formula
from rag.tables.series import Wanted, terms_of, without_periods
from rag.text.periods import dates_in, periods_in

_ASKS = regex.compile(
    r"(?i)\b(?:what(?:['’]s)?|(?:by\s+)?how\s+(?:much|many|high|large|big|fast)|which|calculate"
    r"|compute|compare)\b"
)
_WANTS_WORDS = regex.compile(
    r"(?i)\b(?:why|drove|drivers?|caused?|reasons?|explain|describe|defined?\s+by|means?|includes?"
    r"|consists?|policy|affect\w*|say|expect\w*|guidance|forecast|outlook|will)\b"
    r"|^\W*(?:who|where|when|is|are|does|do|did|has|have|can|was|were)\b(?!.*\b(?:what|how)\b)"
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
_AVERAGE = regex.compile(
    r"(?i)(?:\b(?P<years>\d|two|three|four|five)[\s-]+years?\s+)?\b(?:average|mean)\b"
)
_SUM = regex.compile(r"(?i)\b(?:sum|combined|altogether|together|cumulative)\b")
_EXTREME = regex.compile(
    r"(?i)\b(?:which|what)\s+(?:fiscal\s+)?year\b(?P<rest>.*?)\b(?:(?P<most>highest|largest|greatest"
    r"|biggest|most|higher|larger|greater)|lowest|smallest|least|lower|smaller)\b"
)
_SHARE = r"(?:percent(?:age)?|%|share|proportion|fraction)"
_RATIOS = [
    regex.compile(each, regex.IGNORECASE)
    for each in (
        rf"(?P<part>.+)\bas\s+(?:an?\s+)?{_SHARE}\s+of\b(?P<whole>.+)",
        rf".*?{_SHARE}\s+of\b(?P<whole>.+?)\b(?:is|was|were|are|came|comes|did)\b"
        r"(?:\s+(?:made\s+up\s+of|from|accounted\s+for\s+by))?(?P<part>.+?)(?:\b(?:make\s+up|account\s+for)\b.*)?",
        rf".*?{_SHARE}(?:\s+constitution)?\W+(?:in\s+percentage\W+)?of\b(?P<part>.+?)"
        r"\b(?:out\s+of|over|in|to|among|within)\b(?P<whole>.*\p{L}.*)",
        r".*?\b(?P<plain>ratio)\s+of\b(?P<part>.+?)\b(?:to|over|against)\b(?P<whole>.+)",
        r"(?P<part>.+?)\bto\b(?P<whole>.+?)\b(?P<plain>ratio)\b.*",
    )
]
_BETWEEN = regex.compile(r"(?i).*?\bbetween\b(?P<first>.+)\band\b(?P<second>.+)")
_DEFINITION = regex.compile(
    r"(?i)\b(?:is\s+defined|define\b.{1,60}?)\s+as:?\s*(?P<formula>.+?)(?:\.\s|\.?$)"
)
_RANGE = regex.compile(r"(?i)\s*(?:[-–]|to|through)\s*")
_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5}


class Result(NamedTuple):
    """A quantity, what it is, and any other way of putting it, such as a change in percent."""

    quantity: Quantity
    label: str
    also: Quantity | None = None
    is_change: bool = False
    compared: tuple[Operand, ...] = ()


def asks_for_a_figure(subject: str) -> bool:
    """Tell whether a question may be answered by a number, and does not ask for reasons."""
    is_bare = len(subject.split()) <= 8 and not subject.endswith("?")
    return bool(_ASKS.search(subject) or is_bare) and not _WANTS_WORDS.search(_clause(subject))


def work_out(question: str, subject: str, tables: Tables) -> list[Result]:
    """Find the figures that a question asks for, or raise a NoFigureError.

    `subject` is the question without the names of its documents.
    """
    sentence = next((each for each in regex.split(r"(?<=\?)", question) if "?" in each), question)
    reader = _Reader(without_periods(_clause(subject)), _periods_asked(sentence), tables, question)
    is_range = _is_range(sentence)
    if len(reader.asked) <= 1 and (results := reader.literal()):
        return results
    if match := _EXTREME.search(subject):
        return reader.extreme(
            without_periods(subject[match.end() :] + match["rest"]), bool(match["most"])
        )
    if match := _CHANGE.search(reader.text):
        return [reader.change(match)]
    if match := _AVERAGE.search(reader.text):
        return [reader.average(match, is_range)]
    if match := _SUM.search(reader.text) or (
        reader.asked[1:] and regex.search(r"(?i)\btotal\b.*\bboth\b", reader.text)
    ):
        return [reader.total(_SUM.sub(" ", reader.text), is_range)]
    return reader.plain(reader.thing(reader.text))


def _clause(subject: str) -> str:
    """Keep what follows the last word that asks, less any remark on the answer's form."""
    asks = [
        each for each in _ASKS.finditer(subject) if each[0].lower() != "which" or not each.start()
    ]
    text = (
        subject[asks[-1].end() :]
        if asks and asks[-1].start() > 0 and regex.search(r"[,:]\s*$", subject[: asks[-1].start()])
        else _ASKS.sub(" ", subject, 1)
    )
    return _ON_FORM.sub(" ", text)


def _periods_asked(text: str) -> list[Wanted]:
    text = regex.sub(r"\b((?:19|20)\d\d)/(?:\d\d)?(\d\d)\b", lambda y: y[1][:2] + y[2], text)
    found, months = periods_in(text), when_in(without_periods(text)).months
    quarter = next((each.quarter for each in found if each.quarter), None)
    years = [each.year for each in found if each.year]
    asked = []
    for each in found:
        own = each.quarter or (quarter if not each.is_fiscal else None)
        length = when_in(text[each.start : each.end]).months if each.quarter else None
        if months in (6, 9) and not own:
            own, length = months // 3, months
        if months == 3 and not own and (days := dates_in(text)):
            own = (days[0].date.month + 2) // 3
        if year := each.year or (years[0] if years else None):
            asked.append(Wanted(year, own, (length if length in (3, 6, 9) else 3) if own else 12))
    return sorted(set(asked), key=lambda each: (each.year, each.quarter or 5))


def _is_range(text: str) -> bool:
    found = periods_in(text)
    is_joined = len(found) == 2 and _RANGE.fullmatch(text, found[0].end, found[1].start)
    return bool(is_joined or regex.search(r"(?i)\bbetween\b", text))


class _Reader(NamedTuple):
    """A question's words, with its periods blanked, and those periods."""

    text: str
    asked: list[Wanted]
    tables: Tables
    question: str

    def literal(self) -> list[Result]:
        """Look up a row whose own label has the word for an operation, as "Average price" has."""
        found = [each.search(self.text) for each in (_CHANGE, _AVERAGE, _SUM)]
        words = frozenset[str]().union(*(terms_of(each[0]) for each in found if each))
        matches = self.tables.matching(self.text) if words else []
        if matches := [each for each in matches if words <= terms_of(each.series.name)]:
            with suppress(NoFigureError):
                return self.plain(Thing.of_matches(matches, self.asked))
        return []

    def plain(self, thing: Thing) -> list[Result]:
        """Give a thing in each period that is asked for, or else in its latest."""
        return [Result(thing.at(each), _label(thing.name, each)) for each in self._or_latest(thing)]

    def change(self, match: regex.Match[str]) -> Result:
        """Subtract the earlier figure from the later, or one thing from another."""
        rest = self.text[: match.start()] + " " + self.text[match.end() :]
        if len(self.asked) <= 1 and (pair := _BETWEEN.fullmatch(rest)) and terms_of(pair["second"]):
            first, second = self.thing(pair["first"]), self.thing(pair["second"])
            [period] = self._or_latest(first)
            label = _label(f"{first.name} less {second.name}", period)
            return Result(combine("-", first.at(period), second.at(period)), label)
        thing = self.thing(rest)
        if len(self.asked) > 2 or not self._or_latest(thing)[-1].year:
            raise NoFigureError
        *earlier, end = self._or_latest(thing)
        start = earlier[0] if earlier else end.before
        amount = combine("-", thing.at(end), thing.at(start))
        percent = combine("/", amount, thing.at(start).absolute()).in_percent()
        label = f"change in {thing.name} from {start} to {end}"
        wants_percent = match["percent"] or regex.search(
            r"(?i)\bin\s+(?:units\s+of\s+)?percent", self.question
        )
        first, second = (
            (percent, amount) if wants_percent and amount.unit != "%" else (amount, percent)
        )
        return Result(first, label, second, is_change=True)

    def average(self, match: regex.Match[str], is_range: bool) -> Result:
        """Average a thing over the periods named; over its year and the one before, if only one is."""
        thing = self.thing(self.text[: match.start()] + " " + self.text[match.end() :])
        count = _NUMBERS.get((match["years"] or "").lower()) or int(match["years"] or 2)
        periods = self._filled(is_range) or [each for each in thing.periods if not each.quarter]
        if len(periods) == 1 or (match["years"] and not self.asked):
            periods = [
                periods[-1]._replace(year=periods[-1].year - n) for n in reversed(range(count))
            ]
        if len(periods) < 2:
            raise NoFigureError
        return Result(
            mean_of([thing.at(each) for each in periods]), _label(f"average {thing.name}", *periods)
        )

    def total(self, text: str, is_range: bool) -> Result:
        """Add a thing up over the periods named, or two things in one period."""
        thing = self.thing(text)
        periods = self._filled(is_range) or self._or_latest(thing)
        name = f"sum of {thing.name}" if periods[1:] else thing.name
        return Result(combine("+", *(thing.at(each) for each in periods)), _label(name, *periods))

    def extreme(self, text: str, is_most: bool) -> list[Result]:
        """Give a thing in each of its years, for the largest or the smallest to be picked."""
        thing = self.thing(text)
        periods = self.asked if self.asked[1:] else [p for p in thing.periods if not p.quarter]
        word = "highest" if is_most else "lowest"
        return [
            Result(thing.at(each), f"{_label(thing.name, each)}, the {word}") for each in periods
        ]

    def thing(self, phrase: str) -> Thing:
        """Find what a phrase names: a row, a measure, a ratio, or two rows together."""
        if definition := _DEFINITION.search(self.question):
            return self._defined(phrase, definition["formula"])
        with suppress(NoFigureError):
            return self._simple(phrase)
        for match in filter(None, (each.fullmatch(phrase) for each in _RATIOS)):
            with suppress(NoFigureError):
                return self._ratio(match)
        return self._together(phrase)

    def _simple(self, phrase: str) -> Thing:
        """A printed row comes before a formula, unless a margin's row is an amount."""
        glossary, matches = self.tables.glossary, self.tables.matching(phrase)
        named = glossary.named_in(regex.sub(r"\s*%\s*", lambda m: " " * len(m[0]), phrase))
        measure = next((glossary.measures[n.id] for n in named if n.kind == "measure"), None)
        if measure is None or not measure.formula:
            return Thing.of_matches(matches, self.asked)
        [span] = (
            {(n.start, n.end) for n in named[:] if n.kind == "measure"}
            if sum(n.kind == "measure" for n in named) == 1
            else [(0, 0)]
        )
        own = terms_of(phrase[slice(*span)]) - {"percent"}
        printed = [
            m
            for m in matches
            if own <= terms_of(f"{m.series.section} {m.series.name}")
            or (m.series.statement and not measure.unit)
        ]
        printed = [m for m in printed if (m.series.cells[0].unit == "%") == (measure.unit == "%")]
        if (
            printed
            and all(each in printed[0].periods for each in self.asked)
            and printed[0].score >= matches[0].score - 1
        ):
            thing = Thing.of_matches(printed, self.asked)
            if not any(x.rivals for p in self._or_latest(thing) for x in thing.at(p).operands):
                return thing
        rest = regex.sub(
            r"%|\([A-Z]+\)|\bratio\b", " ", phrase[: span[0]] + " " + phrase[span[1] :]
        )
        if not span[1]:
            raise NoFigureError
        return of_formula(
            measure.names[0],
            measure.formula,
            measure.unit,
            self.tables,
            rest if terms_of(rest) - FILLER else "",
        )

    def _ratio(self, match: regex.Match[str]) -> Thing:
        part, whole = self._or_together(match["part"]), self._simple(match["whole"])
        is_plain = bool(match.groupdict().get("plain"))

        def at(period: Wanted) -> Quantity:
            above, below = part.at(period), whole.at(period)
            if above.operands[0].cell == below.operands[0].cell:
                raise NoFigureError
            is_cost = (
                above.operands[0].match.series.statement and (above.operands[0].cell.value or 0) < 0
            )
            ratio = combine(
                "/",
                above.absolute() if is_cost and "income" not in part.name.lower() else above,
                below,
            )
            return ratio._replace(unit="x") if is_plain else ratio.in_percent()

        joint = "to" if is_plain else "as a percentage of"
        return Thing(
            f"{'ratio of ' if is_plain else ''}{part.name} {joint} {whole.name}", part.periods, at
        )

    def _or_together(self, phrase: str) -> Thing:
        with suppress(NoFigureError):
            return self._simple(phrase)
        return self._together(phrase)

    def _together(self, phrase: str) -> Thing:
        for cut in regex.finditer(r"(?i)\b(?:and|plus)\b", phrase):
            with suppress(NoFigureError):
                one, other = self._simple(phrase[: cut.start()]), self._simple(phrase[cut.end() :])
                if one.name != other.name and regex.search(
                    r"(?i)\b(?:sum|total|combined|plus|together|proportion|percentage)\b",
                    self.question,
                ):
                    return Thing(
                        f"{one.name} plus {other.name}",
                        one.periods,
                        lambda p, a=one, b=other: combine("+", a.at(p), b.at(p)),
                    )  # type: ignore[misc]
        raise NoFigureError

    def _defined(self, phrase: str, definition: str) -> Thing:
        """Follow the question's own formula, which is put in terms of the glossary's items."""
        text = regex.sub(
            r"(?i)\b(?:between|and)\s*(?=\)|$|\band\b|[-+*/])", " ", without_periods(definition)
        )
        for each in reversed([n for n in self.tables.glossary.named_in(text) if n.kind == "item"]):
            text = f"{text[: each.start]} {each.id} {text[each.end :]}"
        text = regex.sub(r"(?i)\b(?:total|unadjusted|between|and|net)\b", " ", text)
        text = regex.sub(
            r"(?i)\b(average|change)\s+(?:in\s+|of\s+)?(\w+)",
            lambda m: f"{m[1].lower()}({m[2]})",
            text,
        )
        text = regex.sub(r"\b(cost_of_sales|capex|dividends_paid)\b", r"abs(\1)", text)
        measures = self.tables.glossary.measures
        named = [
            measures[n.id] for n in self.tables.glossary.named_in(phrase) if n.kind == "measure"
        ]
        name, unit = (named[0].names[0], named[0].unit) if named else (" ".join(phrase.split()), "")
        return of_formula(f"{name}, as you define it", " ".join(text.split()), unit, self.tables)

    def _or_latest(self, thing: Thing) -> list[Wanted]:
        if self.asked and thing.periods != [Wanted(0)]:
            return self.asked
        if not thing.periods:
            raise NoFigureError
        caption = thing.at(thing.periods[-1]).operands[0].cell.caption
        if not all(str(each.year) in caption for each in self.asked) or self.asked[1:]:
            raise NoFigureError
        return thing.periods[-1:]

    def _filled(self, is_range: bool) -> list[Wanted]:
        if not is_range or len(self.asked) != 2:
            return self.asked
        first, last = self.asked
        return [first._replace(year=year) for year in range(first.year, last.year + 1)]


def _label(name: str, *periods: Wanted) -> str:
    listed: Sequence[Wanted] = [each for each in periods if each.year]
    when = f"{listed[0]} to {listed[-1]}" if len(listed) > 2 else " and ".join(map(str, listed))
    return f"{name}, {when}" if when else name
