"""The support desk around a turn: images, handoff to a person, and the log of gaps."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from rag.answer.result import Answer, Layer
from rag.answer.translations import desk_translation_for
from rag.conversation.history import History
from rag.conversation.turn import Turn
from rag.core.config.settings import DeskSettings
from rag.core.errors import NotFoundError, QueryError, ReadOnlyError
from rag.core.review import TRIGGERS, Handoff
from rag.retrieve.trace import Trace
from rag.support import knowledge_gaps
from rag.support.handoff_triage import HandoffDecision, decide_handoff
from rag.text.encoding import clean
from rag.text.humanize import excerpt
from rag.text.words import has_words, words
from store.database import Database
from store.support import handoffs

_IMAGE = "(An image)"
_SUMMED_UP = 4  # turns
_OUTCOMES = {"refused": "not answered", "clarify": "asked back", "paused": "not answered"}
_LARGEST_IMAGE = 10_000_000  # bytes


@dataclass(frozen=True)
class Handoffs:
    """The queue of conversations that wait for a person."""

    _database: Database
    _history: History
    _settings: Callable[[], DeskSettings]

    def listing(
        self, conversation: int | None = None, *, closed_too: bool = False
    ) -> list[Handoff]:
        """List the queue, or a conversation's part of it, longest waiting first."""
        with self._database.read() as cursor:
            found = handoffs.listing(cursor, conversation)
        return [each for each in found if closed_too or each.closed_at is None]

    def get(self, handoff: int) -> Handoff:
        """Return a handoff that is in the queue."""
        if found := next((each for each in self.listing() if each.id == handoff), None):
            return found
        raise NotFoundError(f"There is no handoff {handoff} in the queue.")

    def image(self, handoff: int) -> bytes | None:
        """Return the last image that the user sent."""
        with self._database.read() as cursor:
            return handoffs.image(cursor, handoff)

    def reply(self, handoff: int, text: str) -> Answer:
        """Add a person's reply to the conversation. The pause starts anew."""
        conversation = self.get(handoff).conversation
        if not (text := clean(text).strip()):
            raise QueryError("The reply is empty. Type what to tell the user.")
        last = self._history.answers(conversation)[-1].trace
        trace = Trace.of_nothing("", last.profile, last.filters)
        reply = Answer("", text, "person", (), None, (), trace, handoff=handoff)
        with self._database.record() as cursor:
            handoffs.pause_until(cursor, handoff, _end_of_pause(self._settings()))
        return self._history.record(reply, conversation)

    def resume(self, handoff: int) -> None:
        """Take a handoff out of the queue, and let the assistant answer again."""
        self.get(handoff)
        with self._database.record() as cursor:
            handoffs.close(cursor, handoff)


@dataclass(frozen=True)
class Desk:
    """Takes one message. `earlier` are all the turns before it."""

    database: Database
    history: History
    turn: Turn
    conversation: int | None
    earlier: Sequence[Answer]
    image: bytes | None
    redoes: int | None

    def reply(self) -> Answer:
        """Answer, stay silent or hand off; and store the turn, if it is in a conversation."""
        turn, settings = self.turn, self.turn.settings.desk
        if self.image is not None and len(self.image) > _LARGEST_IMAGE:
            raise QueryError(f"The image is over {_LARGEST_IMAGE / 1e6:g} MB. Send a smaller one.")
        with self.database.read() as cursor:
            past = handoffs.listing(cursor, self.conversation) if self.conversation else []
        if past and past[-1].is_pausing:
            return self._pass_on(past[-1])
        if settings.handoff and has_words(turn.question, settings.code_word):
            return self._hand_off(self._plain("handoff"), HandoffDecision("code_word"))
        if self.image is not None and (reply := self._to_image()):
            return reply
        answer = turn.answer().noting(*["The image was ignored."] * (self.image is not None))
        if settings.handoff and not turn.stop.is_set():
            since = [e for e in self.earlier if not past or e.asked_at > past[-1].created_at]
            decision, notes = decide_handoff(answer, since, settings, turn.llm)
            answer = answer.noting(*notes)
            if decision:
                return self._hand_off(answer, decision)
        answer = self._stored(answer)
        # A second answer to the same turn is not a second asking.
        if (shortfalls := list(knowledge_gaps.shortfalls(answer))) and not self.redoes:
            with suppress(ReadOnlyError), self.database.record() as cursor:
                for cause, question in shortfalls:
                    knowledge_gaps.log(cursor, answer, cause, question)
        return answer

    def _to_image(self) -> Answer | None:
        settings = self.turn.settings.desk
        if settings.images == "handoff" and settings.handoff:
            return self._hand_off(self._plain("handoff"), HandoffDecision("image"))
        if settings.images != "ignore":
            words_please = desk_translation_for(self.turn.language).words_please
            return self._stored(self._plain("clarify", words_please))
        return None if words(self.turn.question) else self._stored(self._plain("ignored"))

    def _pass_on(self, handoff: Handoff) -> Answer:
        if self.image is not None:
            with self.database.record() as cursor:
                handoffs.set_image(cursor, handoff.id, self.image)
        return self._stored(replace(self._plain("paused"), handoff=handoff.id))

    def _hand_off(self, draft: Answer, decision: HandoffDecision) -> Answer:
        conversation = self.conversation or self.history.start()
        text = decision.reply or desk_translation_for(self.turn.language).handoff
        summary = self._summary(draft, decision)
        times = datetime.now(), _end_of_pause(self.turn.settings.desk)
        handoff = Handoff(
            0, conversation, *decision[:2], summary, decision.reasoning, *times, None, False
        )
        answer = replace(
            self._plain("handoff", text).drawing_on([draft]),
            trace=draft.trace,
            rewrite=draft.rewrite,
            conversation=conversation,
        )
        asked = draft.topic
        if decision.trigger == "code_word" and len(words(asked)) < 5 and self.earlier:
            asked = self.earlier[-1].topic or asked
        with self.database.record() as cursor:
            id_ = handoffs.add(cursor, handoff, self.image)
            knowledge_gaps.log(cursor, answer, "handoff", asked * (asked != _IMAGE))
        return self.history.record(replace(answer, handoff=id_, redoes=self.redoes), conversation)

    def _summary(self, draft: Answer, decision: HandoffDecision) -> str:
        """Tell it in the user's own words, which no purge of a document has to clear."""
        why = TRIGGERS[decision.trigger] + f" ({decision.intent})" * bool(decision.intent)
        asked = [each for each in self.earlier if each.question][-_SUMMED_UP:]
        lines = [
            f"“{excerpt(e.question, 200)}”: {_OUTCOMES.get(e.layer, 'answered')}." for e in asked
        ]
        return "\n".join(
            [f"Handed off for {why}.", *lines, f"Last: “{excerpt(draft.question, 400)}”"]
        )

    def _plain(self, layer: Layer, text: str = "") -> Answer:
        turn = self.turn
        question = clean(turn.question).strip() or _IMAGE * (self.image is not None)
        if not question:
            raise QueryError("The message is empty. Type what to ask.")
        trace = Trace.of_nothing(question, turn.profile, turn.filters)
        return Answer(question, text, layer, (), None, (), trace, mode=turn.mode)

    def _stored(self, answer: Answer) -> Answer:
        answer = replace(answer, redoes=self.redoes)
        return self.history.record(answer, self.conversation) if self.conversation else answer


def _end_of_pause(settings: DeskSettings) -> datetime:
    return datetime.now() + timedelta(minutes=settings.pause_minutes)
