"""What the panes share."""

from typing import NoReturn

import streamlit as st

from pages.components.job_status import in_background
from pages.components.text import Tone
from rag.core.jobs import REVIEW
from rag.serve.messages.review import ReviewRequest
from rag.serve.operations import Service


def conclude(text: str, tone: Tone = "success") -> NoReturn:
    """Draw the page again, with word of what was done."""
    st.session_state.reviewed = text, tone
    st.rerun()


def offer_review(service: Service, label: str) -> None:
    """Offer to run the review now, with the model that is chosen in Chat."""
    is_running = any(job.name == REVIEW and job.is_active for job in service.jobs().jobs)
    if st.button(label, disabled=is_running):
        with in_background() as queue:
            queue.review(ReviewRequest())
