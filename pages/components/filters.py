"""The sidebar's filters."""

import streamlit as st

from pages.components.text import distinct, note
from rag.core.filters import Filters
from rag.serve.operations import Service


def choose_filters(service: Service) -> Filters:
    """Let the user narrow the search to some collections or files."""
    files = service.files().files
    with st.sidebar.expander("Where to search"):
        collections = st.multiselect(
            "Collections", sorted({f.collection for f in files}), placeholder="All"
        )
        kinds = st.multiselect("Kinds", sorted({f.kind for f in files}), placeholder="All")
        paths = {
            f.location: f.path for f in files if not collections or f.collection in collections
        }
        locations = st.multiselect(
            "Files", paths, format_func=distinct(paths).__getitem__, placeholder="All"
        )
    with st.sidebar.container():
        if collections or kinds or locations:
            note("Only part of the knowledge base is searched.")
    return Filters(collection=tuple(collections), kind=tuple(kinds), document=tuple(locations))
