"""The operations on questions and conversations."""

from rag.serve.messages import FileReply
from rag.serve.messages import chat as m
from rag.serve.service.operations import Operations


class ChatService(Operations):
    """The part of the Service that answers."""

    def ask(self, request: m.AskRequest) -> m.AskReply:
        """Answer a question with checked citations, or refuse."""
        # The desk is one and the same wherever it is asked, so what was set in the app holds.
        settings = {"desk": self._workbench.preferences.changes().get("desk", {})}
        settings |= {"llm": {"model": request.model}} if request.model is not None else {}
        settings |= {"answer": {"language": request.reply_in}} if request.reply_in else {}
        history, conversation = self._workbench.history, request.conversation
        conversation = history.start() if conversation == "new" else conversation
        try:
            answer = self._workbench.ask(
                request.question,
                **request.model_dump(include={"mode", "rewrite", "image"}),
                conversation=conversation,
                settings=settings,
                **self._scope(request),
            )
        except BaseException:
            if conversation and request.conversation == "new":
                history.delete(conversation)
            raise
        return m.AskReply.of(answer)

    def conversations(self, request: m.ConversationsRequest) -> m.ConversationsReply:
        """List or search the stored conversations."""
        return m.ConversationsReply(conversations=self._workbench.history.listing(request.text))

    def transcript(self, request: m.TranscriptRequest) -> FileReply:
        """Write a conversation with its sources."""
        content = self._workbench.history.export(request.conversation, request.to)
        return FileReply(content=content)
