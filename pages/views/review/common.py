"""What the panes share."""

from collections.abc import Sequence
from typing import NoReturn, TypeVar

import streamlit as st

from pages.components.job_status import submit
from pages.components.text import Tone
from rag.core.jobs import REVIEW
from rag.workbench import Workbench

Item = TypeVar("Item")

_PAGE = 10


def conclude(text: str, tone: Tone = "success") -> NoReturn:
    """Draw the page again, with word of what was done."""
    st.session_state.reviewed = text, tone
    st.rerun()


def offer_review(workbench: Workbench, label: str) -> None:
    """Offer to run the review now, with the model that is chosen in Chat."""
    is_running = any(job.name == REVIEW and job.is_active for job in workbench.jobs.listing())
    if st.button(label, disabled=is_running):
        submit(workbench.review.task(model=workbench.preferences.applied().llm.model))


def one_page(items: Sequence[Item], key: str) -> Sequence[Item]:
    """Let the user page through a long list."""
    if len(items) <= _PAGE:
        return items
    label = f"From number, of {len(items):,}"
    first = st.number_input(label, 1, len(items), step=_PAGE, key=key, width=190)
    return items[first - 1 : first - 1 + _PAGE]
