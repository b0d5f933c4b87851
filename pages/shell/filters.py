"""The sidebar's filters."""

import streamlit as st

from rag.core.filters import Filters
from rag.workbench import Workbench


def choose_filters(workbench: Workbench) -> Filters:
    """Let the user narrow the search to some collections or files."""
    files = workbench.files()
    with st.sidebar:
        collections = st.multiselect(
            "Search in collections", sorted({f.collection for f in files}), placeholder="All"
        )
        paths = {
            f.location: f.path for f in files if not collections or f.collection in collections
        }
        locations = st.multiselect(
            "Search in files", paths, format_func=paths.__getitem__, placeholder="All"
        )
    return Filters(collection=tuple(collections), document=tuple(locations))
