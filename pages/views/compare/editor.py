"""Choosing a grid's questions and documents."""

from typing import get_args

import streamlit as st

from pages.components.filters import choose_card_fields
from pages.components.job_status import in_background
from pages.components.text import callback, note, small
from rag.core.filters import Filters
from rag.core.grid import ColumnType, Grid, GridColumn
from rag.serve.operations import Service

_EXAMPLES = "Which law governs it?\nDoes it renew automatically?\nHow much notice ends it?"


def edit_grid(service: Service, grid: Grid | None) -> None:
    """Let the user make a grid, or change a saved one."""
    names, key = service.grid_names(), grid.name if grid else ""
    earlier = grid.columns if grid else ()
    if not grid:
        small("Each document gets a row, and each question a column.")
        if names and (like := st.selectbox("Start from the questions of", names, index=None)):
            earlier, key = service.saved_grid(like).columns, f"like {like}"
    lines = st.text_area(
        "Questions, one to a line",
        "\n".join(each.question for each in earlier),
        key=f"questions{key}",
        placeholder=_EXAMPLES,
    ).splitlines()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = grid.name if grid else st.text_input("Name", f"Grid {len(names) + 1}").strip()
        with st.popover("Types"):
            columns = _with_types(list(dict.fromkeys(filter(None, map(str.strip, lines)))), earlier)
        with st.popover("Documents"):
            filters = _choose_documents(service, grid.filters if grid else Filters(), key)
        is_asked = st.button("Fill the grid", type="primary")
        if grid:
            with st.popover("Delete"):
                st.button("Delete it, with its reviews", on_click=callback(_delete, service, name))
    if is_asked and not grid and name in names:
        note(f"There is a grid named {name}. Choose another name.", "warning")
    elif is_asked:
        st.session_state.open_grid = name = service.save_grid(name, columns, filters).name
        with in_background() as queueing:
            queueing.fill_grid(name)


def _with_types(questions: list[str], earlier: tuple[GridColumn, ...]) -> list[GridColumn]:
    small("A date, an amount or a duration sorts by its value.")
    types, known = get_args(ColumnType), {each.question: each.type for each in earlier}
    usual = {each: known.get(each) or GridColumn.of(each).type for each in questions}
    return [GridColumn(x, st.selectbox(x, types, types.index(usual[x]))) for x in questions]


def _choose_documents(service: Service, earlier: Filters, key: str) -> Filters:
    known = sorted({file.collection for file in service.files().files})
    kept = [each for each in earlier.collection if each in known]
    chosen = st.multiselect("Collections", known, kept, placeholder="All", key=f"of{key}")
    return Filters(collection=tuple(chosen), metadata=choose_card_fields(service, earlier))


def _delete(service: Service, name: str) -> None:
    st.session_state.open_grid = None
    service.delete_grid(name)
