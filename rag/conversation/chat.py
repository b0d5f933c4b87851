"""Asking: a turn in its conversation, under the settings of that one call."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

from rag.answer.generation import Listener
from rag.answer.result import Answer, Mode
from rag.conversation import memory
from rag.conversation.history import History, versions
from rag.conversation.preferences import laid_over
from rag.conversation.turn import Readers, Turn
from rag.core.errors import ModelUnavailableError, NotFoundError, SettingsError
from rag.core.filters import Filters
from rag.core.profile import Profile
from rag.core.settings import Settings
from rag.retrieve.retriever import checked_query


@dataclass(frozen=True)
class Chat:
    """Answers questions, and records those that are asked in a conversation."""

    readers: Readers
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
        listener: Listener | None = None,
        stop: threading.Event | None = None,
    ) -> Answer:
        """Answer after a conversation's turns, or with `redo` after those before that turn."""
        if mode not in get_args(Mode):
            raise SettingsError(f"mode cannot be {mode!r}: use {', '.join(get_args(Mode))}.")
        settings = laid_over(self.settings, changes or {})
        earlier, redoes = self._before(conversation, redo)
        turn = Turn(self.readers, settings, question, mode, profile, filters, rewrite, earlier)
        turn.listener, turn.stop = listener or turn.listener, stop or turn.stop
        notes = []
        try:
            is_wanted = settings.answer.recall and mode == "answer"
            turn.recalled = self._recall(question, conversation) if is_wanted else ()
        except ModelUnavailableError as error:
            notes.append(f"No other conversation was recalled. {error}")
        answer = replace(turn.answer().noting(*notes), redoes=redoes)
        return answer if conversation is None else self.history.record(answer, conversation)

    def _before(
        self, conversation: int | None, redo: int | None
    ) -> tuple[list[Answer], int | None]:
        """Return the turns that a question follows, and the first id of the one that it redoes."""
        groups = versions(self.history.answers(conversation)) if conversation is not None else []
        places = [at for at, group in enumerate(groups) if redo in (each.id for each in group)]
        if redo is not None and not places:
            raise NotFoundError(f"That conversation has no turn {redo}.")
        earlier = [group[-1] for group in groups[: places[0] if places else None]]
        return memory.within_reach(earlier), groups[places[0]][0].id if places else None

    def _recall(self, question: str, conversation: int | None) -> list[Answer]:
        retriever = self.readers.retriever
        embed = partial(retriever.embed, corpus=retriever.corpus())
        return memory.recall(checked_query(question)[0], self.history, conversation, embed)
