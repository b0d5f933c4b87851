"""Compare: ask every document the same questions."""

import streamlit as st

from pages.components.text import shown_errors
from pages.components.welcome import welcome_if_empty
from pages.shell.access import open_service
from pages.views.compare.editor import edit_grid
from pages.views.compare.grid import show_grid
from pages.views.compare.report import offer_report

service = open_service()


def _page() -> None:
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Compare", anchor=False)
    if welcome_if_empty(service):
        return
    names, state = service.grid_names(), st.session_state
    if "open_grid" in state:
        state.grid = state.pop("open_grid")
    name = header.selectbox(
        "Grid",
        names,
        index=None,
        key="grid",
        placeholder="New grid",
        label_visibility="collapsed",
        disabled=not names,
        width=280,
    )
    with header.popover("Report"):
        offer_report(service, name)
    with shown_errors():
        grid = service.saved_grid(name) if name else None
        with st.expander("Questions and documents") if grid else st.container():
            edit_grid(service, grid)
        if grid:
            show_grid(service, grid)


_page()
