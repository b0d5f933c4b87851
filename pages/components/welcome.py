"""What an empty knowledge base shows."""

import streamlit as st

from pages.components.job_status import in_background, is_busy
from rag.serve.operations import Service

DEMO_COLLECTION = "demo"


def offer_demo() -> None:
    """Offer to load the demo corpus."""
    st.write(
        "The demo is 25 files about Halden Tidal, a fictional maker of tidal turbines: its people, "
        "projects, suppliers, policies and a contract."
    )
    if st.button("Load the demo", type="primary", disabled=is_busy()):
        with in_background() as queue:
            queue.load_demo(DEMO_COLLECTION)


def welcome_if_empty(service: Service) -> bool:
    """Show a way to get started if there is nothing to work on, and tell whether that is so."""
    if service.stats().documents:
        return False
    with st.container(border=True):
        st.subheader("Nothing here yet", anchor=False)
        if not service.caller.has("user"):
            st.write("Your collections have no documents so far.")
        elif service.caller.is_limited:
            st.page_link("../ingest.py", label="Add your documents →")
        else:
            offer_demo()
            st.page_link("../ingest.py", label="Or add your own documents →")
    return True
