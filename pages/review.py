"""Review: what the knowledge base could not answer, where it disagrees, and who is waiting."""

from collections.abc import Callable

import streamlit as st

from pages.components.text import note, shown_errors
from pages.components.welcome import welcome_if_empty
from pages.shell.access import open_service
from pages.views.channels import deliveries
from pages.views.channels import pane as channels
from pages.views.review import conflicts, gaps, handoffs, topics
from rag.serve.messages.chat import ConversationsRequest
from rag.serve.operations import Service

service = open_service()
state = st.session_state


def _panes(has_channels: bool, undelivered: int) -> dict[str, Callable[[Service], None]]:
    """Those for chat platforms stay out of sight until there is a use for them."""
    panes: dict[str, Callable[[Service], None]] = {
        "Gaps": gaps.show,
        "Conflicts": conflicts.show,
        "Topics": topics.show,
        "Handoffs": handoffs.show,
    }
    if undelivered or state.get("review_pane") == "Undelivered":
        panes["Undelivered"] = deliveries.show_failed
    if has_channels or state.get("review_pane") == "Channels":
        panes["Channels"] = channels.show
    return panes


def _page() -> None:
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Review", anchor=False)
    has_channels = service.has_channels()
    is_in_use = has_channels or service.conversations(ConversationsRequest()).conversations
    if not is_in_use and welcome_if_empty(service):
        return
    state.setdefault("review_pane", "Gaps")
    panes = _panes(has_channels, undelivered := len(deliveries.failed_deliveries(service)))
    pane = header.pills(
        "Task", panes, required=True, key="review_pane", label_visibility="collapsed", wrap=True
    )
    with st.container():
        if notice := state.pop("reviewed", None):
            note(*notice)
        counts = {
            "Handoffs": ("Waiting for a person", len(service.handoffs().handoffs)),
            "Undelivered": ("Replies that were not delivered", undelivered),
            "Channels": ("Channels with a problem", len(service.troubled_channels())),
        }
        if due := [f"{what}: {n}. See {x}." for x, (what, n) in counts.items() if n and x != pane]:
            note(" ".join(due), "warning")
    with shown_errors():
        panes[pane or "Gaps"](service)


_page()
