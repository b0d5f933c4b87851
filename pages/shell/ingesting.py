"""The ingest that is under way. It goes on whichever page is open, until it ends or is stopped."""

from collections.abc import Callable

import streamlit as st

from pages.shell.progress import progress_bar, until_done
from rag.ingest.report import IngestReport

_KEY = "ingesting"


def start_ingest(ingest: Callable[..., IngestReport]) -> None:
    """Start an ingest, given as a function that takes `on_progress`."""
    st.session_state.pop("report", None)
    st.session_state[_KEY] = ingest
    st.rerun()


def is_ingesting() -> bool:
    """Tell whether an ingest is under way."""
    return _KEY in st.session_state


def continue_ingest() -> IngestReport:
    """Run the ingest to its end. After a click it starts again, and skips what is already in."""
    state = st.session_state
    st.button("Stop adding files", on_click=lambda: state.pop(_KEY, None))
    first = "Loading the embedding model, which is downloaded the first time"
    with progress_bar(first) as show, until_done(_KEY):
        report: IngestReport = state[_KEY](on_progress=show)
        state.report = report
    return report
