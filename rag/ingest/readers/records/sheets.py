"""A sheet of cells as people fill it in: with titles above the header, gaps and margins."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from statistics import median_high
from typing import NamedTuple

from rag.core.records import FAQ
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.records.rows import RecordTable, described, read_records
from rag.text.encoding import clean
from rag.text.jsonl import JsonLine

_FIGURE = re.compile(r"\W*+\d[\d\W]*+")
_HEADER_WITHIN = 12  # rows
_LONGEST_TITLE = 120
_FAR_TOO_WIDE = 600  # characters in a header or a usual row, which must share a chunk


class Sheet(NamedTuple):
    """A sheet's name, if it has one of its own, and its rows of cells by number."""

    name: str
    rows: dict[int, list[str]]


def read_sheets(source: SourceFile, sheets: Sequence[Sheet], remarks: list[str]) -> ReadResult:
    """Read the rows that are records as such, and all else as one document of tables."""
    writer, tables = DocumentBuilder(), []
    for sheet in sheets:
        numbers = [number for number, row in sheet.rows.items() if any(map(str.strip, row))]
        if not numbers:
            continue
        rows, first = _with_header([[cell.strip() for cell in sheet.rows[n]] for n in numbers])
        unit = f"{sheet.name} row" if sheets[1:] else "row"
        tables.append(table := _as_table(source, rows[first:], numbers, unit.strip()))
        is_of_notes = len(sheets) > 1 and len(table.header) == 1
        table.are_records &= bool(table.lines) and not is_of_notes
        # A title above records says nothing by itself, but a note there may.
        if not table.are_records or first > 1:
            writer.close_sections()
            writer.heading(sheet.name, 2)
            _write(writer, rows[:first] if table.are_records else rows, first)
    reading = read_records([each for each in tables if each.are_records], remarks)
    rest = [writer.document()] if writer.blocks else []
    return replace(reading, documents=[*reading.documents, *rest], columns=described(tables))


def _as_table(
    source: SourceFile, rows: list[list[str]], numbers: list[int], unit: str
) -> RecordTable:
    width = max(map(len, rows))
    is_bare = source.kind == FAQ and any(cell.endswith(("?", "？")) for cell in rows[0][:1])
    header, body = ([], rows) if is_bare and len(rows[0][0].split()) > 1 else (rows[0], rows[1:])
    names: list[str] = []
    for number, name in enumerate([*header, *[""] * (width - len(header))], start=1):
        name = " ".join(name.split())
        names.append(f"{name or 'Column'} {number}" if not name or name in names else name)
    lines = [
        JsonLine(
            number, {name: clean(cell) for name, cell in zip(names, row, strict=False) if cell}
        )
        for number, row in zip(numbers[len(numbers) - len(body) :], body, strict=True)
        if row != header
    ]
    used = {name for line in lines for name in line.fields}
    return RecordTable(source, lines, unit, [name for name in names if name in used])


def _with_header(rows: list[list[str]]) -> tuple[list[list[str]], int]:
    """Return the rows with a header of two joined into one, and that one's place."""
    first = _header_of(rows)
    for top in range(max(0, first - 1), min(first + 1, len(rows) - 2)):
        if header := _stacked(rows[top], rows[top + 1]):
            return [*rows[:top], header, *rows[top + 2 :]], top
    return rows, first


def _write(writer: DocumentBuilder, rows: list[list[str]], first: int) -> None:
    """Write what stands above the header as text, and the rest as a table."""
    for at, row in enumerate(rows[:first]):
        text = " ".join(filter(None, row))
        if at == 0 and len(text) <= _LONGEST_TITLE:
            writer.heading(text, 3)
        else:
            writer.paragraph(text)
    used = sorted({at for row in rows[first:] for at, cell in enumerate(row) if cell})
    table = [[row[at] if at < len(row) else "" for at in used] for row in rows[first:]]
    sizes = [sum(len(cell) + 3 for cell in row) for row in table]
    if len(table) > 1 and sizes[0] + median_high(sizes[1:]) > _FAR_TOO_WIDE:
        for row in table[1:]:
            pairs = zip(table[0], row, strict=True)
            writer.paragraph("\n".join(f"- {name}: {cell}" for name, cell in pairs if cell))
    else:
        writer.table(table)


def _header_of(rows: list[list[str]]) -> int:
    """Find the first row that is about as full as the rest."""
    filled = [[at for at, cell in enumerate(row) if cell] for row in rows]
    counts = list(map(len, filled))
    least = min(max(counts), max(2, median_high(counts) * 0.6))
    first = next((at for at, count in enumerate(counts[:_HEADER_WITHIN]) if count >= least), 0)
    if first and filled[first - 1] == filled[first][1:] and _has_figure(rows[first]):
        return first - 1  # its corner is blank
    # Pairs such as "Account, 123" above a narrow table are as full, but stop short of its edge.
    edge = max(columns[-1] for columns in filled)
    wide = next(at for at, columns in enumerate(filled) if columns[-1] == edge)
    is_header = (
        first < wide < min(_HEADER_WITHIN, len(rows) - 1)
        and counts[wide] == max(counts) > max(counts[:wide])
        and not _has_figure(rows[wide])
        and _has_figure(rows[wide + 1])
        and filled[wide + 1][-1] == edge
    )
    return wide if is_header else first


def _stacked(upper: list[str], lower: list[str]) -> list[str] | None:
    """Join two rows into one header, if the upper names groups of the lower's columns."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    groups: list[tuple[str, list[str]]] = []
    for above, below in pairs:
        if not above and below and groups and groups[-1][1][-1] not in ("", groups[-1][0]):
            groups[-1][1].append(below)
        else:
            groups.append((above, [below]))
    wide = [set(names) for group, names in groups if group and len(names) > 1]
    is_repeated = any(len(left & right) > 1 for left, right in pairwise(wide))
    is_merged_down = any(above and above == below for above, below in pairs)
    if not (is_repeated or (wide and is_merged_down)):
        return None
    return [" ".join(dict.fromkeys((g, name))).strip() for g, names in groups for name in names]


def _has_figure(row: list[str]) -> bool:
    return any(map(_FIGURE.fullmatch, row))
