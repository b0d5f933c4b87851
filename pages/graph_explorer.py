"""Graph Explorer: look around the entities, correct them, and have models add to them."""

import streamlit as st

from pages.components.welcome import welcome_if_empty
from pages.shell.access import open_service
from pages.views.graph import corrections, enrich, explore, overview, parties
from pages.views.graph.common import choose_graph_filters, show_last_edit
from rag.serve.messages.cards import CardsRequest

_PANES = {
    "Parties": parties.show,
    "Explore": explore.explore,
    "Paths": explore.paths,
    "Overview": overview.show,
    "Corrections": corrections.show,
    "Enrich": enrich.show,
}
_WIDE = "[data-testid=stMainBlockContainer] { max-width: 100rem; padding-inline: 3% }"

service = open_service()


def _page() -> None:
    st.html(f"<style>{_WIDE}</style>")
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Graph Explorer", anchor=False)
    if welcome_if_empty(service):
        return
    if "graph_pane" not in st.session_state:
        cards = service.cards(CardsRequest()).cards
        is_of_parties = 2 * sum(bool(card.parties) for card in cards) > max(len(cards), 2)
        st.session_state.graph_pane = "Parties" if is_of_parties else "Explore"
    pane = header.pills(
        "Task", _PANES, required=True, key="graph_pane", label_visibility="collapsed", wrap=True
    )
    with st.container():
        show_last_edit(service)
    _PANES[pane or "Explore"](service, choose_graph_filters(service))


_page()
