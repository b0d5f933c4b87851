"""What a phrase of a question names: a row, a named measure, a ratio, or two rows together."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import regex

from rag.tables.lookup import FILLER, Match, Tables
from rag.tables.measures import Measure, Named
from rag.tables.quantities import NoFigureError, Quantity, Variable, combine, of_formula
from rag.tables.series import Wanted, terms_of, without_periods

_SHARE = r"(?:percent(?:age)?|%|share|proportion|fraction)"
_RATIOS = [
    regex.compile(each, regex.IGNORECASE)
    for each in (
        rf"(?:.*?{_SHARE}\s+of\b)??(?P<part>.+)\bas\s+(?:an?\s+)?{_SHARE}\s+of\b(?P<whole>.+)",
        rf".*?{_SHARE}\s+of\b(?P<whole>.+?)\b(?:is|was|were|are|came|comes|did|represented)\b"
        r"(?:\s+(?:made\s+up\s+of|from|by))?(?P<part>.+?)(?:\b(?:make\s+up|account\s+for)\b.*)?",
        rf".*?{_SHARE}\W+(?:in\s+percentage\W+)?of\b(?P<part>.+?)"
        r"\b(?:out\s+of|over|in|to|among|within)\b(?P<whole>.*\p{L}.*)",
        r".*?\b(?P<plain>ratio)\s+of\b(?P<part>.+?)\b(?:to|over|against)\b(?P<whole>.+)",
        r"(?P<part>.+?)\bto\b(?P<whole>.+?)\b(?P<plain>ratio)\b.*",
    )
]
_DEFINITION = regex.compile(
    r"(?i)\b(?:is\s+defined|define\b.{1,60}?)\s+as:?\s*(?P<formula>.+?)(?:\.\s|\.?$)"
)
_ADDS = regex.compile(r"(?i)\b(?:sum|total|combined|plus|together|proportion|percentage)\b")


class Phrases(NamedTuple):
    """Reads the phrases of one question, which asks about some periods."""

    question: str
    asked: Sequence[Wanted]
    tables: Tables

    def variable(self, phrase: str) -> Variable:
        """Find what a phrase names, or raise a NoFigureError."""
        if definition := _DEFINITION.search(self.question):
            return self._as_defined(phrase, definition["formula"])
        with suppress(NoFigureError):
            return self._row_or_measure(phrase)
        ratios = list(filter(None, (each.fullmatch(phrase) for each in _RATIOS)))
        for match in ratios:
            with suppress(NoFigureError):
                return self._ratio(match)
        if ratios:
            raise NoFigureError
        return self._two_rows(phrase)

    def periods_of(self, variable: Variable) -> Sequence[Wanted]:
        """Return the periods that are asked for, or else a variable's latest."""
        if self.asked and variable.periods != [Wanted(0)]:
            return self.asked
        if not variable.periods or len(self.asked) > 1:
            raise NoFigureError
        caption = variable.at(variable.periods[-1]).operands[0].cell.caption
        if not all(str(each.year) in caption for each in self.asked):
            raise NoFigureError
        return variable.periods[-1:]

    def _row_or_measure(self, phrase: str) -> Variable:
        """Take a printed row before a formula."""
        matches, named = self.tables.matching(phrase), self._measures_in(phrase)
        if not named or not (measure := self.tables.glossary.measures[named[0].id]).formula:
            return Variable.of_matches(matches, self.asked)
        if len(named) > 1:
            raise NoFigureError
        start, end = named[0].start, named[0].end
        with suppress(NoFigureError):
            return self._printed(measure, terms_of(phrase[start:end]) - {"percent"}, matches)
        rest = regex.sub(r"%|\([A-Z]+\)|\bratio\b", " ", f"{phrase[:start]} {phrase[end:]}")
        part = " ".join(word for word in rest.split() if terms_of(word) - FILLER)
        name = f"{part} {measure.names[0]}".strip()
        variable = of_formula(name, measure.formula, measure.unit, self.tables, part)
        return variable._replace(at=lambda period: variable.at(period)._replace(is_assumed=True))

    def _measures_in(self, phrase: str) -> list[Named]:
        named = self.tables.glossary.named_in(phrase.replace("%", " "))
        return [each for each in named if each.kind == "measure"]

    def _printed(self, measure: Measure, words: frozenset[str], matches: list[Match]) -> Variable:
        """Find a measure's own row. A "gross margin" that is an amount is not the percentage."""
        printed = [
            match
            for match in matches
            if (match.series.cells[0].unit == "%") == (measure.unit == "%")
            and words <= terms_of(f"{match.series.section} {match.series.name}")
            and match.score >= matches[0].score - 1
        ]
        variable = Variable.of_matches(printed, self.asked)
        quantities = map(variable.at, self.periods_of(variable))
        if any(operand.rivals for each in quantities for operand in each.operands):
            raise NoFigureError
        return variable

    def _ratio(self, match: regex.Match[str]) -> Variable:
        whole, is_plain = self._row_or_measure(match["whole"]), "plain" in match.groupdict()
        try:
            part = self._two_rows(match["part"])
        except NoFigureError:
            part = self._row_or_measure(match["part"])

        def at(period: Wanted) -> Quantity:
            above, below = part.at(period), whole.at(period)
            if above.operands[0].cell == below.operands[0].cell:
                raise NoFigureError
            ratio = combine("/", above, below)
            return ratio._replace(unit="x") if is_plain else ratio.in_percent()

        name = "ratio of {} to {}" if is_plain else "{} as a percentage of {}"
        return Variable(name.format(part.name, whole.name), part.periods, at)

    def _two_rows(self, phrase: str) -> Variable:
        cuts = regex.finditer(r"(?i)\b(?:and|plus)\b", phrase)
        for cut in cuts if _ADDS.search(self.question) else ():
            with suppress(NoFigureError):
                one, other = map(self._row_or_measure, (phrase[: cut.start()], phrase[cut.end() :]))
                if one.name != other.name:
                    return one.plus(other)
        raise NoFigureError

    def _as_defined(self, phrase: str, definition: str) -> Variable:
        """Follow the question's own formula, once it is put in terms of the glossary's items."""
        glossary, text = self.tables.glossary, without_periods(definition)
        for each in reversed([each for each in glossary.named_in(text) if each.kind == "item"]):
            text = f"{text[: each.start]} {each.id} {text[each.end :]}"
        text = regex.sub(r"(?i)\b(?:total|unadjusted|between|and|net)\b", " ", text)
        call = r"(?i)\b(average|change)\s+(?:in\s+|of\s+)?(\w+)"
        text = regex.sub(call, lambda match: f"{match[1].lower()}({match[2]})", text)
        named = [glossary.measures[each.id] for each in self._measures_in(phrase)]
        name, unit = (named[0].names[0], named[0].unit) if named else (" ".join(phrase.split()), "")
        return of_formula(f"{name}, as you define it", " ".join(text.split()), unit, self.tables)
