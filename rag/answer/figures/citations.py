"""Citing cells: the passages that they stand in, and their rows under their headers."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from rag.answer.result import Answer, Source
from rag.core.documents import Passage
from rag.core.tables import Cell
from rag.retrieve.index.corpus import Corpus
from rag.tables.lookup import Operand
from rag.tables.quantities import Quantity


@dataclass
class Citations:
    """Numbers the passages that a reply's cells stand in, and marks the cells in them."""

    corpus: Corpus
    first_number: int
    _sources: dict[int, Source] = field(default_factory=dict)

    def cite(self, document: Passage, cell: Cell) -> str:
        """Return the citation of a cell of some document."""
        rows = np.flatnonzero(self.corpus.documents == document.document_id)
        starts = self.corpus.values("start", rows)
        row = rows[max(0, bisect_right(starts, cell.start) - 1)]
        [passage] = self.corpus.passages([row])
        return self.cite_passage(passage, (cell.start - passage.start, cell.end - passage.start))

    def cite_passage(self, passage: Passage, *quotes: tuple[int, int]) -> str:
        """Return the citation of a passage."""
        new = Source(self.first_number + len(self._sources), passage, True)
        source = self._sources.get(passage.id, new)
        self._sources[passage.id] = replace(source, quotes=tuple(sorted({*source.quotes, *quotes})))
        return f"[{source.number}]"

    def formula(self, quantity: Quantity) -> str:
        """Write a formula with each operand as it is printed, and cited."""
        cells = ((x.cell, x.match.source.passage) for x in quantity.operands)
        return quantity.shown.format(*(f"{c.text} {self.cite(p, c)}" for c, p in cells))

    def marks(self, operands: Iterable[Operand]) -> str:
        """Return the citations of some cells, each once."""
        return " ".join(dict.fromkeys(self.cite(x.match.source.passage, x.cell) for x in operands))

    def rows(self, operands: Sequence[Operand]) -> list[str]:
        """Write the cells that were used under their headers, as a table for each of theirs."""
        lines = []
        ordered = sorted(operands, key=lambda each: (_table_of(each), each.cell.start))
        for _, group in groupby(ordered, _table_of):
            own = list(group)
            names = {x.cell.column_number: " ".join(x.cell.column_path) for x in own}
            columns = sorted(names)
            lines += [f"### {_heading(own[0])}", table_row("", *map(names.__getitem__, columns))]
            for _, same_row in groupby(own, lambda each: each.cell.row_number):
                row = list(same_row)
                texts = {each.cell.column_number: each.cell.text for each in row}
                label = " ".join(filter(None, row[0].cell.row_path))
                line = table_row(label, *(texts.get(at, "") for at in columns))
                lines.append(f"{line} {self.marks(row)}")
        return lines

    def fill(self, draft: Answer, lines: Sequence[str]) -> Answer:
        """Make a computed answer of some lines."""
        sources = tuple(self._sources.values())
        return replace(draft, text="\n".join(lines), layer="computed", sources=sources)


def table_row(*cells: str) -> str:
    """Write a row of a Markdown table."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _table_of(operand: Operand) -> tuple[int, int]:
    return operand.match.source.passage.document_id, operand.cell.table_number


def _heading(operand: Operand) -> str:
    document, card = operand.match.source.passage, operand.match.source.card
    name = card.label if card else document.title or document.document
    return name + (f", page {operand.cell.page}" if operand.cell.page else "")
