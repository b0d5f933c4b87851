"""Overview: the most central entities, and the communities."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.components.tables import show_table
from pages.components.text import small
from pages.views.graph.common import centre_on, under_filters
from pages.views.graph.network import show_network
from rag.core.filters import GraphFilterOptions
from rag.serve.operations import Service
from rag.text.humanize import list_some

_LISTED = 200
_DRAWN = 80


def show(service: Service, filters: GraphFilterOptions) -> None:
    """Draw the centre of the graph or of one community, and list the central entities."""
    with st.spinner("Surveying the graph"):
        overview = service.graph.overview(**filters)
    if not overview.central:
        small(f"No two entities are linked{under_filters(filters)}.")
        return
    groups = {"The most central entities": tuple(each.entity for each in overview.central)} | {
        f"{number}. {list_some([each.name for each in members], most=3)}": members
        for number, members in enumerate(overview.communities[:_LISTED], start=1)
    }
    members = groups[st.selectbox(f"Community, of {len(overview.communities):,}", groups)]
    show_network(service, service.graph.among((e.key for e in members[:_DRAWN]), **filters))
    keys = {each.key for each in members}
    listed = [each for each in overview.central if each.entity.key in keys][:_LISTED]
    rows = [
        (
            c.entity.name,
            c.entity.type,
            c.entity.passages,
            c.neighbours,
            c.pagerank,
            c.betweenness,
            c.community + 1,
        )
        for c in listed
    ]

    def explore() -> None:
        if chosen := st.session_state.central.selection.rows:
            centre_on(listed[chosen[0]].entity.name)

    share = partial(st.column_config.NumberColumn, format="%.4f")
    show_table(
        pd.DataFrame(
            rows,
            columns=[
                "Entity",
                "Type",
                "Passages",
                "Neighbours",
                "PageRank",
                "Betweenness",
                "Community",
            ],
        ),
        "central-entities",
        key="central",
        on_select=explore,
        selection_mode="single-row",
        column_config={
            "PageRank": share(help="High for what much else leads to."),
            "Betweenness": share(help="High for what bridges other parts of the graph."),
        },
    )
    left_out = (
        f" The {overview.left_out:,} least central are left out." if overview.left_out else ""
    )
    small(f"Pick a row to explore from it.{left_out}")

    def whole(to: str) -> bytes:
        return service.graph.export(service.graph.among(**filters), to)

    with st.container(horizontal=True):
        for label, to in (("GraphML", "graphml"), ("JSON", "json")):
            st.download_button(
                f"The whole graph as {label}", partial(whole, to), f"graph.{to}", on_click="ignore"
            )
