"""A progress bar for long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

import streamlit as st

from pages.components.text import note, small
from pages.shell.access import caller
from rag.core.documents import OnProgress, Progress
from rag.serve.host import HOST
from rag.serve.operations import Service

Result = TypeVar("Result")

_RUNS = count()


@contextmanager
def progress_bar(first_message: str) -> Iterator[OnProgress]:
    """Show a bar while a block runs, and give the function that moves it."""
    bar, caption = st.empty(), st.empty()

    def show(progress: Progress) -> None:
        bar.progress(min(1.0, progress.fraction))
        with caption:
            small(progress.message)

    show(Progress(first_message, 0))
    try:
        yield show
    finally:
        bar.empty()
        caption.empty()


@contextmanager
def until_done(key: str) -> Iterator[None]:
    """Drop a key of the session's state once a block ends or fails.

    Any click interrupts a running page. That leaves the key, so the next run takes the work up.
    """
    try:
        yield
    except Exception:
        st.session_state.pop(key, None)
        raise
    st.session_state.pop(key, None)


def cancellable(work: Callable[[Service], Result]) -> Result:
    """Run `work` on operations that report to a bar, with a Cancel button under it."""
    st.session_state.running = True
    slot = st.empty()
    try:
        with progress_bar("Starting") as show, until_done("running"):
            slot.button("Cancel", key=f"cancel{next(_RUNS)}")
            return work(HOST.service(caller(), show))
    finally:
        slot.empty()


def say_if_cancelled() -> None:
    """Say so if the last click, on Cancel or on anything else, stopped a run."""
    if st.session_state.pop("running", False):
        note("Cancelled. Nothing of the unfinished run was kept.", "warning")
