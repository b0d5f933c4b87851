"""Turns that are being answered. Each has a thread, so a click or a closed tab loses nothing."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import streamlit as st

from pages.components.answers import show_sources, show_text
from pages.components.text import callback, note, plain, problem, small
from pages.shell.access import open_service
from rag.answer.result import Answer, Source
from rag.core.errors import StoreError, ThroughlineError
from rag.serve.operations.chat import Streaming

_POLL_SECONDS = 0.25


@dataclass(eq=False)
class Pending:
    """A question, and the `work` that answers and stores it. The file holds it until then."""

    question: str
    work: Callable[[Streaming], Answer]
    redo: int | None = None
    key: str = field(default_factory=lambda: uuid4().hex)
    text: str = ""
    sources: Sequence[Source] = ()
    error: str = ""
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def run(self, after: Sequence["Pending"], release: Callable[[], None]) -> None:
        """Do the work, once the turns before it have ended."""
        for each in after:
            each.ended.wait()
        try:
            self.work(
                Streaming(on_text=self._add_text, on_sources=self._set_sources, stop=self.stop)
            )
            release()
        except ThroughlineError as error:
            self.error = str(error)
        except Exception:
            logging.getLogger(__name__).exception("A turn failed")
            self.error = "That failed unexpectedly. See the app's log."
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
    hold = partial(open_service().hold_question, conversation, turn.key)
    with suppress(StoreError):  # the turn will say so, if the file cannot take it either
        hold(turn.question)
    threading.Thread(target=turn.run, args=[before, partial(hold, None)], daemon=True).start()


def unfinished(conversation: int | None) -> list[Pending]:
    """List a conversation's turns that are under way or have failed."""
    turns = _by_conversation.get(conversation or 0, [])
    turns[:] = (each for each in turns if each.error or not each.ended.is_set())
    return list(turns)


def show_interrupted(conversation: int, ask: Callable[[str], None]) -> bool:
    """Show the questions that were being answered when the app last ended. Tell if any were."""
    under_way = {turn.key for turn in unfinished(conversation)}
    held = open_service().held_questions(conversation)
    interrupted = {key: question for key, question in held.items() if key not in under_way}
    for key, question in interrupted.items():

        def retry(key: str = key, question: str = question) -> None:
            ask(question)
            _release(conversation, key)

        with st.chat_message("user"):
            plain(question)
        with st.chat_message("assistant"):
            note("Interrupted: the app was stopped before this was answered.", "warning")
            with st.container(horizontal=True):
                st.button("Retry", f"retry{key}", on_click=callback(retry))
                st.button(
                    "Dismiss", f"dismiss{key}", on_click=callback(_release, conversation, key)
                )
    return bool(interrupted)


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
            st.button("Retry", f"retry{turn.key}", on_click=callback(_retry, conversation, turn))
            st.button("Dismiss", f"end{turn.key}", on_click=callback(_dismiss, conversation, turn))


def _release(conversation: int, key: str) -> None:
    open_service().hold_question(conversation, key, None)


def _dismiss(conversation: int, turn: Pending) -> None:
    turn.error = ""
    _release(conversation, turn.key)


def _retry(conversation: int, turn: Pending) -> None:
    _dismiss(conversation, turn)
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
