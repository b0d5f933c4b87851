"""Tables as Markdown, whichever format they came from."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rag.text.encoding import clean

# Rows of cells. A cell that spans rows, or columns of the header, stands in each of them.
Grid = Sequence[Sequence[str]]


def table_lines(grid: Grid, header_rows: int = 1) -> Iterator[str]:
    """Yield a header, its rule, and a line for each row. Stacked header cells are joined."""
    header_rows = max(1, min(header_rows, len(grid) - 1))
    columns = zip_longest(*grid[:header_rows], fillvalue="")
    header = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
    width = max(map(len, grid))
    yield _line(header, width)
    yield "|-" * width + "|"
    yield from (_line(row, width) for row in grid[header_rows:])


def _line(cells: Sequence[str], width: int) -> str:
    flat = (" ".join(clean(cell).split()).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(flat)} |" + "  |" * (width - len(cells))
