"""Putting a question under what the page is set to."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import streamlit as st

from pages.views.chat import pending_turns
from rag.answer.result import Answer, Mode
from rag.core.config.profile import Profile
from rag.core.filters import Filters
from rag.workbench import Workbench

state = st.session_state


@dataclass(frozen=True)
class Asker:
    """The mode, the sliders and the filters."""

    workbench: Workbench
    mode: Mode | Literal["search"]
    profile: Profile
    filters: Filters

    def ask(self, question: str, image: bytes | None = None) -> None:
        """Ask in the open conversation, or start one."""
        if state.get("conversation") is None:
            state.conversation = self.workbench.history.start(question)
        if self.mode == "search" and image is None:
            state.opens_next = True
            self._start(question, partial(self._search, question, state.conversation))
        else:
            self._answer(
                question, mode="answer" if self.mode == "search" else self.mode, image=image
            )

    def redo(self, answer: Answer, rewrite: str) -> None:
        """Answer a turn again. The earlier answer is kept."""
        mode = answer.mode if self.mode == "search" else self.mode
        self._answer(answer.question, mode=mode, redo=answer.id, rewrite=rewrite)

    def _answer(self, question: str, **options: Any) -> None:
        options |= {"profile": self.profile, "settings": self.workbench.preferences.changes()}
        options |= {"conversation": state.conversation, **dict(self.filters)}
        self._start(question, partial(self.workbench.ask, question, **options), options.get("redo"))

    def _search(self, question: str, conversation: int, **_: Any) -> Answer:
        trace = self.workbench.search(question, profile=self.profile, **dict(self.filters))
        return self.workbench.history.record(Answer.of_search(trace), conversation)

    def _start(self, question: str, work: partial[Any], redo: int | None = None) -> None:
        pending_turns.start(state.conversation, pending_turns.Pending(question, work, redo))
