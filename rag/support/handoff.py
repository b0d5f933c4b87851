"""Handing a conversation to a person, and staying silent while that person has it."""

from dataclasses import dataclass, replace
from datetime import datetime

from rag.answer.result import Answer, Layer
from rag.conversation.history import History
from rag.conversation.memory import recent_turns
from rag.conversation.turn import Turn
from rag.core.errors import QueryError
from rag.core.review import TRIGGERS, Handoff
from rag.ingest.virus_scan import require_clean
from rag.retrieve.trace import Trace
from rag.support.desk_translations import desk_translation_for
from rag.support.handoff_brief import write_brief
from rag.support.handoff_queue import end_of_pause
from rag.support.handoff_triage import HandoffDecision, decide_handoff, mentions_intent
from rag.support.knowledge_gaps import log_gap
from rag.text.encoding import clean
from rag.text.humanize import excerpt
from rag.text.words import has_words, key_of, words
from store.database import Database
from store.support import handoffs

_IMAGE_PLACEHOLDER = "(An image)"
_IMAGE_IGNORED = "The image was ignored."
MAX_IMAGE_BYTES = 10_000_000
_TURNS_IN_SUMMARY = 4
_MIN_QUESTION_WORDS = 5  # a shorter message with the code word only asks for a person
_OUTCOMES = {
    "refused": "not answered",
    "clarify": "asked back",
    "paused": "not answered",
    "handoff": "handed off",
}


@dataclass(frozen=True)
class HandoffFlow:
    """Decides whether one turn goes to a person, before it is answered and again afterwards."""

    database: Database
    history: History
    turn: Turn

    def intercept(self) -> Answer | None:
        """Reply to a message that is not to be answered: during a pause, a code word, an image."""
        turn, settings = self.turn, self.turn.settings.desk
        if turn.image is not None and len(turn.image) > MAX_IMAGE_BYTES:
            raise QueryError(f"The image is over {MAX_IMAGE_BYTES / 1e6:g} MB. Send a smaller one.")
        if turn.image:
            require_clean("The image", turn.image, turn.settings.ingest.clamd)
        if (latest := self._latest_handoff()) and latest.is_pausing:
            return self._forward_to_person(latest)
        if settings.handoff and has_words(turn.message, settings.code_word):
            return self._hand_off(self._canned_reply("handoff"), HandoffDecision("code_word"))
        return self._reply_to_image() if turn.image is not None else None

    def triage(self, answer: Answer) -> Answer:
        """Return a drafted answer, or a handoff in its place if a person is needed."""
        turn, settings = self.turn, self.turn.settings.desk
        if turn.image is not None:
            answer = answer.with_notes(_IMAGE_IGNORED)
        if not settings.handoff or turn.stop.is_set():
            return answer
        latest = self._latest_handoff()
        since = [each for each in turn.earlier if not latest or each.asked_at > latest.created_at]
        decision, notes = decide_handoff(answer, since, settings, turn.llm)
        answer = answer.with_notes(*notes)
        return self._hand_off(answer, decision) if decision else answer

    def _latest_handoff(self) -> Handoff | None:
        if not self.turn.conversation:
            return None
        with self.database.read() as cursor:
            found = handoffs.listing(cursor, self.turn.conversation)
        return found[-1] if found else None

    def _reply_to_image(self) -> Answer | None:
        policy = self._image_policy()
        if policy == "handoff" and self.turn.settings.desk.handoff:
            return self._hand_off(self._canned_reply("handoff"), HandoffDecision("image"))
        if policy != "ignore":
            if self.turn.settings.desk.handoff:  # its description may yet go to a person
                self._keep_image()
            text = desk_translation_for(self.turn.language).describe_image
            return self._canned_reply("clarify", text)
        if words(self.turn.message):
            return None
        return self._canned_reply("ignored").with_notes(_IMAGE_IGNORED)

    def _image_policy(self) -> str:
        """Return that of the scenario which the talk is latest about, or else the general one."""
        settings, subjects = self.turn.settings.desk, [self.turn.message]
        for each in reversed(self.turn.earlier[-_TURNS_IN_SUMMARY:]):
            cited = (x.passage.metadata.get("category", "") for x in each.sources if x.cited)
            subjects.append(" ".join([each.question, *map(str, cited)]))
        scenarios = [each.rpartition(": ")[::2] for each in settings.image_scenarios]
        fitting = (
            policy for text in subjects for name, policy in scenarios if mentions_intent(text, name)
        )
        return next(fitting, settings.images)

    def _forward_to_person(self, handoff: Handoff) -> Answer:
        self._keep_image()
        return replace(self._canned_reply("paused"), handoff=handoff.id)

    def _keep_image(self) -> None:
        if self.turn.image is not None and self.turn.conversation:
            with self.database.record() as cursor:
                handoffs.add_image(cursor, self.turn.conversation, self.turn.image)

    def _hand_off(self, draft: Answer, decision: HandoffDecision) -> Answer:
        """Queue the conversation, starting one if there is none, and tell the user so."""
        conversation = self.turn.conversation or self.history.start()
        latest = self._latest_handoff()
        waiting_since = latest.created_at if latest and not latest.closed_at else datetime.now()
        handoff = Handoff(
            id=0,
            conversation=conversation,
            trigger=decision.trigger,
            intent=decision.intent,
            summary=self._summary(draft, decision),
            reasoning=decision.reasoning,
            created_at=waiting_since,
            paused_until=end_of_pause(self.turn.settings.desk),
            closed_at=None,
            has_image=self.turn.image is not None,
            brief=write_brief(self.turn.earlier, draft.question, self.turn.llm),
        )
        text = decision.reply or desk_translation_for(self.turn.language).handoff
        answer = replace(
            self._canned_reply("handoff", text).with_documents_of([draft]),
            question=draft.question,
            trace=draft.trace,
            rewrite=draft.rewrite,
            conversation=conversation,
        )
        with self.database.record() as cursor:
            handoff_id = handoffs.add(cursor, handoff, self.turn.image)
            log_gap(cursor, answer, "handoff", self._unanswered_question(draft, decision))
        return replace(answer, handoff=handoff_id)

    def _unanswered_question(self, draft: Answer, decision: HandoffDecision) -> str:
        """Return the question to log as a knowledge gap; empty if there is only an image."""
        question, earlier = draft.topic, recent_turns(self.turn.earlier)
        is_short = len(words(question)) < _MIN_QUESTION_WORDS
        if decision.trigger == "code_word" and is_short and earlier:
            question = earlier[-1].topic or question
        no_questions = (_IMAGE_PLACEHOLDER, self.turn.settings.desk.code_word)
        return "" if key_of(question) in map(key_of, no_questions) else question

    def _summary(self, draft: Answer, decision: HandoffDecision) -> str:
        """Brief the person. It quotes only the user, so purging a document need not touch it."""
        reason = TRIGGERS[decision.trigger]
        if decision.intent:
            reason += f" ({decision.intent})"
        asked = [each for each in self.turn.earlier if each.question][-_TURNS_IN_SUMMARY:]
        lines = [
            f"“{excerpt(e.question, 200)}”: {_OUTCOMES.get(e.layer, 'answered')}." for e in asked
        ]
        return "\n".join(
            [f"Handed off for {reason}.", *lines, f"Last: “{excerpt(draft.question, 400)}”"]
        )

    def _canned_reply(self, layer: Layer, text: str = "") -> Answer:
        """Make an answer that has no search behind it."""
        turn = self.turn
        question = clean(turn.message).strip()
        if not question and turn.image is None:
            raise QueryError("The message is empty. Type what to ask.")
        question = question or _IMAGE_PLACEHOLDER
        trace = Trace.of_nothing(question, turn.profile, turn.filters)
        return Answer(question, text, layer, (), None, (), trace, mode=turn.mode)
