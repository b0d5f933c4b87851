"""The cells of tables, and calculations over them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Box = tuple[float, float, float, float]  # left, top, right and bottom, in points


class Cell(NamedTuple):
    """A cell of a table's body, with all that says what it is.

    Attributes:
        table_number: Its table's place among the document's, from 0. So for its row and column.
        start: Its offset in the document's text, up to `end`.
        caption: The headings and words above its table, and the header of the labels' column.
        row_path: Any section that its row is in, and then its row's label.
        column_path: Its column's headers, from the top.
        value: The figure as printed; None for text.
        unit: A currency, "%" or the like; nothing if none is stated.
        scale: The power of ten that `value` is in, such as 6 for millions.
        year: The year that it is of, as its table names it.
        quarter: The quarter, if its table numbers it.
        months: How long its period is, if its table says.
        day: The day on which its period ends, as YYYY-MM-DD, if its table says.
    """

    table_number: int
    row_number: int
    column_number: int
    start: int
    end: int
    text: str
    caption: str
    row_path: tuple[str, ...]
    column_path: tuple[str, ...]
    value: float | None = None
    unit: str = ""
    scale: int = 0
    year: int | None = None
    quarter: int | None = None
    months: int | None = None
    day: str = ""
    page: int | None = None
    box: Box | None = None


@dataclass(frozen=True)
class Table:
    """A table as a grid of text. The first of `columns` is over the rows' labels."""

    number: int
    caption: str
    page: int | None
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


Operator = Literal["+", "-", "*", "/", "abs"]


class Formula(NamedTuple):
    """An operator over numbers and other formulas. Nothing else can be calculated."""

    operator: Operator
    operands: tuple["Formula | float", ...]


Comparison = Literal["=", "<>", "<", "<=", ">", ">=", "^@"]  # the last is "starts with"
Aggregate = Literal["count", "distinct", "sum", "avg"]


class Condition(NamedTuple):
    """A test of one column, which is given by its place. Several `values` are alternatives."""

    column: int
    comparison: Comparison
    values: tuple[str | float, ...]


class RowQuery(NamedTuple):
    """A question about rows: filter them, group them, aggregate a column, and keep the best few."""

    aggregate: Aggregate
    column: int | None = None
    conditions: tuple[Condition, ...] = ()
    group: int | None = None
    order: Literal["", "ASC", "DESC"] = ""
    limit: int | None = None
