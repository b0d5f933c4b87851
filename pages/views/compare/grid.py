"""A saved grid, and the evidence of the cell that is clicked."""

from functools import partial
from html import escape

import pandas as pd
import streamlit as st

from pages.components.job_status import in_background, is_busy
from pages.components.text import as_passage, callback, distinct, note, small
from rag.core.grid import Grid, GridCell, GridRow, GridSource
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_MARKS = {"confirmed": "✓ ", "corrected": "✎ ", "": ""}
_DOCUMENT = "Document"


def show_grid(service: Service, grid: Grid) -> None:
    """Show a grid with its sorting, its filter and its exports."""
    if not grid.rows:
        note("No document passes its filters. Records, such as a sheet's rows, are not asked.")
        return
    if grid.unfilled and not is_busy() and st.button(f"Fill {pluralize(grid.unfilled, 'cell')}"):
        with in_background() as queueing:
            queueing.fill_grid(grid.name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rows = _sorted_and_filtered(grid)
    names = [*distinct(dict(enumerate([_DOCUMENT, *(x.question for x in grid.columns)]))).values()]
    table = pd.DataFrame([[row.label, *map(_marked, row.cells)] for row in rows], columns=names)
    event = st.dataframe(
        table,
        hide_index=True,
        on_select="rerun",
        selection_mode="single-cell",
        column_config=dict.fromkeys(names, st.column_config.TextColumn(width="medium")),
        key=f"cells{grid.name}{hash(tuple(row.location for row in rows))}",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        small("Click a cell for its evidence. ? marks low confidence, ✓ confirmed and ✎ corrected.")
        for label, form in (("Excel", "xlsx"), ("CSV", "csv")):
            export = partial(service.export_grid, grid.name, form)  # type: ignore[arg-type]
            st.download_button(label, export, f"{grid.name}.{form}", on_click="ignore")
    for at, name in event.selection.cells:
        if name != _DOCUMENT:
            _show_cell(service, grid.name, rows[at], rows[at].cells[names.index(name) - 1])


def _sorted_and_filtered(grid: Grid) -> list[GridRow]:
    """Sort by a column's typed values, with the rows that have none last."""
    names = distinct(dict(enumerate(each.question for each in grid.columns)))
    at = st.selectbox("Sort by", names, index=None, format_func=names.__getitem__)
    if at is None:
        return list(grid.rows)
    values = sorted({row.cells[at].shown for row in grid.rows})
    kept = st.multiselect("Only", values, placeholder="All values")
    is_reversed = st.toggle("Largest first")
    rows = [row for row in grid.rows if not kept or row.cells[at].shown in kept]
    typed = [row for row in rows if row.cells[at].typed is not None]
    typed.sort(key=lambda row: row.cells[at].typed or 0, reverse=is_reversed)
    others = [row for row in rows if row.cells[at].typed is None]
    others.sort(key=lambda row: (not row.cells[at].found, row.cells[at].value.casefold()))
    return typed + others


def _marked(cell: GridCell) -> str:
    is_unsure = cell.is_outdated or (cell.confidence == "low" and not cell.review)
    return ("? " if is_unsure else _MARKS[cell.review]) + cell.shown


def _show_cell(service: Service, name: str, row: GridRow, cell: GridCell) -> None:
    if cell.found is None:
        return
    left, right = st.columns(2)
    with left:
        st.html(f"<strong>{escape(cell.question)}</strong>")
        small(f"{row.document} · {cell.review or f'{cell.confidence} confidence'}")
        if cell.is_outdated:
            note("The document has been stored anew since this was reviewed.", "warning")
        _review(service, name, row, cell)
        for source in cell.sources[:1]:
            _show_source(source)
        if cell.sources[1:]:
            with st.expander("Other passages that may answer it"):
                for source in cell.sources[1:]:
                    _show_source(source)
    if cell.sources and cell.sources[0].passage.is_in_pdf:
        right.image(service.cell_page(cell.sources[0]))


def _show_source(source: GridSource) -> None:
    small(" · ".join(filter(None, [*source.passage.headings[-1:], source.passage.place])))
    st.html(as_passage(source.passage.text, [(source.start, source.end)]))


def _review(service: Service, name: str, row: GridRow, cell: GridCell) -> None:
    key = f"value{name}{row.location}{cell.question}{cell.value}"

    def confirm() -> None:
        service.review_cell(name, row, cell, st.session_state[key])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Value", cell.value, key=key, placeholder="not found")
        st.button("Confirm", on_click=callback(confirm))
        if cell.review:
            st.button("Undo", on_click=callback(service.review_cell, name, row, cell, None))
            if st.button("Use for evaluation"):
                service.label_cell(name, row, cell)
                st.toast("It is in the question set that has this grid's name.")
