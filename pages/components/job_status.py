"""The jobs under way, shown above every page."""

import streamlit as st

from pages.components.text import note, small
from pages.shell.access import caller
from rag.core.errors import StoreError
from rag.core.jobs import ENRICH, REVIEW, Job, Task
from rag.serve.auth.access import role_to_control
from rag.serve.host import HOST
from rag.text.humanize import excerpt, pluralize, roughly


def submit(*tasks: Task) -> None:
    """Start jobs in the background, and show them."""
    ids = [HOST.workbench().jobs.submit(task) for task in tasks]
    st.session_state.watched = {*st.session_state.get("watched", ()), *ids}
    st.rerun()


def is_busy() -> bool:
    """Tell whether a job waits or runs, other than a review, which gives way."""
    return any(job.is_active and job.name != REVIEW for job in HOST.workbench().jobs.listing())


def show_jobs(*, with_outcomes: bool) -> None:
    """Show the progress of jobs and, on request, those that ended badly while they were watched."""
    jobs, state = HOST.workbench().jobs.listing(), st.session_state
    for job in jobs:
        if (
            with_outcomes
            and job.id in state.get("watched", ())
            and job.can_retry
            and job.name not in (ENRICH, REVIEW)
        ):
            unread = f"left {pluralize(job.failed, 'file')} unread or read in part"
            how = {"done": unread, "cancelled": "was cancelled"}.get(job.state, "failed")
            note(f"“{job.title}” {how}. See the Ingest page.", "warning")
    active = {job.id for job in jobs if job.is_active}
    state.watched = active | (state.get("watched", set()) if with_outcomes else set())
    if active:
        _watch(active)


@st.fragment(run_every=1)
def _watch(ids: set[int]) -> None:
    try:
        active = [job for job in HOST.workbench().jobs.listing() if job.is_active]
    except StoreError:
        active = []
    if {job.id for job in active} != ids:
        st.rerun()
    for job in reversed(active):
        _show_progress(job)


def _show_progress(job: Job) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            left = f" · about {roughly(job.seconds_left)} left" if job.seconds_left else ""
            step = excerpt(job.progress.message, 120) if job.progress else "Waiting"
            small(f"{job.title} · {step}{left}")
            st.progress(job.progress.fraction if job.progress else 0.0)
        if job.name == ENRICH:
            st.button(
                "Pause", f"pause-job{job.id}", on_click=HOST.workbench().jobs.pause, args=[job.id]
            )
        st.button(
            "Cancel",
            f"cancel-job{job.id}",
            on_click=HOST.workbench().jobs.cancel,
            args=[job.id],
            disabled=not caller().has(role_to_control(job)),
        )
