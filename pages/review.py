"""Review: what the knowledge base could not answer, where it disagrees, and who is waiting."""

import streamlit as st

from pages.components.text import note, shown_errors
from pages.components.welcome import welcome_if_empty
from pages.shell.access import open_service
from pages.views.review import conflicts, gaps, handoffs, topics
from rag.serve.messages.chat import ConversationsRequest

_PANES = {
    "Gaps": gaps.show,
    "Conflicts": conflicts.show,
    "Topics": topics.show,
    "Handoffs": handoffs.show,
}

service = open_service()


def _page() -> None:
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Review", anchor=False)
    if not service.conversations(ConversationsRequest()).conversations and welcome_if_empty(
        service
    ):
        return
    st.session_state.setdefault("review_pane", "Gaps")
    pane = header.pills(
        "Task", _PANES, required=True, key="review_pane", label_visibility="collapsed", wrap=True
    )
    with st.container():
        if notice := st.session_state.pop("reviewed", None):
            note(*notice)
        if pane != "Handoffs" and (waiting := len(service.handoffs().handoffs)):
            note(f"Waiting for a person: {waiting}. See Handoffs.", "warning")
    with shown_errors():
        _PANES[pane or "Gaps"](service)


_page()
