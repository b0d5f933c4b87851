"""Lines of text on a page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from rag.core.tables import Box
from rag.ingest.readers.common.markdown_tables import Grid


@dataclass(frozen=True)
class Line:
    """A run of text on one baseline, with the type that most of it is set in."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool = False
    upright: bool = True
    is_mirrored: bool = field(default=False, kw_only=True)

    @property
    def box(self) -> Box:
        """Its four edges on the page."""
        if self.is_mirrored:
            return -self.right, self.top, -self.left, self.bottom
        return self.left, self.top, self.right, self.bottom

    @property
    def middle(self) -> float:
        """The height half way down it."""
        return (self.top + self.bottom) / 2

    def is_beside(self, other: "Line") -> bool:
        """Tell whether two lines stand at one height."""
        return abs(self.middle - other.middle) < 0.5 * max(self.size, other.size)

    def shares_column(self, other: "Line") -> bool:
        """Tell whether one line stands above or below some of the other."""
        return self.left < other.right and other.left < self.right


@dataclass(frozen=True)
class PageTable(Line):
    """A table, which takes its place in the reading order as one tall line."""

    grid: Grid = ()
    header_rows: int = 1
    row_boxes: tuple[Box, ...] = ()
    borders: tuple[float, ...] = ()  # an edge of each column
    cell_boxes: tuple[tuple[Box | None, ...], ...] = ()  # where those are known


@dataclass(frozen=True)
class Aside(Line):
    """Words that are a paragraph by themselves: about a picture, or a form's label and value."""


class Page(NamedTuple):
    """A page's lines, in the order in which they were drawn."""

    number: int
    height: float
    lines: list[Line]
    is_scan: bool = False


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Group lines by height, from the top, and each row from the left."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda each: each.middle):
        if rows and rows[-1][0].is_beside(line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda each: each.left) for row in rows]


def body_type(pages: Iterable[Page]) -> tuple[float, bool]:
    """Return the size and the boldness in which most text is set."""
    characters: Counter[tuple[float, bool]] = Counter()
    for page in pages:
        for line in page.lines:
            characters[line.size, line.bold] += len(line.text)
    return max(characters, key=characters.__getitem__, default=(0.0, False))
