"""What an empty knowledge base shows."""

import streamlit as st

from pages.components.job_status import is_busy, submit
from rag.core.config.paths import DEMO_FOLDER
from rag.workbench import Workbench

DEMO_COLLECTION = "demo"


def offer_demo(workbench: Workbench) -> None:
    """Offer to load the demo corpus."""
    st.write(
        "The demo is 25 files about Halden Tidal, a fictional maker of tidal turbines: its people, "
        "projects, suppliers, policies and a contract."
    )
    if st.button("Load the demo", type="primary", disabled=is_busy()):
        submit(workbench.tasks.ingest(DEMO_FOLDER / "documents", collection=DEMO_COLLECTION))


def welcome_if_empty(workbench: Workbench) -> bool:
    """Show a way to get started if there is nothing to work on, and tell whether that is so."""
    if workbench.stats().documents:
        return False
    with st.container(border=True):
        st.subheader("Nothing here yet", anchor=False)
        offer_demo(workbench)
        st.page_link("../ingest.py", label="Or add your own documents →")
    return True
