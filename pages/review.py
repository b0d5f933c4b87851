"""Review: what the knowledge base could not answer, where it disagrees, and who is waiting."""

import streamlit as st

from pages.components.text import note, shown_errors
from pages.components.welcome import welcome_if_empty
from pages.views.review import conflicts, gaps, handoffs, topics
from rag.serve.host import HOST

_PANES = {
    "Gaps": gaps.show,
    "Conflicts": conflicts.show,
    "Topics": topics.show,
    "Handoffs": handoffs.show,
}

workbench = HOST.workbench()


def _page() -> None:
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Review", anchor=False)
    if not workbench.history.listing() and welcome_if_empty(workbench):
        return
    st.session_state.setdefault("review_pane", "Gaps")
    pane = header.pills(
        "Task", _PANES, required=True, key="review_pane", label_visibility="collapsed", wrap=True
    )
    with st.container():
        if notice := st.session_state.pop("reviewed", None):
            note(*notice)
        if pane != "Handoffs" and (waiting := len(workbench.handoffs.listing())):
            note(f"Waiting for a person: {waiting}. See Handoffs.", "warning")
    with shown_errors():
        _PANES[pane or "Gaps"](workbench)


_page()
