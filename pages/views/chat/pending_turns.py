"""Turns that are being answered. Each has a thread, so a click or a closed tab loses nothing."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import streamlit as st

from pages.components.answers import show_sources, show_text
from pages.components.text import plain, problem, small
from rag.answer.result import Answer, Source
from rag.core.errors import ThroughlineError
from rag.serve.operations.chat import Streaming

_POLL_SECONDS = 0.25


@dataclass(eq=False)
class Pending:
    """A question, and the `work` that answers and stores it."""

    question: str
    work: Callable[[Streaming], Answer]
    redo: int | None = None
    text: str = ""
    sources: Sequence[Source] = ()
    error: str = ""
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def run(self, after: Sequence["Pending"]) -> None:
        """Do the work, once the turns before it have ended."""
        for each in after:
            each.ended.wait()
        try:
            self.work(
                Streaming(on_text=self._add_text, on_sources=self._set_sources, stop=self.stop)
            )
        except ThroughlineError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A turn failed")
            self.error = f"That failed unexpectedly ({error!r}). See the app's log."
        finally:
            self.ended.set()

    def _add_text(self, piece: str) -> None:
        self.text += piece

    def _set_sources(self, sources: Sequence[Source]) -> None:
        self.sources = sources


_by_conversation: dict[int, list[Pending]] = {}


def start(conversation: int, turn: Pending) -> None:
    """Answer a turn in the background, after those that its conversation is waiting for."""
    before = unfinished(conversation)
    _by_conversation[conversation] = [*before, turn]
    threading.Thread(target=turn.run, args=[before], daemon=True).start()


def unfinished(conversation: int | None) -> list[Pending]:
    """List a conversation's turns that are under way or have failed."""
    turns = _by_conversation.get(conversation or 0, [])
    turns[:] = (each for each in turns if each.error or not each.ended.is_set())
    return list(turns)


def show_pending(conversation: int, turn: Pending) -> None:
    """Show a turn as it is written, or why it failed."""
    with st.chat_message("user"):
        plain(turn.question)
    with st.chat_message("assistant"):
        if not turn.error:
            _watch(turn)
            return
        problem(turn.error)
        with st.container(horizontal=True):
            st.button("Retry", f"retry{id(turn)}", on_click=_retry, args=[conversation, turn])
            st.button("Dismiss", f"dismiss{id(turn)}", on_click=_dismiss, args=[turn])


def _dismiss(turn: Pending) -> None:
    turn.error = ""


def _retry(conversation: int, turn: Pending) -> None:
    _dismiss(turn)
    start(conversation, Pending(turn.question, turn.work, turn.redo))


@st.fragment(run_every=_POLL_SECONDS)
def _watch(turn: Pending) -> None:
    if turn.ended.is_set():
        st.rerun()
    with st.container(key=f"pending{id(turn)}"):
        with st.container():
            if turn.text:
                show_text(turn.text, turn.sources, str(id(turn)))
        with st.container():
            show_sources(turn.sources, str(id(turn)))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Stop", f"stop{id(turn)}", on_click=turn.stop.set, disabled=turn.stop.is_set()
            )
            small(_step(turn))


def _step(turn: Pending) -> str:
    if turn.stop.is_set():
        return "Stopping…"
    if turn.text and not turn.text.rstrip().rpartition("\n")[2].startswith("#"):
        return "Writing. Each sentence is checked at the end."
    return "The model is reading these passages…" if turn.sources else "Reading your documents…"
