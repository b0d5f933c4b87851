"""Grids: asked once, or saved, filled by a job and reviewed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Unpack, get_args

from pydantic import TypeAdapter

from rag.core.config.validation import checked_name
from rag.core.documents import OnProgress, Progress, ignore_progress
from rag.core.errors import NotFoundError, QueryError
from rag.core.filters import FilterOptions, Filters
from rag.core.grid import ColumnType, Grid, GridCell, GridColumn, GridRow, Review
from rag.core.jobs import FILL_GRID, Task
from rag.grid.cell_reader import CellReader, Document
from rag.grid.stored_cells import dump_reading, dump_review, load_cell
from rag.jobs.run import JobRun
from rag.models.onnx_runtime import usable_cores
from rag.retrieve.retriever import checked_query
from rag.text.encoding import clean
from rag.text.humanize import list_some, pluralize
from store import cells, grids
from store.database import Cursor, Database
from store.key_value import GRIDS

_GRID = TypeAdapter(Grid)
_MOST_COLUMNS = 30


@dataclass(frozen=True)
class Grids:
    """Asks each document the same questions. Only a file that is one document has a row."""

    _database: Database
    _reader: Callable[[], CellReader]

    def ask(
        self,
        columns: Iterable[str | GridColumn],
        *,
        on_progress: OnProgress = ignore_progress,
        **filters: Unpack[FilterOptions],
    ) -> Grid:
        """Fill a grid, and store nothing.

        Args:
            columns: The questions, each perhaps with a type.
            on_progress: Called before each document. Raise from it to cancel.
            **filters: As for a search. They choose the rows.

        Returns:
            The filled grid.

        Raises:
            QueryError: There is no question, or one has no words or an unknown type.
            NotFoundError: A filter names something that does not exist.
        """
        grid, reader, rows = Grid(_checked(columns), Filters.checked(filters)), self._reader(), []
        documents = reader.documents(grid.filters)
        wanted = [(document, column) for document in documents for column in grid.columns]
        with _reading(reader, wanted) as read:
            for done, document in enumerate(documents):
                on_progress(_progress(done, len(documents)))
                rows.append(_row(document, list(islice(read, len(grid.columns)))))
        return replace(grid, rows=tuple(rows))

    def save(
        self, name: str, columns: Iterable[str | GridColumn], **filters: Unpack[FilterOptions]
    ) -> Grid:
        """Save a grid, or change one. A column that stays keeps its cells; `fill` does the rest."""
        grid = Grid(_checked(columns), Filters.checked(filters), name=checked_name(name, "grid"))
        self._reader().documents(grid.filters)  # they must name what exists
        with self._database.record() as cursor:
            GRIDS.put(cursor, grid.name, _GRID.dump_json(grid).decode())
            grids.keep_only(cursor, grid.name, [x for each in grid.columns for x in _keys(each)])
        return self.get(grid.name)

    def names(self) -> list[str]:
        """List the saved grids."""
        with self._database.read() as cursor:
            return GRIDS.names(cursor) if cells.are_stored(cursor) else []

    def get(self, name: str) -> Grid:
        """Return a saved grid as far as it is filled, or raise a NotFoundError."""
        return self._load(name)[0]

    def delete(self, name: str) -> None:
        """Delete a saved grid with its reviews."""
        with self._database.record() as cursor:
            GRIDS.remove(cursor, _saved(cursor, name).name)
            grids.remove(cursor, name)

    def fill(self, name: str) -> Task:
        """Return the task that fills a saved grid's empty cells, for `jobs.run` or `submit`."""
        arguments = {"name": name, "viewer": asdict(self._database.viewer)}
        return Task(FILL_GRID, f"Fill the grid {self.get(name).name}", arguments)

    def review(self, name: str, location: str, question: str, value: str | None) -> GridCell:
        """Confirm a cell by giving its own value, or correct it. It outlasts any re-run.

        Args:
            name: The saved grid.
            location: The row's `location`.
            question: The column's question.
            value: The right value; "" if the document has none; None takes a review back.

        Returns:
            The cell.

        Raises:
            NotFoundError: There is no such grid or cell.
        """
        grid, documents = self._load(name)
        row, column = _place(grid, location, question)
        document_id, detail = documents[row][0].document_id, None
        if value is not None:
            cell, value = grid.rows[row].cells[column], " ".join(clean(value).split())
            is_same = value == cell.value and cell.review != "corrected"
            kind: Review = "confirmed" if is_same else "corrected"
            detail = dump_review(kind, value, document_id)
        with self._database.record() as cursor:
            key = _keys(grid.columns[column])[1]
            grids.put(cursor, name, document_id, key, detail, is_review=True)
        return self.get(name).rows[row].cells[column]

    def __call__(self, run: JobRun) -> str:
        """Fill the empty cells, storing each as it is read."""
        name, reader = run.arguments["name"], self._reader()
        grid, documents = self._load(name)
        empty = [
            (document, column)
            for document, row in zip(documents, grid.rows, strict=True)
            for column, cell in zip(grid.columns, row.cells, strict=True)
            if cell.confidence is None
        ]
        with _reading(reader, empty) as read:
            for done, (document, column) in enumerate(empty):
                run.report(_progress(done, len(empty), "cell"))
                detail, key = dump_reading(next(read)), _keys(column)[0]
                with self._database.record() as cursor:
                    grids.put(cursor, name, document[0].document_id, key, detail, is_review=False)
        return f"Filled {pluralize(len(empty), 'cell')}."

    def _load(self, name: str) -> tuple[Grid, list[Document]]:
        with self._database.read() as cursor:
            grid = _saved(cursor, name)
            stored = {(id_, key): detail for id_, key, detail in grids.cells(cursor, name)}
        reader, rows = self._reader(), []
        try:
            documents = reader.documents(grid.filters)
        except NotFoundError:  # its collection has been emptied
            documents = []
        corpus = reader.retriever.corpus()
        for document in documents:
            first, own = document[0], []
            for column in grid.columns:
                reading, review = (stored.get((first.file_id, key)) for key in _keys(column))
                own.append(load_cell(column, reading, review, corpus, first.document_id))
            rows.append(_row(document, own))
        return replace(grid, rows=tuple(rows)), documents


@contextmanager
def _reading(
    reader: CellReader, wanted: Sequence[tuple[Document, GridColumn]]
) -> Iterator[Iterator[GridCell]]:
    """Give some cells in order, while the next are read: one alone leaves cores idle."""
    threads = ThreadPoolExecutor(usable_cores() + 1, "cells")
    try:
        yield threads.map(lambda each: reader.read(each[1], each[0]), wanted)
    finally:
        threads.shutdown(cancel_futures=True)


def _checked(columns: Iterable[str | GridColumn]) -> tuple[GridColumn, ...]:
    checked = []
    for each in [columns] if isinstance(columns, str) else columns:
        each = GridColumn.of(each) if isinstance(each, str) else each
        if each.type not in get_args(ColumnType):
            raise QueryError(f"A column's type is one of: {', '.join(get_args(ColumnType))}.")
        checked.append(replace(each, question=checked_query(each.question)[0]))
    if not 0 < len(checked) <= _MOST_COLUMNS:
        raise QueryError(f"A grid needs 1 to {_MOST_COLUMNS} questions.")
    return tuple(checked)


def _keys(column: GridColumn) -> tuple[str, str]:
    """Return what its readings and its reviews are stored under. Reviews outlast a new type."""
    return f"{column.type}: {column.question}", f"review: {column.question}"


def _saved(cursor: Cursor, name: str) -> Grid:
    names = GRIDS.names(cursor) if cells.are_stored(cursor) else []
    if name not in names:
        raise NotFoundError(f"No grid is named {name}. There are: {list_some(names) or 'none'}.")
    return _GRID.validate_json(GRIDS.get(cursor, name) or "")


def _place(grid: Grid, location: str, question: str) -> tuple[int, int]:
    for row, each in enumerate(grid.rows):
        for column, cell in enumerate(each.cells):
            if (each.location, cell.question) == (location, question):
                return row, column
    raise NotFoundError(f"{grid.name} has no cell for “{question}” in {location}.")


def _row(document: Document, own: Sequence[GridCell]) -> GridRow:
    first, card = document
    return GridRow(first.document, card.label, first.collection, first.location, tuple(own))


def _progress(done: int, count: int, what: str = "document") -> Progress:
    return Progress(f"{what} {done + 1} of {count}", done / count)
