"""Parties: the documents, tied to their parties by role."""

import pandas as pd
import streamlit as st

from pages.components.tables import show_table
from pages.components.text import note, small
from pages.views.graph.network import draw_network, offer_export
from rag.core.filters import GraphFilterOptions
from rag.serve.operations import Service


def show(service: Service, _: GraphFilterOptions) -> None:
    """Draw the map, and list the links of what is clicked in it."""
    subgraph = service.party_map()
    if not subgraph.nodes:
        note("No document has a party on its card. A card can be corrected on the Ingest page.")
        return
    draw_network(subgraph)
    more = f" {subgraph.left_out:,} more documents are not drawn." if subgraph.left_out else ""
    small(f"From the documents' cards. Click a party or a document to list only its links.{more}")
    offer_export(service, subgraph, "Who is party to what")
    selected = set(st.session_state.get("selected") or ())
    clicked = [each for each in subgraph.edges if selected <= {each.source, each.target}]
    rows = [(x.source, x.label, x.target, x.document) for x in clicked or subgraph.edges]
    show_table(pd.DataFrame(rows, columns=["Party", "Role", "Document", "File"]), "parties")
