"""Parties: the documents, tied to their parties by role."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from pages.components.tables import one_page, show_table
from pages.components.text import note, small
from pages.views.graph.network import draw_network, offer_export
from rag.core.filters import GraphFilterOptions
from rag.serve.operations import Service

_DRAWN = 9  # documents at a time, so that each name and role has room


def show(service: Service, _: GraphFilterOptions) -> None:
    """Draw the map, and list the links of what is clicked in it."""
    subgraph = service.party_map()
    if not subgraph.nodes:
        note("No document has a party on its card. A card can be corrected on the Ingest page.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Find a party or a document", width=320).casefold()
        matching = (x for x in subgraph.edges if typed in f"{x.source} {x.target}".casefold())
        documents = one_page(
            list(dict.fromkeys(x.target for x in matching)), f"deals{typed}", _DRAWN
        )
    edges = tuple(each for each in subgraph.edges if each.target in documents)
    names = {name for each in edges for name in (each.source, each.target)}
    drawn = replace(
        subgraph, nodes=tuple(x for x in subgraph.nodes if x.name in names), edges=edges
    )
    if not edges:
        small("No party or document has that in its name.")
        return
    draw_network(drawn)
    with st.container(horizontal=True, vertical_alignment="center"):
        more = f" {subgraph.left_out:,} more documents are left out." if subgraph.left_out else ""
        small(f"From the documents' cards. Click a party or a document to list its links.{more}")
        offer_export(service, drawn, "Who is party to what")
    selected = set(st.session_state.get("selected") or ())
    clicked = [each for each in subgraph.edges if selected <= {each.source, each.target}]
    rows = [
        (x.source, x.label.removesuffix(" of"), x.target, x.document)
        for x in clicked or subgraph.edges
    ]
    show_table(pd.DataFrame(rows, columns=["Party", "Role", "Document", "File"]), "parties")
