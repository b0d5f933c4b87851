"""What an empty knowledge base shows."""

import streamlit as st

from pages.shell.progress import progress_bar
from pages.shell.text import problem
from rag.core.paths import DEMO_FOLDER
from rag.workbench import Workbench

DEMO_COLLECTION = "demo"


def offer_demo(workbench: Workbench) -> None:
    """Offer to load the demo corpus."""
    st.write(
        "The demo is 25 files about Halden Tidal, a fictional maker of tidal turbines: its people, "
        "projects, suppliers, policies and a contract."
    )
    if st.button("Load the demo", type="primary"):
        with progress_bar(
            "Loading the embedding model, which is downloaded the first time"
        ) as show:
            report = workbench.ingest(
                DEMO_FOLDER / "documents", collection=DEMO_COLLECTION, on_progress=show
            )
        if report.ok:
            st.rerun()
        problem("\n".join(file.message for file in report.files if file.message))


def stop_if_empty(workbench: Workbench) -> None:
    """End the page with a way to get started, if there is nothing to work on."""
    if workbench.stats().documents:
        return
    with st.container(border=True):
        st.subheader("Nothing here yet", anchor=False)
        offer_demo(workbench)
        st.page_link("../ingest.py", label="Or add your own documents →")
    st.stop()
