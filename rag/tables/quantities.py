"""Quantities: cells, and what is worked out from them, each with its formula."""

import ast
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from rag.core.tables import Formula, Operator
from rag.tables.lookup import Match, Operand, Tables, pick
from rag.tables.measures import Glossary
from rag.tables.series import Wanted

_OPERATORS: dict[type[ast.operator], Operator] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
}
_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}


class NoFigureError(Exception):
    """No cell surely is what a question needs."""


class Quantity(NamedTuple):
    """A formula over cells. `shown` is that formula with {} for each of `operands`.

    It `is_assumed` if the glossary chose the formula, which may not suit every company.
    """

    formula: Formula | float
    shown: str
    operands: tuple[Operand, ...] = ()
    unit: str = ""
    scale: int = 0
    is_assumed: bool = False

    @classmethod
    def of_cell(cls, operand: Operand) -> "Quantity":
        """Take a cell's figure, in ones."""
        cell = operand.cell
        in_ones = Formula("*", (cell.value or 0.0, 10.0**cell.scale))
        quantity = cls(in_ones, "{}", (operand,), cell.unit, cell.scale)
        return quantity.absolute() if operand.match.series.is_cost else quantity

    @classmethod
    def of_number(cls, number: float) -> "Quantity":
        """Take a constant."""
        return cls(float(number), f"{number:g}")

    def absolute(self) -> "Quantity":
        """Return it without its sign, since statements print costs with either."""
        if all((each.cell.value or 0) >= 0 for each in self.operands):
            return self
        return self._replace(formula=Formula("abs", (self.formula,)), shown=f"abs({self.shown})")

    def in_percent(self) -> "Quantity":
        """Return a fraction as a percentage."""
        return self._replace(formula=Formula("*", (self.formula, 100.0)), unit="%", scale=0)


def combine(operator: Operator, *parts: Quantity) -> Quantity:
    """Apply an operator. A sum keeps its unit, and a quotient of two figures has none."""
    figures = [each for each in parts if each.operands] or list(parts)
    if operator in "+-" and len({each.unit == "%" for each in figures}) > 1:
        raise NoFigureError
    is_ratio = operator == "/" and bool(parts[-1].operands)
    shown = (f"({each.shown})" if " " in each.shown else each.shown for each in parts)
    return Quantity(
        Formula(operator, tuple(each.formula for each in parts)),
        f" {_SIGNS[operator]} ".join(shown),
        tuple(operand for each in parts for operand in each.operands),
        unit="" if is_ratio else figures[0].unit,
        scale=0 if is_ratio else figures[0].scale,
        is_assumed=any(each.is_assumed for each in parts),
    )


def mean_of(parts: Sequence[Quantity]) -> Quantity:
    """Return the average of some quantities."""
    return combine("/", combine("+", *parts), Quantity.of_number(len(parts)))


class Variable(NamedTuple):
    """Something that has a quantity in each period: a row, a named measure, or a ratio of two."""

    name: str
    periods: list[Wanted]
    at: Callable[[Wanted], Quantity]

    @classmethod
    def of_matches(cls, matches: Sequence[Match], asked: Sequence[Wanted]) -> "Variable":
        """Read one series for all the periods where one has them, since its figures compare."""
        if not matches:
            raise NoFigureError
        dated = (each for each in matches if Wanted(0) not in each.periods)
        whole = [each for each in dated if all(period in each.periods for period in asked)]
        preferred = whole if whole and whole[0].score >= matches[0].score - 1 else matches

        def at(period: Wanted) -> Quantity:
            if not (operand := pick(preferred, period) or pick(matches, period)):
                raise NoFigureError
            return Quantity.of_cell(operand)

        return cls(preferred[0].series.title, sorted(preferred[0].periods, key=Wanted.in_time), at)

    def plus(self, other: "Variable") -> "Variable":
        """Add another to it, period by period."""

        def at(period: Wanted) -> Quantity:
            return combine("+", self.at(period), other.at(period))

        return Variable(f"{self.name} plus {other.name}", self.periods, at)


def of_formula(name: str, formula: str, unit: str, tables: Tables, qualifier: str = "") -> Variable:
    """Make a variable of a formula over the glossary's items and measures."""
    glossary, tree = tables.glossary, _parsed(formula)

    @cache
    def item(id_: str) -> Variable:
        return Variable.of_matches(tables.of_item(glossary.items[id_], qualifier), ())

    def at(period: Wanted) -> Quantity:
        quantity = _walk(tree, period, glossary, item, depth=0)
        with_unit = quantity._replace(unit=unit or quantity.unit)
        return quantity.in_percent() if unit == "%" else with_unit

    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    first = next((id_ for each in names for id_ in glossary.items_of(each)), None)
    if first is None:
        raise NoFigureError
    return Variable(name, item(first).periods, at)


def _walk(
    node: ast.expr, period: Wanted, glossary: Glossary, item: Callable[[str], Variable], depth: int
) -> Quantity:
    walk = partial(_walk, glossary=glossary, item=item, depth=depth)
    match node:
        case ast.Constant(value=int() | float() as number):
            return Quantity.of_number(number)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return combine(_OPERATORS[type(operator)], walk(left, period), walk(right, period))
        case ast.Name(id_) if id_ in glossary.items:
            return item(id_).at(period)
        case ast.Name(id_) if id_ in glossary.measures and depth < len(glossary.measures):
            return walk(_parsed(glossary.measures[id_].formula), period, depth=depth + 1)
        case ast.Call(ast.Name(function), [inner]):
            return _call(function, partial(walk, inner), period)
    raise NoFigureError


def _call(function: str, inner: Callable[[Wanted], Quantity], period: Wanted) -> Quantity:
    if function == "abs":
        return inner(period).absolute()
    if function == "average":
        return mean_of([inner(period.before), inner(period)])
    if function == "change":
        return combine("-", inner(period), inner(period.before))
    if function != "optional":
        raise NoFigureError
    try:
        return inner(period)
    except NoFigureError:
        return Quantity(0.0, "0, for a row not found")


def _parsed(formula: str) -> ast.expr:
    """Parse a formula into a tree, which is only ever walked and never run."""
    try:
        return ast.parse(formula.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        raise NoFigureError from None
