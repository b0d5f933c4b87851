"""The operations on questions and conversations."""

from typing import Any

from rag.answer.result import Answer
from rag.conversation.history import versions
from rag.serve.messages import FileReply
from rag.serve.messages import chat as m
from rag.serve.messages.graph import GraphReply
from rag.serve.monitoring.events import note_answer
from rag.serve.operations.base import Operations, route


class ChatService(Operations):
    """The part of the Service that answers."""

    @route("POST /ask", "readonly")
    def ask(self, request: m.AskRequest) -> m.AskReply:
        """Answer a question with checked citations, or refuse."""
        return m.AskReply.of(self._answer(request.question, request))

    @route("POST /query", "readonly")
    def query(self, request: m.QueryRequest) -> m.QueryReply:
        """Answer a question, with the entities of its sources and the edges among them."""
        answer, graph = self._answer(request.query, request), None
        if request.include_entities:
            graph = GraphReply.of(
                self._workbench.graph.of_search(*(p.trace for p in answer.leaves))
            )
        return m.QueryReply.of(answer, entity_graph=graph)

    def chat(self, request: m.AskRequest, **listeners: Any) -> m.AskReply:
        """Answer for listeners. Unless told otherwise, start a conversation where one may."""
        if self._may_store and "conversation" not in request.model_fields_set:
            request = request.model_copy(update={"conversation": "new"})
        return m.AskReply.of(self._answer(request.question, request, **listeners))

    @route("POST /feedback", "user")
    def feedback(self, request: m.FeedbackRequest) -> m.FeedbackReply:
        """Give a stored turn a thumb. Up labels its sources as evidence, and down opens a gap."""
        history, thumb = self._workbench.history, request.thumb and request.thumb == "up"
        self._workbench.question_sets.rate(history.turn(request.turn), thumb)
        if request.comment is not None:
            history.flag(request.turn, request.comment or None)
        comment = history.turn(request.turn).flag
        return m.FeedbackReply(turn=request.turn, thumb=request.thumb, comment=comment)

    @route("GET /conversations", "readonly")
    def conversations(self, request: m.ConversationsRequest) -> m.ConversationsReply:
        """List or search the stored conversations."""
        return m.ConversationsReply(conversations=self._workbench.history.listing(request.text))

    @route("GET /conversations/{conversation}", "readonly")
    def conversation(self, request: m.ConversationRequest) -> m.ConversationReply:
        """Return a conversation's turns, those of a person after a handoff included."""
        history = self._workbench.history
        turns = [
            m.AskReply.of(each[-1]) for each in versions(history.answers(request.conversation))
        ]
        return m.ConversationReply(conversation=history.get(request.conversation), turns=turns)

    @route("DELETE /conversations/{conversation}", "user")
    def delete_conversation(self, request: m.ConversationRequest) -> m.ConversationReply:
        """Delete a conversation, and return what it held."""
        held = self.conversation(request)
        self._workbench.history.delete(request.conversation)
        return held

    @route("GET /conversations/{conversation}/transcript", "readonly")
    def transcript(self, request: m.TranscriptRequest) -> FileReply:
        """Write a conversation with its sources."""
        content = self._workbench.history.export(request.conversation, request.format)
        return FileReply(content, request.format)

    @property
    def _may_store(self) -> bool:
        return self._caller.has("user") and not self._workbench.read_only

    def _answer(self, question: str, request: m.Asking, **listeners: Any) -> Answer:
        if request.conversation is not None:
            self._caller.require_writer("user", read_only=self._workbench.read_only)
        # The desk is one and the same wherever it is asked, so what was set in the app holds.
        desk = self._workbench.preferences.changes().get("desk", {})
        settings = {"desk": desk if self._may_store else desk | {"handoff": False}}
        settings |= {"llm": {"model": request.model}} if request.model is not None else {}
        settings |= {"answer": {"language": request.reply_in}} if request.reply_in else {}
        history, conversation = self._workbench.history, request.conversation
        conversation = history.start() if conversation == "new" else conversation
        try:
            answer = self._workbench.ask(
                question,
                **request.model_dump(include={"mode", "rewrite", "image"}),
                conversation=conversation,
                settings=settings,
                **self._scope(request, top_k=request.top_k),
                **listeners,
            )
        except BaseException:
            if conversation and request.conversation == "new":
                history.delete(conversation)
            raise
        note_answer(answer)
        return answer
