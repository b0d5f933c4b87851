"""A sheet of cells as people fill it in: with titles above the header, gaps and margins."""

import re
from itertools import pairwise, zip_longest
from statistics import median_high

from rag.ingest.readers.outline import Writer
from rag.ingest.readers.tables import Grid

_FIGURE = re.compile(r"\W*\d[\d\W]*")
_HEADER_WITHIN = 12  # rows
_LONGEST_TITLE = 120
_FAR_TOO_WIDE = 600  # characters in a header or a usual row, which must share a chunk


def write_sheet(writer: Writer, grid: Grid) -> None:
    """Write what stands above the header as text, and the rest as a table."""
    rows = [[cell.strip() for cell in row] for row in grid if any(map(str.strip, row))]
    if not rows:
        return
    first = _header_of(rows)
    for top in range(max(0, first - 1), min(first + 1, len(rows) - 2)):
        if header := _stacked(rows[top], rows[top + 1]):
            first, rows[top : top + 2] = top, [header]
            break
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
