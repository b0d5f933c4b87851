"""DuckDB does the arithmetic. Its SQL is built from closed sets of words; all values are bound."""

from collections.abc import Sequence
from typing import get_args

import pyarrow as pa

from rag.core.tables import Aggregate, Comparison, Condition, Formula, Operator, RowQuery
from store.database import Cursor, scalar, staged

Column = Sequence[str | None] | Sequence[float | None]


def evaluate(cursor: Cursor, formula: Formula | float) -> float | None:
    """Work a formula out; None where it divides by nought."""
    numbers: list[float] = []
    result: float | None = scalar(cursor, f"SELECT {_expression(formula, numbers)}", numbers)
    return result


def query_rows(
    cursor: Cursor, columns: Sequence[Column], query: RowQuery
) -> list[tuple[str, float | None, list[int]]]:
    """Run a query over some columns. Return each group's name, its result and its rows' places."""
    assert query.aggregate in get_args(Aggregate) and query.order in ("", "ASC", "DESC")
    values: list[object] = []
    tests = [_test(each, values) for each in query.conditions]
    tests += [] if query.column is None else [f"c{query.column:d} IS NOT NULL"]
    measured = "*" if query.column is None else f"c{query.column:d}"
    call = "count(DISTINCT {})" if query.aggregate == "distinct" else f"{query.aggregate}({{}})"
    # Filtered here, a group with no passing row still counts as nought.
    result = f"{call.format(measured)} FILTER (passes)"
    is_grouped = query.group is not None
    ranking = f"rank() OVER (ORDER BY {result} {query.order})"
    sql = f"""
        SELECT {f"c{query.group:d}::VARCHAR" if is_grouped else "''"}, ({result})::DOUBLE,
               coalesce(list(place ORDER BY place) FILTER (passes), [])
        FROM (SELECT *, {" AND ".join(tests) or "true"} AS passes FROM sheet)
        {f"GROUP BY 1 HAVING {result} IS NOT NULL" if is_grouped else ""}
        {f"QUALIFY {ranking} <= {query.limit:d}" if query.limit else ""}
        ORDER BY {f"2 {query.order}," if query.order else ""} min(place)
    """
    named = {f"c{at}": pa.array(column) for at, column in enumerate(columns)}
    with staged(cursor, "sheet", place=range(len(columns[0])), **named):
        return cursor.execute(sql, values).fetchall()


def _expression(formula: Formula | float, numbers: list[float]) -> str:
    if not isinstance(formula, Formula):
        numbers.append(float(formula))
        return "?::DOUBLE"
    assert formula.operator in get_args(Operator)
    first, *others = (_expression(each, numbers) for each in formula.operands)
    if formula.operator == "abs":
        return f"abs({first})"
    others = [f"nullif({each}, 0)" for each in others] if formula.operator == "/" else others
    return f"({f' {formula.operator} '.join([first, *others])})"


def _test(condition: Condition, values: list[object]) -> str:
    assert condition.comparison in get_args(Comparison)
    values += condition.values
    tests = [f"c{condition.column:d} {condition.comparison} ?"] * len(condition.values)
    return f"({(' AND ' if condition.comparison == '<>' else ' OR ').join(tests)})"
