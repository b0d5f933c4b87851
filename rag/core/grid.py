"""A review grid: a row for each document, and a column for each question."""

import re
from dataclasses import dataclass, field
from typing import Literal, Self

from rag.core.documents import Passage
from rag.core.filters import Filters

ColumnType = Literal["text", "yes or no", "date", "amount", "duration"]
Review = Literal["", "confirmed", "corrected"]

NOT_FOUND = "not found"
_YES_OR_NO = re.compile(r"(?i)(?:is|are|was|were|does|do|did|can|may|must|will|shall|has|have)\s")


@dataclass(frozen=True)
class GridColumn:
    """A question for every document, and the type of its values."""

    question: str
    type: ColumnType = "text"

    @classmethod
    def of(cls, question: str) -> Self:
        """Make a column of text, unless its question asks for a yes or a no."""
        return cls(question, "yes or no" if _YES_OR_NO.match(question.strip()) else "text")


@dataclass(frozen=True)
class GridSource:
    """A passage that a cell cites. `start` and `end` mark its quote in the passage's text."""

    passage: Passage
    start: int
    end: int

    @property
    def quote(self) -> str:
        """The words that the value comes from."""
        return self.passage.text[self.start : self.end]


@dataclass(frozen=True)
class GridCell:
    """What one document says to one question.

    Attributes:
        found: Whether the document answers it. None until the cell is filled.
        value: The short answer; nothing if none was found.
        typed: For sorting: a number, a count of days, or a date as YYYY-MM-DD.
        confidence: High, medium or low, in the answer or in there being none.
        sources: The evidence, best first.
        review: Whether a person has confirmed or corrected it.
        is_outdated: Whether the document has been stored anew since that review.
    """

    question: str
    found: bool | None = None
    value: str = ""
    typed: float | str | None = None
    confidence: Literal["high", "medium", "low"] | None = None
    sources: tuple[GridSource, ...] = ()
    review: Review = ""
    is_outdated: bool = False

    @property
    def standing(self) -> str:
        """Its review, or else its confidence."""
        of_version = " on an earlier version" if self.is_outdated else ""
        return self.review + of_version or self.confidence or ""

    @property
    def evidence(self) -> GridSource | None:
        """The source of its value. A value that a person gave has none."""
        is_read = self.found and self.review != "corrected" and not self.is_outdated
        return self.sources[0] if is_read and self.sources else None

    @property
    def shown(self) -> str:
        """Its value, or that it has none."""
        return self.value if self.found else "" if self.found is None else NOT_FOUND


@dataclass(frozen=True)
class GridRow:
    """A document with its cells, in the order of the columns. `label` is from its card."""

    document: str
    label: str
    collection: str
    location: str
    cells: tuple[GridCell, ...]


@dataclass(frozen=True)
class Grid:
    """Some questions, asked of each document that passes some filters."""

    columns: tuple[GridColumn, ...]
    filters: Filters = field(default_factory=Filters)
    rows: tuple[GridRow, ...] = ()
    name: str = ""

    @property
    def unfilled(self) -> int:
        """How many cells are still to be filled."""
        return sum(cell.found is None for row in self.rows for cell in row.cells)
