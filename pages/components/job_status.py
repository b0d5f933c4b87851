"""The jobs under way, shown above every page."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pages.components.text import callback, note, small
from pages.shell.access import caller, open_service
from rag.core.errors import StoreError
from rag.core.jobs import ENRICH, REVIEW, STOPPING, Job
from rag.serve.host import HOST
from rag.serve.messages.library import JobRequest
from rag.serve.operations import Service
from rag.text.humanize import excerpt, pluralize, roughly


def _queueing_service() -> Service:
    watched: set[int] = st.session_state.setdefault("watched", set())
    return HOST.service(caller(), on_queued=watched.add)


@contextmanager
def in_background() -> Iterator[Service]:
    """Give operations that queue their jobs and do not wait, and then show those jobs."""
    yield _queueing_service()
    st.rerun()


def is_busy() -> bool:
    """Tell whether a job waits or runs, other than a review, which gives way."""
    return any(job.is_active and job.name != REVIEW for job in open_service().jobs().jobs)


def show_jobs(*, with_outcomes: bool) -> None:
    """Show the progress of jobs and, on request, those that ended badly while they were watched."""
    jobs, state = open_service().jobs().jobs, st.session_state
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
        active = [job for job in open_service().jobs().jobs if job.is_active]
    except StoreError:
        active = []
    if {job.id for job in active} != ids:
        st.rerun()
    for job in reversed(active):
        _show_progress(job)


def _show_progress(job: Job) -> None:
    is_stopping = bool(job.progress and job.progress.message == STOPPING)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            left = f" · about {roughly(job.seconds_left)} left" if job.seconds_left else ""
            step = excerpt(job.progress.message, 120) if job.progress else "Waiting"
            small(f"{job.title} · {step}{left}")
            st.progress(job.progress.fraction if job.progress else 0.0)
        if job.name == ENRICH:
            st.button(
                "Pause", f"pause-job{job.id}", on_click=callback(open_service().pause_job, job.id)
            )
        st.button(
            "Cancel",
            f"cancel-job{job.id}",
            on_click=callback(_queueing_service().cancel_job, JobRequest(id=job.id)),
            disabled=is_stopping or not caller().may_control(job),
        )
