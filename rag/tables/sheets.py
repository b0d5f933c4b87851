"""Sheets: a document's tables, or a file's records, as rows under named columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import regex

from rag.core.tables import Cell
from rag.tables.lookup import FEW_TABLES

Row = Mapping[int, Cell]

_IS_TOTAL = regex.compile(r"(?i)\W*(?:(?:grand |sub)?total|consolidated|worldwide|sum)\b|\W*$")
_MOSTLY = 0.7
_LONGEST_TITLE = 10  # words


@dataclass(frozen=True)
class Sheet:
    """Rows under named columns. `cells` has each row's cells, if they come from a table."""

    caption: str
    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    cells: Sequence[Row] = ()
    is_one_of_many: bool = False

    @cached_property
    def numeric(self) -> list[int]:
        """The places of the columns of figures."""
        return [at for at, own in enumerate(self.columns) if any(isinstance(x, float) for x in own)]

    @cached_property
    def is_by_period(self) -> bool:
        """Whether its columns are periods, as a statement's are. Its rows may then overlap."""
        return any(cell.year for row in self.cells for cell in row.values())

    def is_of(self, column: int, years: set[int]) -> bool:
        """Tell whether a column may be of one of some whole years."""
        if not (years and self.is_by_period):
            return True
        cell = next(row[column] for row in self.cells if column in row)
        return cell.year in years and cell.months in (None, 12)


def sheets_of(cells: Sequence[Cell], name: str) -> Iterator[Sheet]:
    """Yield a document's tables as sheets, without their sections' and totals' rows."""
    tables: dict[int, dict[int, dict[int, Cell]]] = defaultdict(lambda: defaultdict(dict))
    for cell in cells:
        tables[cell.table_number][cell.row_number][cell.column_number] = cell
    for table in tables.values():
        rows = [r for r in table.values() if len(r) > 1 and not _IS_TOTAL.match(_label(r))]
        places = sorted({at for row in rows for at in row})
        if len(rows) > 1:
            firsts = [next(row[at] for row in rows if at in row) for at in places]
            lines = firsts[0].caption.split("\n")
            titles = [each for each in lines if len(each.split()) <= _LONGEST_TITLE]
            yield Sheet(
                "\n".join([name, *titles]),
                [" ".join(cell.column_path) for cell in firsts],
                [_column([row.get(at) for row in rows], is_first=not at) for at in places],
                [{n: row[at] for n, at in enumerate(places) if at in row} for row in rows],
                is_one_of_many=len(tables) > FEW_TABLES,
            )


def sheet_of_records(
    name: str, titles: Sequence[str], records: Sequence[Mapping[str, Any]]
) -> Sheet:
    """Make a sheet of records' titles and plain fields."""
    pairs = (pair for record in records for pair in record.items())
    fields = dict.fromkeys(field for field, value in pairs if not isinstance(value, list | dict))
    columns: list[Sequence[Any]] = [titles]
    for field in fields:
        values = [record.get(field) for record in records]
        if all(type(each) in (int, float, type(None)) for each in values):
            columns.append([None if each is None else float(each) for each in values])
        else:
            columns.append([None if each is None else _as_text(field, each) for each in values])
    return Sheet(name, ["name", *(field.replace("_", " ") for field in fields)], columns)


def _label(row: Row) -> str:
    return row[0].text if 0 in row else ""


def _column(cells: Sequence[Cell | None], *, is_first: bool) -> list[Any]:
    filled = [each for each in cells if each]
    if not is_first and sum(each.value is not None for each in filled) >= _MOSTLY * len(filled):
        return [each and each.value for each in cells]
    return [each and each.text for each in cells]


def _as_text(field: str, value: object) -> str:
    """Spell a flag so that "in stock" finds it."""
    name = field.replace("_", " ")
    return (name if value else f"not {name}") if isinstance(value, bool) else str(value)
