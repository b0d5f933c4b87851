"""Putting a question under what the page is set to."""

from dataclasses import dataclass
from typing import Literal

import streamlit as st

from pages.views.chat.pending_turns import Pending, start
from rag.answer.result import Answer, Mode
from rag.core.config.profile import Profile
from rag.core.filters import Filters
from rag.serve.messages.chat import AnswerOptions
from rag.serve.operations import Service
from rag.serve.operations.chat import Streaming

state = st.session_state


@dataclass(frozen=True)
class Asker:
    """The mode, the sliders and the filters."""

    service: Service
    mode: Mode | Literal["search"]
    profile: Profile
    filters: Filters

    def ask(self, question: str, image: bytes | None = None) -> None:
        """Ask in the open conversation, or start one."""
        if state.get("conversation") is None:
            state.conversation = self.service.start_conversation(question)
        if self.mode == "search" and image is None:
            state.opens_next = True
            self._search(question, state.conversation)
        else:
            self._answer(question, "answer" if self.mode == "search" else self.mode, image=image)

    def redo(self, answer: Answer, rewrite: str) -> None:
        """Answer a turn again. The earlier answer is kept."""
        mode = answer.mode if self.mode == "search" else self.mode
        self._answer(answer.question, mode, redo=answer.id, rewrite=rewrite)

    def _answer(
        self,
        question: str,
        mode: Mode,
        *,
        image: bytes | None = None,
        redo: int | None = None,
        rewrite: str = "",
    ) -> None:
        options = AnswerOptions(
            mode=mode,
            image=image,
            rewrite=rewrite,
            conversation=state.conversation,
            **dict(self.filters),
        )

        def work(streaming: Streaming) -> Answer:
            return self.service.answer(
                question, options, profile=self.profile, redo=redo, **streaming
            )

        start(state.conversation, Pending(question, work, redo))

    def _search(self, question: str, conversation: int) -> None:
        def work(_: Streaming) -> Answer:
            return self.service.search_turn(question, self.filters, conversation, self.profile)

        start(conversation, Pending(question, work))
