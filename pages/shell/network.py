"""Drawing a subgraph with PyVis.

PyVis's own page links to the internet and writes tooltips as HTML, and its physics is slow. So its
nodes and edges go, already laid out, to its bundled vis-network in a component of ours.
"""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from math import sqrt
from pathlib import Path

import networkx as nx
import streamlit as st
from pyvis.network import Network

from rag.core.graph import Subgraph
from rag.text.phrasing import excerpt

_COLOURS = ("#e8833a", "#14a396", "#7c9cc4", "#b3b9c4")  # by distance from the centre
_MOST_LABELLED = 16
_STYLE = ".network { height: 560px; border: 1px solid var(--st-border-color); border-radius: 8px; }"


def draw(subgraph: Subgraph, on_click: Callable[[str], None]) -> None:
    """Draw a subgraph. `on_click` gets the name of a node that is clicked."""
    component = st.components.v2.component(
        "entity_network",
        html='<div class="network" role="img" aria-label="Entity graph"></div>',
        css=_STYLE,
        js=_script(),
    )
    nodes, edges, *_ = _network(subgraph).get_network_data()
    component(
        key="network",
        data={"nodes": nodes, "edges": edges},
        on_clicked_change=lambda: on_click(st.session_state.network.clicked),
    )


@cache
def _script() -> str:
    library = files("pyvis") / "templates" / "lib" / "vis-9.1.2" / "vis-network.min.js"
    ours = Path(__file__).with_suffix(".js")
    return f"{library.read_text(encoding='utf-8')}\n;\n{ours.read_text(encoding='utf-8')}"


def _network(subgraph: Subgraph) -> Network:
    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(node.name for node in subgraph.nodes)
    for edge in subgraph.edges:  # the surest comes first, and stands for the pair
        if not graph.has_edge(edge.source, edge.target):
            graph.add_edge(edge.source, edge.target, edge=edge)
    places = nx.kamada_kawai_layout(graph, scale=max(200, 70 * sqrt(len(graph))))

    network, centre = Network(directed=True), subgraph.nodes[0].name
    for node in subgraph.nodes:
        x, y = places[node.name]
        size = min(24, 7 + 2 * sqrt(node.passages))
        label, colour = excerpt(node.name, 48), _COLOURS[min(node.distance, len(_COLOURS) - 1)]
        network.add_node(node.name, label, color=colour, size=size, x=1.6 * x, y=float(y))
    for *_, edge in graph.edges(data="edge"):
        is_labelled = (
            centre in (edge.source, edge.target) and graph.degree[centre] <= _MOST_LABELLED
        )
        network.add_edge(
            edge.source, edge.target, label=excerpt(edge.label, 28) if is_labelled else ""
        )
    return network
