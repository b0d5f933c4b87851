"""What the panes share."""

from collections.abc import Sequence
from typing import NoReturn, TypeVar

import streamlit as st

from pages.components.job_status import in_background
from pages.components.text import Tone
from rag.core.jobs import REVIEW
from rag.serve.messages.review import ReviewRequest
from rag.serve.operations import Service

Item = TypeVar("Item")

_PAGE = 10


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


def one_page(items: Sequence[Item], key: str) -> Sequence[Item]:
    """Let the user page through a long list."""
    if len(items) <= _PAGE:
        return items
    label = f"From number, of {len(items):,}"
    first = st.number_input(label, 1, len(items), step=_PAGE, key=key, width=190)
    return items[first - 1 : first - 1 + _PAGE]
