"""The figures in a sentence that a model wrote, and whether a calculation bears them out."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import regex

from rag.answer.figures.replies import Worked
from rag.retrieve.trace import Trace
from rag.tables.series import without_periods
from rag.text.figures import Figure, read_figure
from rag.text.words import words

_FIGURE = regex.compile(
    r"(?i)-?\p{Sc}?\d(?:[\d,.]*\d)?(?:\s?(?:%|(?:thousand|million|billion|percent)\b))?"
)
_FALLS = regex.compile(r"(?i)\b(?:decreased?|declined?|fell|fall|drop)\b")
_NEGATED = regex.compile(r"(?i)\b(?:not|no|never)\b|n['’]t\b")


class WrittenFigures(NamedTuple):
    """A sentence's figures, each with its decimal places, and the rest of it as a subject."""

    figures: Sequence[tuple[Figure, int]]
    subject: str

    @classmethod
    def of(cls, sentence: str, trace: Trace) -> Self:
        """Read a sentence, less the names of the documents that the question was about."""
        names = {word.key for word in words(trace.query)} - {w.key for w in words(trace.subject)}
        text, figures = without_periods(sentence), []
        for written in _FIGURE.findall(text):
            if figure := read_figure(written.lower().replace("percent", "%")):
                figures.append((figure, len("".join(regex.findall(r"\.(\d+)", written)))))
        rest = (word.surface for word in words(_FIGURE.sub(" ", text)) if word.key not in names)
        return cls([] if _NEGATED.search(sentence) else figures, " ".join(rest))

    def agree_with(self, worked: Sequence[Worked]) -> bool:
        """Tell whether each figure is the result, as it rounds, and a change goes the right way."""
        (result, value, also), *others = worked
        if others or any(each.rivals for each in result.quantity.operands):
            return False
        if result.is_change and (value < 0) != bool(_FALLS.search(self.subject)):
            return False
        values = [(value, result.quantity.unit)]
        values += [(also, result.also.unit)] if result.also and also is not None else []
        values = [(abs(x) if result.is_change else x, unit) for x, unit in values]
        return all(any(_rounds_to(*x, *figure) for x in values) for figure in self.figures)


def _rounds_to(value: float, unit: str, figure: Figure, places: int) -> bool:
    difference = abs(value / 10 ** (figure.scale or 0) - figure.value)
    return (unit == "%") == (figure.unit == "%") and difference <= 0.5 / 10.0**places
