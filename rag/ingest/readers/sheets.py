"""A sheet of cells as people fill it in: with titles above the header, gaps and margins."""

from statistics import median_high

from rag.ingest.readers.outline import Writer
from rag.ingest.readers.tables import Grid

_HEADER_WITHIN = 12  # rows
_LONGEST_TITLE = 120
_FAR_TOO_WIDE = 600  # characters in a header or a usual row, which must share a chunk


def write_sheet(writer: Writer, grid: Grid) -> None:
    """Write what stands above the header as text, and the rest as a table."""
    rows = [[cell.strip() for cell in row] for row in grid if any(map(str.strip, row))]
    if not rows:
        return
    filled = [sum(map(bool, row)) for row in rows]
    least = min(max(filled), max(2, median_high(filled) * 0.6))
    first = next((at for at, count in enumerate(filled[:_HEADER_WITHIN]) if count >= least), 0)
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
