"""The requests and replies on review grids."""

from typing import Self

from pydantic import BaseModel

from rag.core.filters import Filters
from rag.core.grid import Grid, GridCell, GridColumn
from rag.serve.messages import Located, Request


class GridRequest(Request, Filters):
    """Ask some questions of every document that passes the filters."""

    questions: list[str | GridColumn]


class Quoted(Located):
    """A passage that a cell cites, and the words in it that the value comes from."""

    quote: str


class CellReply(BaseModel):
    """What a document says to a question. `typed` is a number, a count of days or an ISO date."""

    question: str
    found: bool
    value: str
    typed: float | str | None
    confidence: str | None
    sources: list[Quoted]

    @classmethod
    def of(cls, cell: GridCell) -> Self:
        """Describe a filled cell."""
        sources = [Quoted.at(each.passage, quote=each.quote) for each in cell.sources]
        own = {name: getattr(cell, name) for name in cls.model_fields}
        return cls(**own | {"sources": sources})


class RowReply(BaseModel):
    """A document's cells, in the order of the questions."""

    document: str
    label: str
    collection: str
    cells: list[CellReply]


class GridReply(BaseModel):
    """A row for each document."""

    rows: list[RowReply]

    @classmethod
    def of(cls, grid: Grid) -> Self:
        """Describe a filled grid."""
        rows = [
            RowReply(
                document=row.document,
                label=row.label,
                collection=row.collection,
                cells=list(map(CellReply.of, row.cells)),
            )
            for row in grid.rows
        ]
        return cls(rows=rows)
