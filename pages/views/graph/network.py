"""The drawing of a subgraph, with what was clicked in it shown beside it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.components.text import small
from pages.views.graph.common import as_it_is_now
from pages.views.graph.details import show_entity, show_links
from rag.core.graph import Subgraph
from rag.graph.explore.visualization import network_data, network_script
from rag.serve.operations import Service

_EXPORTS = {"html": "A standalone HTML page", "graphml": "GraphML", "json": "JSON"}
_STYLE = """
.network { height: min(640px, 78vh); border: 1px solid var(--st-border-color); border-radius: 8px; }
"""
# It is drawn again only when the data or the theme changes, so that a click keeps the zoom.
_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  const container = parentElement.querySelector(".network");
  const shown = JSON.stringify([data, getComputedStyle(container).color]);
  container.send = setTriggerValue;
  if (container.shown === shown) return;
  container.shown = shown;
  container.network?.destroy();
  container.network = drawNetwork(
    container,
    data,
    (names) => container.send("selected", names),
    (name) => container.send("expanded", name),
  );
}
"""

state = st.session_state


def show_network(
    service: Service,
    subgraph: Subgraph,
    *,
    centre: str = "",
    expand: Callable[[str], None] | None = None,
) -> None:
    """Draw a subgraph, and inspect the entity or the link that was clicked last."""
    left, right = st.columns([7, 3])
    with left:
        draw_network(subgraph, centre=centre, expand=expand)
        with st.container(horizontal=True, vertical_alignment="center"):
            small("Click an entity or a link. Zoom in for more labels. An LLM's links are dashed.")
            offer_export(service, subgraph, f"Round {centre}" if centre else "The graph")
    nodes, selected = {node.name: node for node in subgraph.nodes}, state.get("selected") or []
    links = [each for each in subgraph.edges if {each.source, each.target} == set(selected)]
    with right:
        if links:
            show_links(service, links)
            return
        name = selected[0] if selected else centre
        if name not in nodes and (renamed := as_it_is_now(service, name)):
            name = renamed.name
        if node := nodes.get(name) or nodes.get(centre):
            show_entity(service, node, expand)


def draw_network(
    subgraph: Subgraph, *, centre: str = "", expand: Callable[[str], None] | None = None
) -> None:
    """Draw a subgraph. The names of what is clicked go into the session's `selected`."""
    component = st.components.v2.component(
        "entity_network",
        html='<div class="network" role="img" aria-label="Entity graph"></div>',
        css=_STYLE,
        js=network_script() + _MOUNT,
    )
    component(
        key="network",
        data=network_data(subgraph, centre=centre),
        on_selected_change=lambda: state.update(selected=state.network.selected),
        on_expanded_change=lambda: expand and expand(state.network.expanded),
    )


def offer_export(service: Service, subgraph: Subgraph, heading: str) -> None:
    """Offer a drawing as a file, or under a heading for the Compare page's report."""
    with st.popover("Export"):
        for to, label in _EXPORTS.items():
            content = partial(service.graph.export, subgraph, to)
            st.download_button(label, content, f"graph.{to}", on_click="ignore", width="stretch")
        if st.button("Add it to the report", width="stretch"):
            state.setdefault("reported_graphs", {})[heading] = subgraph
            small("It is under Report, on the Compare page, until you reload.")
