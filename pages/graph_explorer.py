"""Graph Explorer: find an entity and see its neighbourhood."""

import pandas as pd
import streamlit as st

from pages.shell.network import draw
from pages.shell.text import note, small
from pages.shell.welcome import welcome_if_empty
from rag.core.graph import Subgraph
from rag.serve.hosting import HOST
from rag.text.phrasing import counted

workbench = HOST.workbench()


def _centre_on(name: str) -> None:
    st.session_state.entity_search = name


def _show_edges(subgraph: Subgraph) -> None:
    centre = subgraph.nodes[0].name
    edges = sorted(subgraph.edges, key=lambda edge: centre not in (edge.source, edge.target))
    st.subheader("Where the links come from", anchor=False)
    st.dataframe(
        pd.DataFrame(
            [
                (e.source, e.label, e.target, e.document, " ".join(e.evidence.split()))
                for e in edges
            ],
            columns=["From", "Link", "To", "Document", "Sentence"],
        ),
        hide_index=True,
    )


def _page() -> None:
    st.title("Graph Explorer", anchor=False)
    if welcome_if_empty(workbench):
        return
    left, middle, right = st.columns([3, 3, 2])
    text = left.text_input("Find an entity", key="entity_search", placeholder="Part of a name")
    found = workbench.entities(text, limit=50)
    if not found:
        note(f"No entity's name contains “{text}”." if text else "No names were found in the text.")
        return
    entity = middle.selectbox(
        "Matches" if text else "Most mentioned",
        found,
        format_func=lambda each: f"{each.name} ({counted(each.passages, 'passage')})",
    )
    depth = right.segmented_control("Depth", [1, 2, 3], default=1, required=True)
    subgraph = workbench.neighbourhood(entity.key, depth=depth)
    draw(subgraph, _centre_on)
    more = f", and {subgraph.left_out} more that are not drawn" if subgraph.left_out else ""
    neighbours = counted(len(subgraph.nodes) - 1, "neighbour")
    small(f"{entity.name} has {neighbours}{more}. Click one to centre on it; scroll to zoom.")
    if subgraph.edges:
        _show_edges(subgraph)


_page()
