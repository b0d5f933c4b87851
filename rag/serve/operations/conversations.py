"""The operations on stored conversations and their turns."""

from collections.abc import Iterable

from rag.answer.result import Answer
from rag.conversation.history import versions
from rag.core.errors import NotFoundError
from rag.serve.messages import FileReply
from rag.serve.messages import chat as m
from rag.serve.operations.base import Operations, operation


class ConversationService(Operations):
    """The part of the Service that keeps conversations."""

    TAG = "chat"

    @operation("user", "POST /feedback")
    def feedback(self, request: m.FeedbackRequest) -> m.FeedbackReply:
        """Give a stored turn a thumb. Up labels its sources as evidence, and down opens a gap.

        Args:
            request: The turn, the thumb, and perhaps a comment.

        Returns:
            The turn's thumb and comment as they now stand.

        Raises:
            NotFoundError: There is no such turn.
        """
        is_up = None if request.thumb is None else request.thumb == "up"
        self._workbench.question_sets.rate(self.turn(request.turn), is_up)
        if request.comment is not None:
            self.flag_turn(request.turn, request.comment or None)
        comment = self.turn(request.turn).flag
        return m.FeedbackReply(turn=request.turn, thumb=request.thumb, comment=comment)

    @operation("user")
    def flag_turn(self, turn: int, comment: str | None) -> None:
        """Flag a stored turn as wrong, and leave its thumb as it is.

        Args:
            turn: Its id.
            comment: What is wrong, or None to take the flag off.
        """
        self._workbench.history.flag(turn, comment)

    @operation("readonly", "GET /conversations")
    def conversations(self, request: m.ConversationsRequest) -> m.ConversationsReply:
        """List or search the stored conversations.

        Args:
            request: Words that a conversation must have, if any.

        Returns:
            The conversations, newest first.
        """
        return m.ConversationsReply(conversations=self._workbench.history.listing(request.text))

    @operation("readonly", "GET /conversations/{conversation}")
    def conversation(self, request: m.ConversationRequest) -> m.ConversationReply:
        """Return a conversation's turns, those of a person after a handoff included.

        Args:
            request: Its id.

        Returns:
            The conversation, and the latest answer to each turn.

        Raises:
            NotFoundError: There is no such conversation.
        """
        turns = [m.AskReply.of(each[-1]) for each in self.turns(request.conversation)]
        found = self._workbench.history.get(request.conversation)
        return m.ConversationReply(conversation=found, turns=turns)

    @operation("readonly")
    def turns(self, conversation: int) -> list[list[Answer]]:
        """Return a conversation's turns in full, with their traces.

        Args:
            conversation: Its id.

        Returns:
            For each turn, every answer that it has had, oldest first.

        Raises:
            NotFoundError: There is no such conversation.
        """
        return versions(self._workbench.history.answers(conversation))

    @operation("readonly")
    def turn(self, turn: int) -> Answer:
        """Return one stored turn in full.

        Args:
            turn: Its id.

        Returns:
            The answer with its trace.

        Raises:
            NotFoundError: There is no such turn.
        """
        return self._workbench.history.turn(turn)

    @operation("readonly")
    def page_image(self, turn: int, source: int) -> bytes:
        """Draw the PDF page of a stored answer's source, with a box round what it cites.

        Args:
            turn: The turn's id.
            source: The number that the source is cited by.

        Returns:
            A PNG.

        Raises:
            NotFoundError: There is no such turn or source.
        """
        for each in self.turn(turn).sources:
            if each.number == source:
                return self._workbench.library.page_image(each.passage, each.quotes)
        raise NotFoundError(f"Turn {turn} has no source {source}.")

    @operation("readonly")
    def start_conversation(self, title: str) -> int:
        """Start a conversation that has no turn yet.

        Args:
            title: What to list it as.

        Returns:
            Its id.
        """
        self._require_keeper()
        return self._workbench.history.start(title)

    @operation("user")
    def rename_conversation(self, conversation: int, title: str, tags: Iterable[str]) -> None:
        """Replace a conversation's title and tags.

        Args:
            conversation: Its id.
            title: The new title.
            tags: The new tags.

        Raises:
            SettingsError: The title or a tag is empty or too long.
        """
        self._workbench.history.rename(conversation, title)
        self._workbench.history.tag(conversation, tags)

    @operation("user")
    def clear_conversation(self, conversation: int) -> None:
        """Remove a conversation's turns. Its title, tags and link stay.

        Args:
            conversation: Its id.
        """
        self._workbench.history.clear(conversation)

    @operation("user", "DELETE /conversations/{conversation}")
    def delete_conversation(self, request: m.ConversationRequest) -> m.ConversationReply:
        """Delete a conversation, and return what it held.

        Args:
            request: Its id.

        Returns:
            The deleted conversation.

        Raises:
            NotFoundError: There is no such conversation.
        """
        held = self.conversation(request)
        self._workbench.history.delete(request.conversation)
        return held

    @operation("readonly", "GET /conversations/{conversation}/transcript")
    def transcript(self, request: m.TranscriptRequest) -> FileReply:
        """Write a conversation with its sources.

        Args:
            request: Its id, and the format.

        Returns:
            A Markdown or PDF file.

        Raises:
            NotFoundError: There is no such conversation.
        """
        content = self._workbench.history.export(request.conversation, request.format)
        return FileReply(content, request.format)
