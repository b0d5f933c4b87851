"""A progress bar for long work."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pages.shell.text import small
from rag.core.documents import OnProgress, Progress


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
