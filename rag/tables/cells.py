"""Reading a document's tables as facts: each cell with its row, column, period, unit and scale."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from rag.core.documents import Document, Span
from rag.core.tables import Cell, Table
from rag.tables.headers import (
    When,
    column_paths,
    count_header_rows,
    is_header,
    over_figures,
    scale_in,
    when_in,
)
from rag.text.figures import is_year, read_figure
from rag.text.table_rows import Offsets, cell_spans, tables_in

_LEAD_IN = 300  # characters
_CLOSES_SECTION = regex.compile(r"(?i)^(?:total|net cash)\b|^$")
_PER_SHARE = regex.compile(r"(?i)\bper\b.{0,25}\b(?:share|unit|ads|day)\b|\bEPS\b")
_IN_PERCENT = regex.compile(r"(?i)%|\bper\s?cent(?:age)?\b")
_NO_MONEY = regex.compile(
    r"(?i)\b(?:shares|number|days|ratio|employees|units|years(?! end)|headcount)\b"
)
_CURRENCY = regex.compile(r"\p{Sc}|\b(?:USD|EUR|GBP|CHF)|(?i:\bdollars\b)")
_IN_SCALE = regex.compile(r"(?i)\([^()]*\bin (?:thousand|million|billion)s[^()]*\)")
_UNSCALED = ("x", "days", "years")
_STRAY = frozenset(["$", "€", "£", "¥", ")", "%", ")%"])


class _Row(NamedTuple):
    texts: list[str]
    spans: list[Offsets]


def read_cells(document: Document) -> Iterator[Cell]:
    """Yield the cells of a document's tables."""
    ends, starts = [r.end for r in document.regions], [b.start for b in document.blocks]
    for number, (start, previous_end, rows) in enumerate(_whole_tables(document.text)):
        block = document.blocks[max(0, bisect_right(starts, start) - 1)]
        lead_in = document.text[max(previous_end, start - _LEAD_IN) : start]
        for cell in _cells_of(number, rows, block, lead_in):
            at = bisect_right(ends, cell.start)
            region = document.regions[at] if at < len(ends) else None
            yield cell._replace(page=region.page, box=region.box) if region else cell


def as_tables(cells: Sequence[Cell]) -> list[Table]:
    """Lay a document's cells out as grids again."""
    tables = []
    for number, group in groupby(cells, lambda cell: cell.table_number):
        own = list(group)
        names = dict(sorted({c.column_number: " ".join(c.column_path) for c in own}.items()))
        rows = (
            {cell.column_number: cell.text for cell in row}
            for _, row in groupby(own, lambda cell: cell.row_number)
        )
        grid = tuple(tuple(row.get(at, "") for at in names) for row in rows)
        tables.append(Table(number, own[0].caption, own[0].page, tuple(names.values()), grid))
    return tables


def _whole_tables(text: str) -> Iterator[tuple[int, int, list[_Row]]]:
    """Yield each table's start, the end of the one before, and its rows.

    A long table stands in pieces that repeat its header.
    """
    lines: list[Offsets] = []
    previous_end = 0
    for piece in [*tables_in(text), []]:
        is_next = lines and piece and not text[lines[-1][1] : piece[0][0]].strip()
        if is_next and text[slice(*lines[0])] == text[slice(*piece[0])]:
            lines += piece[1:]
            continue
        if lines:
            yield lines[0][0], previous_end, _rows(text, lines)
            previous_end = lines[-1][1]
        lines = piece


def _rows(text: str, lines: Sequence[Offsets]) -> list[_Row]:
    spans = [[(a + x, a + y) for x, y in cell_spans(text[a:b])] for a, b in lines]
    width = max(map(len, spans))
    rows = []
    for own, (_, end) in zip(spans, lines, strict=True):
        own = own + [(end, end)] * (width - len(own))
        texts = [text[a:b].replace("\\|", "|").replace("**", "") for a, b in own]
        rows.append(_Row(_with_signs(texts), own))
    return rows


def _with_signs(texts: list[str]) -> list[str]:
    """Give a figure the currency sign or the closing marks that have a cell of their own."""
    for at, text in enumerate(texts):
        is_closing = text[:1] in (")", "%")
        other = at - 1 if is_closing else at + 1
        if text in _STRAY and 0 < other < len(texts):
            joined = texts[other] + text if is_closing else text + texts[other]
            if read_figure(joined):
                texts[at], texts[other] = "", joined
    return texts


def _cells_of(number: int, rows: list[_Row], block: Span, lead_in: str) -> Iterator[Cell]:
    height = count_header_rows([row.texts for row in rows])
    header = over_figures([row.texts for row in rows], height)
    paths, section = column_paths(header), ""
    above = [line.strip("#* ") for line in lead_in.split("\n") if line.strip()][-4:]
    # A scale may be printed over one column only.
    scaled = [found[0] for path in paths if (found := _IN_SCALE.search(" ".join(path)))]
    caption = "\n".join(dict.fromkeys([*block.headings[-3:], *scaled[:1], *above, *paths[0]]))
    currency = _currency_in([*(text for row in rows[:12] for text in row.texts), *above[-1:]])
    in_percent: dict[int, bool] = {}  # a column's sign may stand in its first row only
    for row_number, (texts, spans) in enumerate(rows[height:]):
        if _is_header_of_periods(texts):
            paths, section = column_paths([*header[:-1], texts]), texts[0]
            continue
        label = texts[0]
        row_path = (section, label) if section else (label,)
        for at, (text, span) in enumerate(zip(texts, spans, strict=True)):
            cell = Cell(number, row_number, at, *span, text, caption, row_path, paths[at])
            cell = cell._replace(page=block.page)
            if text and (figure := read_figure(text)) and (at or not is_year(text)):
                is_percent = in_percent.setdefault(at, figure.unit == "%")
                in_percent[at] &= figure.unit in ("%", "")
                cell = cell._replace(value=figure.value, unit=figure.unit, scale=figure.scale or 0)
                yield _measured(_dated(cell), currency, is_percent)
            elif text:
                yield cell
        if label and not any(texts[1:]):
            section = label
        elif _CLOSES_SECTION.search(label):
            section = ""


def _currency_in(texts: Sequence[str]) -> str:
    found = _CURRENCY.search(" ".join(texts))
    return regex.sub("(?i)dollars", "$", found[0]) if found else ""


def _is_header_of_periods(texts: Sequence[str]) -> bool:
    """Tell whether a row in a table's body is a header, which holds from there on."""
    filled = list(filter(None, texts[1:]))
    return len(filled) > 1 and is_header(texts) and all(when_in(each).year for each in filled)


def _dated(cell: Cell) -> Cell:
    """Take the period from the column, or else the row, the section or the caption's last lines."""
    *_, before, last = ["", *cell.caption.split("\n")]
    places = [" ".join(cell.column_path), *reversed(cell.row_path), last, before]
    found = [when_in(each) for each in places]
    is_change = len({*regex.findall(r"(?:19|20)\d\d", places[0])}) > 1 and not found[0].year
    dated = When() if is_change else next((each for each in found if each.year), When())
    # A row's label may say "due in one year", which is no period of the table.
    lengths = (each for each in (dated, found[0], *found[-2:]) if each.months)
    length = next(lengths, dated)
    return cell._replace(
        year=dated.year,
        day=dated.day,
        months=length.months,
        quarter=dated.quarter or length.quarter,
    )


def _measured(cell: Cell, currency: str, is_in_percent_column: bool) -> Cell:
    """Give a bare figure the unit and the scale that its table states."""
    label, row, column = cell.row_path[-1], " ".join(cell.row_path), " ".join(cell.column_path)
    says_percent = _IN_PERCENT.search(column) and "amount" not in column.lower()
    is_like_first = is_in_percent_column and not _NO_MONEY.search(label)
    says_percent = says_percent or regex.search(r"(?i)\bpercent(?:age)?\b.*:$", cell.row_path[0])
    is_percent = is_like_first or says_percent or regex.search(r"\(%\)|%$", label)
    if cell.unit == "%" or (is_percent and not cell.unit):
        return cell._replace(unit="%")
    is_per_share = _PER_SHARE.search(row) and not regex.search(r"(?i)\bshares\b", row)
    is_money = is_per_share or not _NO_MONEY.search(f"{label} {column}")
    is_money = is_money and not regex.search(r"(?i)\bshares\b.*:$", cell.row_path[0])
    unit = cell.unit or (currency if is_money else "")
    if is_per_share or _PER_SHARE.search(column.split("except")[0]) or unit in _UNSCALED:
        return cell._replace(unit=unit)
    stated = map(scale_in, (label, column, row, *reversed(cell.caption.split("\n"))))
    return cell._replace(unit=unit, scale=cell.scale or next(filter(None, stated), 0))
