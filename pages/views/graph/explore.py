"""Explore: an entity's neighbourhood, or an answer's own subgraph. Paths: how two are joined."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from pages.components.tables import show_table
from pages.components.text import note, small
from pages.views.graph.common import find_entity, show_edge, under_filters
from pages.views.graph.network import show_network
from rag.core.filters import GraphFilterOptions
from rag.core.graph import ORIGINS, Subgraph
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_NEIGHBOURS = 25

state = st.session_state


def explore(service: Service, filters: GraphFilterOptions) -> None:
    """Draw an answer's subgraph if one was asked for, or else a neighbourhood."""
    if state.get("graph_turn"):
        _show_turn(service, filters)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        entity = find_entity(service, "Find an entity", "centre", default=True)
        depth = st.segmented_control(
            "Depth", [1, 2, 3], default=1, required=True, key="depth", persist_state="session"
        )
    if entity is None:
        return
    if entity.key not in state.get("expanded", {}):
        state.update(expanded={entity.key: []}, selected=[])
    expanded = state.expanded[entity.key]
    subgraph = service.graph.neighbourhood(
        entity.key, depth=depth, neighbours=_NEIGHBOURS, expand=expanded, **filters
    )
    show_network(service, subgraph, centre=entity.name, expand=expanded.append)
    left_out = subgraph.left_out
    beyond = f" {left_out:,} more within this depth are not drawn." if left_out else ""
    count = len(subgraph.nodes) - 1
    noun = "entity" if count == 1 else "entities"
    _show_table(subgraph, f"{count} {noun} round {entity.name}.{beyond}")


def paths(service: Service, filters: GraphFilterOptions) -> None:
    """Show the shortest paths between two entities, step by step."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        start = find_entity(service, "From", "path_start")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        goal = find_entity(service, "To", "path_goal")
    if not (start and goal) or start == goal:
        small("Name two entities.")
        return
    if not (found := service.graph.paths(start.key, goal.key, **filters)):
        note(f"No path joins {start.name} and {goal.name}{under_filters(filters)}.")
        return
    labels = [f"Path {n}" for n, _ in enumerate(found, start=1)]
    path = found[
        labels.index(
            st.pills("Path", labels, default=labels[0], required=True, label_visibility="collapsed")
        )
    ]
    for step in path.steps:
        show_edge(step)
    whole = service.graph.among(
        {n.key: 0 for each in found for n in each.nodes}, **(filters | {"type": ()})
    )
    roles = dict.fromkeys((n.key for n in path.nodes), "chain") | dict.fromkeys(
        (start.key, goal.key), "question"
    )
    nodes = tuple(replace(each, role=roles.get(each.key, "")) for each in whole.nodes)
    edges = tuple(replace(each, is_highlighted=each in path.edges) for each in whole.edges)
    show_network(service, Subgraph(nodes, edges))


def _show_turn(service: Service, filters: GraphFilterOptions) -> None:
    turn, state.graph_turn = state.graph_turn, None  # if it has been deleted, say so only once
    answer = service.turn(turn)
    state.graph_turn = turn
    subgraph = service.graph.of_search(*(part.trace for part in answer.leaves), **filters)
    with st.container(horizontal=True, vertical_alignment="center"):
        note(f"Behind the answer to: {answer.topic}")
        st.page_link("../chat.py", label="Back to Chat")
        st.button("Close", on_click=state.update, kwargs={"graph_turn": None})
    if not subgraph.nodes:
        small("Its passages name no entity, or are no longer stored.")
        return
    first = next((node.name for node in subgraph.nodes if node.role == "question"), "")
    show_network(service, subgraph, centre=first)
    _show_table(subgraph, "The question's entities have a ring, and the search's chains are green.")


def _show_table(subgraph: Subgraph, caption: str) -> None:
    small(caption)
    first = subgraph.nodes[0].name
    edges = sorted(
        subgraph.edges, key=lambda e: (not e.is_highlighted, first not in (e.source, e.target))
    )
    rows = [
        (
            e.source,
            e.label,
            e.target,
            ORIGINS[e.origin],
            e.confidence,
            e.document,
            " ".join(e.evidence.split()),
        )
        for e in edges
    ]
    if rows:
        with st.expander(f"{pluralize(len(rows), 'link')} as a table"):
            columns = ["From", "Link", "To", "Origin", "Confidence", "Document", "Sentence"]
            show_table(pd.DataFrame(rows, columns=columns), "edges")
