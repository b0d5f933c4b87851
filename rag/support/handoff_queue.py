"""The queue of conversations that wait for a person: listing them, replying, and resuming."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from rag.answer.result import Answer
from rag.conversation.history import History
from rag.core.config.settings import DeskSettings
from rag.core.errors import NotFoundError, QueryError
from rag.core.review import Handoff
from rag.retrieve.trace import Trace
from rag.text.encoding import clean
from rag.text.humanize import excerpt
from store.database import Database
from store.support import customers, handoffs


@dataclass(frozen=True)
class Handoffs:
    """The queue of conversations that wait for a person."""

    _database: Database
    _history: History
    _settings_in: Callable[[int], DeskSettings]
    _deliver: Callable[[int], None]

    def listing(
        self, conversation: int | None = None, *, closed_too: bool = False
    ) -> list[Handoff]:
        """List the handoffs.

        Args:
            conversation: List only those of this conversation.
            closed_too: Include those that have left the queue.

        Returns:
            The handoffs, longest waiting first.
        """
        with self._database.read() as cursor:
            found = handoffs.listing(cursor, conversation)
        return [each for each in found if closed_too or each.closed_at is None]

    def get(self, handoff: int) -> Handoff:
        """Look up a handoff that is in the queue.

        Args:
            handoff: The handoff's id.

        Returns:
            The handoff.

        Raises:
            NotFoundError: The queue has no such handoff.
        """
        if found := next((each for each in self.listing() if each.id == handoff), None):
            return found
        raise NotFoundError(f"There is no handoff {handoff} in the queue.")

    def image(self, handoff: int) -> bytes | None:
        """Read the last image that the user sent.

        Args:
            handoff: The handoff's id.

        Returns:
            Its bytes, or None if there is none.
        """
        return next(reversed(self.images(handoff)), None)

    def images(self, handoff: int) -> list[bytes]:
        """Read every image that the user has sent in the conversation, before any later handoff.

        Args:
            handoff: The handoff's id.

        Returns:
            Their bytes, oldest first. One that could not be fetched is empty.
        """
        with self._database.read() as cursor:
            return handoffs.images(cursor, handoff)

    def take_over(self, conversation: int) -> Handoff:
        """Put a conversation in the queue and pause the assistant, so that a person can reply.

        For a customer on a chat platform it is their latest, to which their next message goes.

        Args:
            conversation: The conversation's id.

        Returns:
            Its handoff, which it may have had already.

        Raises:
            NotFoundError: There is no such conversation, or it has no turn.
        """
        self._history.answers(conversation)  # which refuses one that is out of reach
        with self._database.read() as cursor:
            known = customers.of_conversation(cursor, conversation)
            latest = known and customers.latest(cursor, known.channel, known.customer)
        conversation = latest.conversation_id if latest else conversation
        if not (turns := self._history.answers(conversation)):
            raise NotFoundError(f"Conversation {conversation} has no turn to reply to.")
        asked = next((each.question for each in reversed(turns) if each.question), "")
        summary = f"Taken over by a person.\nLast: “{excerpt(asked, 400)}”"
        now, until = datetime.now(), end_of_pause(self._settings_in(conversation))
        with self._database.record() as cursor:
            if queued := self.listing(conversation):
                handoffs.pause_until(cursor, queued[-1].id, until)
            else:
                new = Handoff(0, conversation, "taken", "", summary, "", now, until, None, False)
                handoffs.add(cursor, new, None)
        return self.listing(conversation)[-1]

    def reply(self, handoff: int, text: str, *, closed_too: bool = False) -> Answer:
        """Add a person's reply to the conversation, and restart the assistant's pause.

        If the user is on a chat platform, a server that holds the file sends it to them there.

        Args:
            handoff: The handoff's id.
            text: What to tell the user.
            closed_too: Deliver it even if the handoff has left the queue meanwhile.

        Returns:
            The stored turn, whose `layer` is "person".

        Raises:
            NotFoundError: The queue has no such handoff.
            QueryError: The text is empty.
        """
        found = next((x for x in self.listing(closed_too=closed_too) if x.id == handoff), None)
        conversation = (found or self.get(handoff)).conversation
        if not (text := clean(text).strip()):
            raise QueryError("The reply is empty. Type what to tell the user.")
        last = self._history.answers(conversation)[-1].trace
        trace = Trace.of_nothing("", last.profile, last.filters)
        reply = Answer("", text, "person", (), None, (), trace, handoff=handoff)
        if found and found.closed_at is None:
            until = end_of_pause(self._settings_in(conversation))
            with self._database.record() as cursor:
                handoffs.pause_until(cursor, handoff, until)
        reply = self._history.record(reply, conversation)
        self._deliver(conversation)
        return reply

    def resume(self, handoff: int) -> None:
        """Take a handoff out of the queue, and let the assistant answer again.

        Args:
            handoff: The handoff's id.

        Raises:
            NotFoundError: The queue has no such handoff.
        """
        self.get(handoff)
        with self._database.record() as cursor:
            handoffs.close(cursor, handoff)


def end_of_pause(settings: DeskSettings) -> datetime:
    """Return when the assistant may answer again, if its pause starts now."""
    return datetime.now() + timedelta(minutes=settings.pause_minutes)
