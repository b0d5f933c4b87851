"""Asking a question: load its conversation, run a turn, and store the answer."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

from rag.answer.generate.llm_writer import StreamListener
from rag.answer.result import Answer, Mode
from rag.conversation import memory
from rag.conversation.history import History, versions
from rag.conversation.saved_settings import apply_overrides
from rag.conversation.turn import Turn, TurnHooks, TurnModels
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.core.errors import ModelUnavailableError, NotFoundError, SettingsError
from rag.core.filters import Filters
from rag.retrieve.federated_search import reachable_filters
from rag.text.words import words


@dataclass(frozen=True)
class Chat:
    """Answers questions, and records those that are asked in a conversation."""

    models: TurnModels
    hooks: TurnHooks
    history: History
    settings: Settings

    def ask(
        self,
        question: str,
        mode: Mode,
        profile: Profile,
        filters: Filters,
        *,
        conversation: int | None = None,
        redo: int | None = None,
        rewrite: str = "",
        changes: Mapping[str, Any] | None = None,
        listener: StreamListener | None = None,
        stop: threading.Event | None = None,
        image: bytes | None = None,
        is_trial: bool = False,
    ) -> Answer:
        """Answer a question, and store the turn if it is in a conversation.

        `changes` override the settings for this call. The other arguments are as in
        `Workbench.ask` and `Turn`.
        """
        if mode not in get_args(Mode):
            raise SettingsError(f"mode cannot be {mode!r}: use {', '.join(get_args(Mode))}.")
        settings = apply_overrides(self.settings, changes or {})
        earlier, redoes = self._earlier_turns(conversation, redo)
        turn = Turn(
            self.models,
            self.hooks,
            settings,
            question,
            mode,
            profile,
            reachable_filters(filters, profile),
            rewrite=rewrite,
            image=image,
            conversation=conversation,
            earlier=earlier,
            redoes=redoes,
            is_trial=is_trial,
            listener=listener or StreamListener(),
            stop=stop or threading.Event(),
        )
        if settings.answer.recall and mode == "answer" and words(question):
            try:
                turn.recalled = self._recall(turn.question, conversation)
            except ModelUnavailableError as error:
                turn.notes.append(f"No other conversation was recalled. {error}")
        answer = replace(turn.answer(), redoes=redoes)
        conversation = conversation or answer.conversation  # a hook may have started one
        return self.history.record(answer, conversation) if conversation else answer

    def _earlier_turns(
        self, conversation: int | None, redo: int | None
    ) -> tuple[list[Answer], int | None]:
        """Return the turns that a question follows, and the first id of the turn that it redoes."""
        turns = []
        if conversation is not None:
            self.history.require_own(conversation)
            turns = versions(self.history.answers(conversation))
        latest = [answers[-1] for answers in turns]
        if redo is None:
            return latest, None
        for position, answers in enumerate(turns):
            if any(each.id == redo for each in answers):
                return latest[:position], answers[0].id
        raise NotFoundError(f"That conversation has no turn {redo}.")

    def _recall(self, question: str, conversation: int | None) -> list[Answer]:
        retriever = self.models.retriever
        embed = partial(retriever.embed, corpus=retriever.corpus())
        return memory.recall(question, self.history, conversation, embed)
