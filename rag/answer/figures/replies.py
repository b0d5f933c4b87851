"""Writing a computed reply: the figure first, then its formula, and the rows that it comes from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rag.answer.figures.citations import Citations
from rag.answer.result import Answer
from rag.tables.figure_questions import Result
from rag.tables.lookup import Operand
from rag.tables.quantities import NoFigureError, Quantity

TWO_FIT = "Two cells fit, and they differ. Say which is meant."
USUAL_FORMULA = "This is the usual formula. Check that its rows suit this company."
_SCALES = {0: "", 3: " thousand", 6: " million", 9: " billion"}


class Worked(NamedTuple):
    """A result with its value in ones, and the value of any other way of putting it."""

    result: Result
    value: float
    also: float | None = None


def figure_reply(
    draft: Answer, sides: Sequence[Sequence[Worked]], citations: Citations, *, is_scoped: bool
) -> Answer:
    """Write the reply. Where two cells fit a look-up it gives both, but never a sum over them."""
    operands = [x for side in sides for each in side for x in each.result.quantity.operands]
    shown = [each for side in sides for each in _wanted(side)]
    if rivals := [rival for each in operands for rival in each.rivals]:
        if len(operands) > 1 or len(rivals) > 1:
            raise NoFigureError
        operands += rivals
        shown, draft = list(map(_as_printed, operands)), draft.with_notes(TWO_FIT)
    if is_assumed := any(each.result.quantity.is_assumed for each in shown):
        draft = draft.with_notes(USUAL_FORMULA)
    with_owner = len(sides) > 1 or not is_scoped
    headlines = [_headline(each, citations, with_owner=with_owner) for each in shown]
    quantities = (each.result.quantity for each in shown)
    formulas = [f"= {citations.formula(each)}" for each in quantities if len(each.operands) > 1]
    lines = [(" or " if rivals else "; ").join(headlines), *formulas, *citations.rows(operands)]
    return replace(
        citations.fill(draft, lines),
        confidence="high" if is_scoped and not (rivals or is_assumed) else "medium",
        short_answer=" or ".join(map(_figure, shown)) if rivals or len(shown) == 1 else "",
    )


def amount(value: float, unit: str, scale: int, *, is_change: bool = False) -> str:
    """Write a figure that is given in ones, in its table's unit and scale."""
    number = value / 10**scale
    places = 2 if abs(number) >= 1 or not number else 4
    digits = f"{abs(number):,.{places}f}".rstrip("0").removesuffix(".")
    is_currency = bool(unit) and unit != "%" and not unit.islower()
    digits += "0" if is_currency and not scale and digits[-2:-1] == "." else ""
    sign = "-" if number < 0 else "+" if is_change and number else ""
    if is_currency:
        return f"{sign}{unit}{' ' if unit.isalpha() else ''}{digits}{_SCALES[scale]}"
    return f"{sign}{digits}{_SCALES[scale]}{unit if unit in ('%', 'x', '') else f' {unit}'}"


def _wanted(side: Sequence[Worked]) -> Sequence[Worked]:
    if not (rank := side[0].result.rank):
        return side
    best = (max if rank == "highest" else min)(side, key=lambda each: each.value)
    return [best._replace(result=best.result._replace(label=f"{best.result.label}, the {rank}"))]


def _as_printed(operand: Operand) -> Worked:
    source = operand.match.source
    where = f"in {source.card.label if source.card else source.passage.document}"
    where += f", page {operand.cell.page}" if operand.cell.page else ""
    label = ", ".join(filter(None, [operand.match.series.title, str(operand.period), where]))
    value = (operand.cell.value or 0) * 10**operand.cell.scale
    value = abs(value) if operand.match.series.is_cost else value
    return Worked(Result(Quantity.of_cell(operand), label), value)


def _figure(worked: Worked) -> str:
    quantity, _, also, is_change, _ = worked.result
    figure = amount(worked.value, quantity.unit, quantity.scale, is_change=is_change)
    if also is None or worked.also is None:
        return figure
    return f"{figure} ({amount(worked.also, also.unit, also.scale, is_change=True)})"


def _headline(worked: Worked, citations: Citations, *, with_owner: bool) -> str:
    """Write a figure with its unit, label and period."""
    operands = worked.result.quantity.operands
    card = operands[0].match.source.card
    owner = f", {card.parties[0].name}" if with_owner and card and card.parties else ""
    return f"{_figure(worked)}: {worked.result.label}{owner} {citations.marks(operands)}"
