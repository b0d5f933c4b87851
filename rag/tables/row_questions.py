"""Reading a question about a sheet's rows: count, filter, group, add up and sort."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import regex

from rag.core.tables import Aggregate, Cell, Condition, RowQuery
from rag.tables.lookup import FILLER
from rag.tables.series import terms_of
from rag.text.limits import limits_in
from rag.text.periods import periods_in
from rag.text.words import key_of

_COUNT = regex.compile(
    r"(?i)\b(?:how\s+many|(?:number|count)\s+of|count)\s+(?P<noun>\w+(?:\s+\w+){0,2})"
)
_EXTREME = regex.compile(
    r"(?i)\b(?:(?P<most>most|highest|largest|biggest|greatest|top|maximum|best)"
    r"|least|fewest|lowest|smallest|bottom|minimum|cheapest)\b(?:\s+(?P<limit>\d+|two|three|five|ten)\b)?"
)
_AGGREGATE = regex.compile(r"(?i)\b(?:(?P<avg>average|mean)|total|sum|altogether)\b")
_GROUP = regex.compile(r"(?i)\b(?:by|per|for\s+each|each|every)\s+(\w+(?:\s+\w+)?)")
_WHICH = regex.compile(r"(?i)\b(?:which|who|what(?!\s+(?:is|was|are|were)\b))\s*(\w+)?")
_NEGATED = regex.compile(r"(?i)\b(?:not|never|except|other than|aren t|isn t)(?: \w+)? $")
_IS_TOTAL = regex.compile(r"(?i)\W*(?:(?:grand |sub)?total|consolidated|worldwide|sum)\b|\W*$")
_PLAIN_WORDS = terms_of(
    "rows entries records items list receive received place placed sort rank still now"
)
_NUMBERS = {"two": 2, "three": 3, "five": 5, "ten": 10}
_LONGEST_VALUE = 60
_MOSTLY = 0.7


@dataclass(frozen=True)
class Sheet:
    """Rows under named columns. `cells` has a cell of each row, if they come from a table."""

    caption: str
    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    cells: Sequence[Mapping[int, Cell]] = ()

    @cached_property
    def numeric(self) -> list[int]:
        """The places of the columns of figures."""
        return [at for at, own in enumerate(self.columns) if any(isinstance(x, float) for x in own)]


def sheets_of(cells: Sequence[Cell], name: str) -> Iterator[Sheet]:
    """Yield a document's tables as sheets, without their sections' and totals' rows."""
    tables: dict[int, dict[int, dict[int, Cell]]] = defaultdict(lambda: defaultdict(dict))
    for cell in cells:
        tables[cell.table_number][cell.row_number][cell.column_number] = cell
    for table in tables.values():
        rows = [
            r
            for r in table.values()
            if len(r) > 1 and not _IS_TOTAL.match(r[0].text if 0 in r else "")
        ]
        places = sorted({at for row in rows for at in row})
        if len(rows) > 1:
            rows = [{n: row[at] for n, at in enumerate(places) if at in row} for row in rows]
            own = [[row[n] for row in rows if n in row] for n in range(len(places))]
            columns = [
                _column([row.get(n) for row in rows], is_first=not n) for n in range(len(places))
            ]
            names = [" ".join(each[0].column_path) for each in own]
            yield Sheet(f"{name}\n{own[0][0].caption}", names, columns, rows)


def sheet_of_records(
    name: str, titles: Sequence[str], records: Sequence[Mapping[str, Any]]
) -> Sheet:
    """Make a sheet of records' titles and plain fields."""
    fields = list(
        dict.fromkeys(
            k for each in records for k, v in each.items() if not isinstance(v, list | dict)
        )
    )
    columns: list[Sequence[Any]] = [titles]
    for field in fields:
        values = [each.get(field) for each in records]
        is_numeric = all(type(x) in (int, float, type(None)) for x in values)
        columns.append(
            [None if x is None else float(x) if is_numeric else _as_text(field, x) for x in values]
        )
    return Sheet(name, ["name", *(field.replace("_", " ") for field in fields)], columns)


def asks_about_rows(subject: str) -> bool:
    """Tell whether a question has a word for counting, adding up or ranking."""
    return any(each.search(subject) for each in (_COUNT, _EXTREME, _AGGREGATE))


def read_row_query(question: str, subject: str, sheet: Sheet) -> tuple[RowQuery, int] | None:
    """Read a question as a query of a sheet, if the sheet accounts for all of its words.

    Return too how many of those words name its columns and values.
    """
    conditions, rest = _conditions(subject, sheet)
    extreme, count, total = (each.search(rest) for each in (_EXTREME, _COUNT, _AGGREGATE))
    words = _EXTREME.sub(" ", rest)
    column = _figure_column(words, question, sheet, is_sure=not count)
    group = _named_column("".join(_GROUP.findall(rest)[:1]), sheet)
    which = _WHICH.search(rest)
    if extreme and which and group is None:
        group = _named_column(which[1] or "", sheet) or 0
    may_lack = terms_of(which[1] or "") if extreme and which else frozenset()
    query = _query(column, group, extreme, bool(count), total)
    named = terms_of(" ".join(sheet.names[at] for at in (column, group) if at is not None))
    asked = terms_of(
        regex.sub(r"(?i)\b(?:how many|count|average|mean|sum|altogether)\b", " ", words)
    )
    lacking = (
        asked - named - terms_of(" ".join([sheet.caption, *sheet.names])) - FILLER - _PLAIN_WORDS
    )
    is_figure_counted = (
        count
        and column is None
        and _figure_column(count["noun"], question, sheet, is_sure=True) is not None
        and terms_of(count["noun"]).isdisjoint(terms_of(sheet.caption))
    )
    if (
        query is None
        or lacking - may_lack
        or is_figure_counted
        or not (asked - FILLER or conditions)
    ):
        return None
    return query._replace(conditions=conditions), len(conditions) + len(asked & named)


def _query(
    column: int | None,
    group: int | None,
    extreme: regex.Match[str] | None,
    is_count: bool,
    total: regex.Match[str] | None,
) -> RowQuery | None:
    aggregate: Aggregate = "count" if column is None else "avg" if total and total["avg"] else "sum"
    if extreme:
        limit = _NUMBERS.get((extreme["limit"] or "").lower()) or int(extreme["limit"] or 1)
        if column is None and not group:
            return None
        return RowQuery(
            aggregate, column, (), group or 0, "DESC" if extreme["most"] else "ASC", max(limit, 1)
        )
    is_meant = is_count if column is None else bool(total)
    return RowQuery(aggregate, column, (), group) if is_meant else None


def _conditions(subject: str, sheet: Sheet) -> tuple[tuple[Condition, ...], str]:
    """Find the limits and the values of cells that a question names. Return too the rest of it."""
    conditions = []
    for limit in reversed(limits_in(subject)):
        column = _figure_column(
            subject[max(0, limit.start - 30) : limit.end + 15], "", sheet, is_sure=True
        )
        if column is not None:
            conditions += [Condition(column, sign, (value,)) for sign, value in limit.tests]
            subject = subject[: limit.start] + subject[limit.end :]
    text = f" {key_of(subject)} "
    for at, own in enumerate(sheet.columns):
        values = {x for x in own if isinstance(x, str) and 0 < len(key_of(x)) <= _LONGEST_VALUE}
        named = [
            x
            for x in sorted(values, key=len, reverse=True)
            if f" {key_of(x)} " in text and terms_of(x)
        ]
        named = [
            x
            for n, x in enumerate(named)
            if not any(
                key_of(x) != key_of(y) and f" {key_of(x)} " in f" {key_of(y)} " for y in named[:n]
            )
        ]
        if named:
            is_negated = _NEGATED.search(text[: text.index(f" {key_of(named[0])} ") + 1])
            conditions.append(Condition(at, "<>" if is_negated else "=", tuple(named)))
            text = text.replace(is_negated[0], "") if is_negated else text
        for value in named:
            text = text.replace(f" {key_of(value)} ", " ")
    return tuple(conditions), text


def _figure_column(words: str, question: str, sheet: Sheet, *, is_sure: bool) -> int | None:
    """Find the one column of figures that some words name, in the year that is asked for."""
    asked, years = terms_of(words), {each.year for each in periods_in(question) if each.year}
    fitting = [at for at in sheet.numeric if _is_of(sheet, at, years)]
    scores = {
        at: (len(asked & (own := terms_of(sheet.names[at]))), -len(own - asked)) for at in fitting
    }
    best = [at for at in scores if scores[at] == max(scores.values())]
    is_named = (
        bool(best) and scores[best[0]][0] > 0 and scores[best[0]][1] >= (-1 if is_sure else 0)
    )
    if not is_sure:
        return None
    is_only = len(best) == 1 and (len(fitting) == 1 or (years and not scores[best[0]][1]))
    is_about_size = (
        regex.search(r"(?i)\b(?:value|amount|worth|size|spent)\b", words)
        or years
        or (_EXTREME.search(question)
        and not regex.search(r"(?i)\b(?:most|fewest)\b", question))
    )
    return best[0] if len(best) == 1 and (is_named or (is_only and is_about_size)) else None


def _is_of(sheet: Sheet, column: int, years: set[int]) -> bool:
    cell = next((row[column] for row in sheet.cells if column in row), None)
    return (
        not years
        or not cell
        or (cell.year in years and cell.months in (None, 12))
        or (not cell.year
        and not any(c.year for c in sheet.cells[0].values()))
    )


def _named_column(words: str, sheet: Sheet) -> int | None:
    asked = terms_of(words)
    named = (at for at, name in enumerate(sheet.names) if asked & terms_of(name))
    return next((at for at in named if at not in sheet.numeric), None)


def _column(cells: Sequence[Cell | None], *, is_first: bool) -> list[Any]:
    filled = [each for each in cells if each]
    if not is_first and sum(each.value is not None for each in filled) >= _MOSTLY * len(filled):
        return [each and each.value for each in cells]
    return [each and each.text for each in cells]


def _as_text(field: str, value: object) -> str:
    """Spell a flag so that "in stock" finds it."""
    name = field.replace("_", " ")
    return (name if value else f"not {name}") if isinstance(value, bool) else str(value)
