"""Asking: a turn in its conversation, under the settings of that one call."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from rag.answer.generate.llm_writer import StreamListener
from rag.answer.result import Answer, Mode
from rag.conversation import memory
from rag.conversation.history import History, versions
from rag.conversation.saved_settings import apply_overrides
from rag.conversation.turn import Turn, TurnModels
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.core.errors import ModelUnavailableError, NotFoundError, SettingsError
from rag.core.filters import Filters
from rag.retrieve.federated_search import reachable_filters
from rag.retrieve.retriever import checked_query
from rag.support.desk import Desk
from rag.text.words import words
from store.database import Database


@dataclass(frozen=True)
class Chat:
    """Answers questions, and records those that are asked in a conversation."""

    database: Database
    readers: TurnModels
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
        """Answer after a conversation's turns, or with `redo` after those before that turn.

        A trial, such as an evaluation's question, logs no gap and is never handed off.
        """
        if mode not in get_args(Mode):
            raise SettingsError(f"mode cannot be {mode!r}: use {', '.join(get_args(Mode))}.")
        settings = apply_overrides(self.settings, changes or {})
        earlier, redoes = self._before(conversation, redo)
        filters = reachable_filters(filters, profile)
        turn = Turn(self.readers, settings, question, mode, profile, filters, rewrite)
        turn.earlier = memory.turns_in_scope(earlier)
        turn.listener, turn.stop = listener or turn.listener, stop or turn.stop
        try:
            is_wanted = settings.answer.recall and mode == "answer" and bool(words(question))
            turn.recalled = self._recall(question, conversation) if is_wanted else ()
        except ModelUnavailableError as error:
            turn.notes.append(f"No other conversation was recalled. {error}")
        if is_trial:
            return turn.answer()
        return Desk(self.database, self.history, turn, conversation, earlier, image, redoes).reply()

    def _before(
        self, conversation: int | None, redo: int | None
    ) -> tuple[list[Answer], int | None]:
        """Return the turns that a question follows, and the first id of the one that it redoes."""
        groups = versions(self.history.answers(conversation)) if conversation is not None else []
        places = [at for at, group in enumerate(groups) if redo in (each.id for each in group)]
        if redo is not None and not places:
            raise NotFoundError(f"That conversation has no turn {redo}.")
        earlier = [group[-1] for group in groups[: places[0] if places else None]]
        return earlier, groups[places[0]][0].id if places else None

    def _recall(self, question: str, conversation: int | None) -> list[Answer]:
        retriever = self.readers.retriever
        embed = partial(retriever.embed, corpus=retriever.corpus())
        return memory.recall(checked_query(question)[0], self.history, conversation, embed)
