"""Writing a computed reply: the figure first, then its formula, and the rows that it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from rag.answer.result import Answer, Source
from rag.core.documents import Passage
from rag.core.tables import Cell
from rag.retrieve.index.corpus import Corpus
from rag.tables.lookup import Operand
from rag.tables.quantities import Quantity

_SCALES = {0: "", 3: " thousand", 6: " million", 9: " billion"}


def amount(value: float, unit: str, scale: int, *, is_change: bool = False) -> str:
    """Write a figure that is given in ones, in its table's unit and scale."""
    number = value / 10**scale
    places = 2 if abs(number) >= 1 or not number else 4
    digits = f"{abs(number):,.{places}f}".rstrip("0").removesuffix(".")
    is_currency = bool(unit) and unit not in ("%", "x") and not unit.islower()
    digits += "0" if is_currency and not scale and digits[-2:-1] == "." else ""
    sign = "-" if number < 0 else "+" if is_change and number else ""
    if is_currency:
        return f"{sign}{unit}{' ' if unit.isalpha() else ''}{digits}{_SCALES[scale]}"
    return f"{sign}{digits}{_SCALES[scale]}{unit if unit in ('%', 'x', '') else f' {unit}'}"


@dataclass
class Citations:
    """Numbers the passages that a reply's cells stand in, and marks the cells in them."""

    corpus: Corpus
    first_number: int
    _sources: dict[int, Source] = field(default_factory=dict)

    def cite(self, document: Passage, cell: Cell) -> str:
        """Return the citation of a cell of some document."""
        rows = np.flatnonzero(self.corpus.documents == document.document_id)
        starts = self.corpus.table["start"].take(rows).to_numpy()
        [passage] = self.corpus.passages(
            [rows[max(0, starts.searchsorted(cell.start, "right") - 1)]]
        )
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

    def rows(self, operands: Sequence[Operand]) -> list[str]:
        """Write the cells that were used under their headers, a table for each that they are in."""
        lines = []
        unique = {(x.match.source.passage.document_id, x.cell.start): x for x in operands}
        ordered = [unique[key] for key in sorted(unique)]
        for _, group in groupby(
            ordered, lambda x: (x.match.source.passage.document_id, x.cell.table_number)
        ):
            own = list(group)
            names = dict(
                sorted({x.cell.column_number: " ".join(x.cell.column_path) for x in own}.items())
            )
            lines += [f"### {self._heading(own[0])}", _row("", *names.values())]
            for _, same_row in groupby(own, lambda x: x.cell.row_number):
                cells = {x.cell.column_number: x for x in same_row}
                first = next(iter(cells.values()))
                label = " ".join(each for each in first.cell.row_path if each)
                texts = (cells[at].cell.text if at in cells else "" for at in names)
                marks = {self.cite(x.match.source.passage, x.cell): 0 for x in cells.values()}
                lines.append(f"{_row(label, *texts)} {' '.join(marks)}")
        return lines

    def fill(self, draft: Answer, lines: Sequence[str]) -> Answer:
        """Make a computed answer of some lines."""
        sources = tuple(self._sources.values())
        return replace(draft, text="\n".join(lines), layer="computed", sources=sources)

    def _heading(self, operand: Operand) -> str:
        document, card = operand.match.source.passage, operand.match.source.card
        name = card.label if card else document.title or document.document
        return name + (f", page {operand.cell.page}" if operand.cell.page else "")


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
