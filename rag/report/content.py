"""What a report holds: sections of text and tables, and the citations that they number."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import regex

from rag.answer.render import provenance
from rag.answer.result import Answer
from rag.core.documents import Passage
from rag.core.errors import ThroughlineError
from rag.core.graph import Subgraph
from rag.core.grid import Grid, GridCell
from rag.report.graph_picture import graph_picture
from rag.text.table_rows import Offsets, cell_spans

Table = Sequence[Sequence[str]]
CutOut = Callable[[Passage, Sequence[Offsets]], bytes]

_MARK = regex.compile(r"\[(\d+)\]")
_MARKS_AFTER_ROW = regex.compile(r"\|\s*((?:\[\d+\]\s*)+)$")


class Section(NamedTuple):
    """A heading, over any picture, and paragraphs and tables."""

    heading: str
    blocks: Sequence[str | Table]
    picture: bytes | None = None


class Citation(NamedTuple):
    """A cited passage, in pieces that say if they are quoted, and a cut-out of its page."""

    number: int
    place: str
    pieces: Sequence[tuple[str, bool]]
    picture: bytes | None


@dataclass
class Report:
    """Collects answers, grids and graphs, and numbers their citations from 1."""

    title: str
    cut_out: CutOut
    sections: list[Section] = field(default_factory=list)
    _cited: dict[tuple[Passage, tuple[Offsets, ...]], Citation] = field(default_factory=dict)

    @property
    def citations(self) -> list[Citation]:
        """The citations, in order."""
        return list(self._cited.values())

    def add_answer(self, answer: Answer) -> None:
        """Add a question with its answer, how that was made, and its notes."""
        numbers = {
            str(each.number): self._cite(each.passage, each.quotes, each.standing)
            for each in answer.sources
            if each.cited
        }
        text = _MARK.sub(lambda mark: numbers.get(mark[1], f"({mark[1]})"), answer.text)
        blocks = [*_blocks(text), provenance(answer), *answer.own_notes]
        self.sections.append(Section(answer.question, blocks))

    def add_grid(self, grid: Grid) -> None:
        """Add a grid as a table."""
        header = ["Document", *(each.question for each in grid.columns)]
        rows = [[row.label, *map(self._cell, row.cells)] for row in grid.rows]
        self.sections.append(Section(grid.name, [[header, *rows]]))

    def add_graph(self, heading: str, subgraph: Subgraph) -> None:
        """Add a picture of a subgraph, and its links with what each rests on."""
        rows = [[str(edge), edge.evidence, edge.provenance] for edge in subgraph.edges]
        table = [["Link", "Evidence", "Source"], *rows]
        self.sections.append(Section(heading, [table], graph_picture(subgraph)))

    def _cell(self, cell: GridCell) -> str:
        if cell.found is None:
            return "not read"
        remark = cell.standing if cell.review else {"low": "low confidence"}.get(cell.standing, "")
        sources = [cell.evidence] if cell.evidence else []
        marks = (self._cite(each.passage, ((each.start, each.end),)) for each in sources)
        return " ".join(filter(None, [cell.shown, remark and f"({remark})", *marks]))

    def _cite(self, passage: Passage, quotes: tuple[Offsets, ...], standing: str = "stored") -> str:
        if (passage, quotes) not in self._cited:
            place = " · ".join(filter(None, [passage.place, *passage.headings[-1:]]))
            picture = None
            if standing != "stored":
                place += f" (the source has been {standing} since)"
            elif passage.is_in_pdf:
                try:
                    picture = self.cut_out(passage, quotes)
                except ThroughlineError as error:
                    place += f" (no picture: {error})"
            pieces = list(_pieces(passage.text or "Its text was purged.", quotes))
            self._cited[passage, quotes] = Citation(len(self._cited) + 1, place, pieces, picture)
        return f"[{self._cited[passage, quotes].number}]"


def _blocks(text: str) -> Iterator[str | Table]:
    for is_table, lines in groupby(text.splitlines(), lambda line: line.startswith("|")):
        if is_table:
            rows = (_MARKS_AFTER_ROW.sub(r"\1 |", line) for line in lines)
            yield [[row[slice(*span)] for span in cell_spans(row)] for row in rows]
        else:
            yield from (line.lstrip("# ") for line in lines if line.strip())


def _pieces(text: str, quotes: Sequence[Offsets]) -> Iterator[tuple[str, bool]]:
    at = 0
    for start, end in sorted(quotes):
        yield text[at:start], False
        yield text[max(at, start) : end], True
        at = max(at, end)
    yield text[at:], False
