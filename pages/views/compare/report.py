"""Collecting answers, grids and graphs into a report."""

from functools import partial

import streamlit as st

from pages.components.text import distinct, small
from rag.serve.messages.chat import ConversationsRequest
from rag.serve.operations import Service

_FORMATS = {"Word": "docx", "PDF": "pdf", "HTML": "html"}


def offer_report(service: Service, grid: str | None) -> None:
    """Let the user choose what goes into a report, and save it."""
    small("Each citation comes with its surrounding text and a cut-out of its page.")
    title = st.text_input("Title", "Report")
    grids = st.multiselect("Grids", service.grid_names(), [grid] if grid else [])
    listed = service.conversations(ConversationsRequest()).conversations
    titles = distinct({each.id: each.title for each in listed})
    conversations = st.multiselect("Conversations", titles, format_func=titles.__getitem__)
    views = st.session_state.get("reported_graphs", {})
    help_ = "Add one with *Export* in the Graph Explorer."
    graphs = {name: views[name] for name in st.multiselect("Graphs", views, [*views], help=help_)}
    with st.container(horizontal=True):
        for label, form in _FORMATS.items():
            st.download_button(
                label,
                partial(service.report, title, grids, conversations, form, graphs),  # type: ignore[arg-type]
                f"{title}.{form}",
                on_click="ignore",
                disabled=not (grids or conversations or graphs),
            )
