"""The operations on review grids."""

from collections.abc import Mapping, Sequence
from functools import partial

from rag.conversation.history import versions
from rag.core.filters import Filters
from rag.core.graph import Subgraph
from rag.core.grid import Grid, GridCell, GridColumn, GridRow, GridSource
from rag.evaluate.questions.records import Label, Question
from rag.grid.export import GridFormat, export_grid
from rag.report.content import Report
from rag.report.writers import ReportFormat, write_report
from rag.serve.messages import grids as m
from rag.serve.operations.base import Operations, operation
from rag.text.encoding import clean


class GridService(Operations):
    """The part of the Service that asks every document the same questions."""

    TAG = "search"

    @operation("readonly", "POST /grid")
    def grid(self, request: m.GridRequest) -> m.GridReply:
        """Ask each document some questions, and store nothing.

        Args:
            request: The questions, and the filters that choose the documents.

        Returns:
            A row of cells for each document.

        Raises:
            QueryError: There is no question, or one has no words.
            NotFoundError: A filter names something that does not exist.
        """
        filters = request.model_dump(exclude={"questions"})
        grids = self._workbench.grids
        return m.GridReply.of(grids.ask(request.questions, on_progress=self.on_progress, **filters))

    @operation("readonly")
    def grid_names(self) -> list[str]:
        """List the saved grids."""
        return self._workbench.grids.names()

    @operation("readonly")
    def saved_grid(self, name: str) -> Grid:
        """Return a saved grid, as far as it is filled."""
        return self._workbench.grids.get(name)

    @operation("user")
    def save_grid(self, name: str, columns: Sequence[GridColumn], filters: Filters) -> Grid:
        """Save a grid, or change one."""
        return self._workbench.grids.save(name, columns, **filters.model_dump())

    @operation("user")
    def fill_grid(self, name: str) -> None:
        """Fill a saved grid's empty cells."""
        self._run(self._workbench.grids.fill(name))

    @operation("user")
    def delete_grid(self, name: str) -> None:
        """Delete a saved grid."""
        self._workbench.grids.delete(name)

    @operation("user")
    def review_cell(self, name: str, row: GridRow, cell: GridCell, value: str | None) -> None:
        """Confirm or correct a cell, or with None take that back."""
        self._workbench.grids.review(name, row.location, cell.question, value)

    @operation("user")
    def label_cell(self, name: str, row: GridRow, cell: GridCell) -> None:
        """Add a reviewed cell to the question set that has its grid's name."""
        is_cited = cell.review == "confirmed" and cell.sources
        label = Label(row.document, cell.sources[0].quote if is_cited else "")
        question = Question(
            f"{row.document}: {cell.question}",
            f"In {row.document}: {cell.question}",
            labels=(label,) if cell.found else (),
            answerable=bool(cell.found),
            origin="person",
        )
        self._workbench.question_sets.add(name, [question])

    @operation("readonly")
    def export_grid(self, name: str, form: GridFormat) -> bytes:
        """Write a saved grid as a workbook or a CSV file."""
        return export_grid(self._workbench.grids.get(name), form)

    @operation("readonly")
    def report(
        self,
        title: str,
        grids: Sequence[str],
        conversations: Sequence[int],
        form: ReportFormat,
        graphs: Mapping[str, Subgraph] | None = None,
    ) -> bytes:
        """Write saved grids, conversations' latest answers and graphs by heading as a report."""
        workbench = self._workbench
        report = Report(clean(title), partial(workbench.library.page_image, is_cut_out=True))
        for name in grids:
            report.add_grid(workbench.grids.get(name))
        for conversation in conversations:
            for answers in versions(workbench.history.answers(conversation)):
                report.add_answer(answers[-1])
        for heading, subgraph in (graphs or {}).items():
            report.add_graph(heading, subgraph)
        return write_report(report, form)

    @operation("readonly")
    def cell_page(self, source: GridSource) -> bytes:
        """Draw the PDF page of a cell's source as a PNG, with a box round its quote."""
        return self._workbench.library.page_image(source.passage, [(source.start, source.end)])
