"""The operations that answer questions."""

from collections.abc import Callable, Sequence
from threading import Event
from typing import Any, TypedDict, Unpack

from rag.answer.result import Answer, Source
from rag.core.channels import Bot
from rag.core.config.profile import Profile
from rag.core.config.validation import deep_merge
from rag.core.errors import NotFoundError
from rag.core.filters import Filters
from rag.retrieve.profiles import is_within
from rag.retrieve.retriever import checked_query
from rag.serve.messages import chat as m
from rag.serve.messages.graph import GraphReply
from rag.serve.monitoring.events import note_answer
from rag.serve.operations.base import Operations, operation


class Streaming(TypedDict, total=False):
    """Callbacks that get an answer as it is written, and an event that stops the writing."""

    on_sources: Callable[[Sequence[Source]], None]
    on_text: Callable[[str], None]
    stop: Event


class ChatService(Operations):
    """The part of the Service that answers."""

    TAG = "chat"

    @operation("readonly", "POST /ask")
    def ask(self, request: m.AskRequest) -> m.AskReply:
        """Answer a question with checked citations, or refuse.

        Args:
            request: The question, and how to answer it.

        Returns:
            The answer, its sources, and what checking it found.

        Raises:
            QueryError: The question has no words.
            NotFoundError: There is no such conversation or profile.
        """
        return m.AskReply.of(self.answer(request.question, request))

    @operation("readonly", "POST /query")
    def query(self, request: m.QueryRequest) -> m.QueryReply:
        """Answer a question, with the entities of its sources and the edges among them.

        Args:
            request: The question, and how to answer it.

        Returns:
            What `ask` returns, and the graph.

        Raises:
            QueryError: The question has no words.
            NotFoundError: There is no such conversation or profile.
        """
        answer, graph = self.answer(request.query, request), None
        if request.include_entities:
            traces = [part.trace for part in answer.leaves]
            graph = GraphReply.of(self._workbench.graph.of_search(*traces))
        return m.QueryReply(**dict(m.AskReply.of(answer)), entity_graph=graph)

    @operation("readonly")
    def chat(self, request: m.AskRequest, **streaming: Unpack[Streaming]) -> m.AskReply:
        """Stream an answer, by default in a new conversation if the caller may store one.

        Args:
            request: The question, and how to answer it.
            **streaming: Where the answer goes as it is written.

        Returns:
            What `ask` returns.

        Raises:
            QueryError: The question has no words.
        """
        if self._may_store and "conversation" not in request.model_fields_set:
            request = request.model_copy(update={"conversation": "new"})
        return m.AskReply.of(self.answer(request.question, request, **streaming))

    @operation("readonly")
    def answer(
        self,
        question: str,
        request: m.AnswerOptions,
        *,
        profile: Profile | None = None,
        redo: int | None = None,
        **streaming: Unpack[Streaming],
    ) -> Answer:
        """Answer under the saved settings. Every interface's questions come through here.

        Args:
            question: What is asked.
            request: How to answer. Its model and language win over all settings.
            profile: An unsaved profile, in place of the one that the request names.
            redo: The id of a turn of the conversation to answer again.
            **streaming: Where the answer goes as it is written.

        Returns:
            The answer with its trace.

        Raises:
            QueryError: The question has no words.
            NotFoundError: There is no such conversation, turn or profile.
        """
        with self._logged("chat"):
            if request.conversation is not None:
                self._require_keeper()
            bot = None if request.bot is None else self._bot(request.bot)
            if bot and not (profile or request.profile):
                profile = self._workbench.bots.profile_to_ask(bot)
            history, conversation = self._workbench.history, request.conversation
            conversation = history.start() if conversation == "new" else conversation
            try:
                answer = self._workbench.ask(
                    question,
                    mode=request.mode,
                    profile=self._profile(request, profile, top_k=request.top_k),
                    conversation=conversation,
                    redo=redo,
                    rewrite=request.rewrite,
                    settings=self._settings_for(request, bot),
                    image=request.image,
                    **request.filters(),
                    **streaming,
                )
            except BaseException:
                if conversation and request.conversation == "new":
                    history.delete(conversation)
                raise
            note_answer(answer)
            return answer

    @operation("readonly")
    def search_turn(
        self, question: str, filters: Filters, conversation: int, profile: Profile
    ) -> Answer:
        """Search with no answer, and store the results as a turn of a conversation.

        Args:
            question: What to search for.
            filters: Where to search.
            conversation: Where to store the turn.
            profile: How to rank.

        Returns:
            The stored turn.

        Raises:
            QueryError: The question has no words.
        """
        with self._logged("search"):
            self._require_keeper()
            self._workbench.history.require_own(conversation)
            trace = self._workbench.search(question, profile=profile, **dict(filters))
            turn = self._workbench.history.record(Answer.of_search(trace), conversation)
            note_answer(turn)
            return turn

    @operation("readonly")
    def hold_question(self, conversation: int, key: str, question: str | None) -> None:
        """Keep a question while it is being answered, so that a restart cannot lose it.

        Args:
            conversation: Where it was asked.
            key: Any name for this asking of it.
            question: Its text. None releases it.
        """
        if self._may_store:
            self._workbench.history.hold(conversation, key, question)

    @operation("readonly")
    def held_questions(self, conversation: int) -> dict[str, str]:
        """List the questions of a conversation that were held and never released.

        Args:
            conversation: Its id.

        Returns:
            Each question by its key.
        """
        return self._workbench.history.unanswered(conversation)

    @operation("readonly")
    def check_question(self, question: str) -> None:
        """Refuse a question that cannot be searched, before anything is stored for it.

        Args:
            question: What was typed.

        Raises:
            QueryError: The question has no words.
        """
        checked_query(question)

    @property
    def _may_store(self) -> bool:
        is_keeper = self.caller.has("user") or self.caller.is_signed_in
        return is_keeper and not self._workbench.read_only

    def _bot(self, name: str) -> Bot:
        """Return a bot of the caller's merchant; for an admin, any named as merchant/bot."""
        merchant, _, name = name.rpartition("/")
        bots, merchant = self._workbench.bots, self.caller.merchant_named(merchant)
        bot = bots.find(merchant, name)
        if not (bot and is_within(bots.profile_of(bot), self.viewer)):
            raise NotFoundError(f"{merchant} has no bot {name}.")
        return bot

    def _settings_for(self, request: m.AnswerOptions, bot: Bot | None) -> dict[str, Any]:
        """Lay what a request asks for over its bot's settings, and those over the saved ones."""
        asked: dict[str, Any] = {}
        if request.model is not None:
            asked["llm"] = {"model": request.model}
        if request.reply_in:
            asked["answer"] = {"language": request.reply_in}
        if not self._may_store:  # a handoff needs a stored conversation
            asked["desk"] = {"handoff": False}
        own = self._workbench.bots.settings_of(bot) if bot else {}
        return deep_merge(deep_merge(self._workbench.preferences.changes(), own), asked)
