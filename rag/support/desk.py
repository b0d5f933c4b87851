"""The support desk: all that this package adds to a turn, as one implementation of `TurnHooks`."""

from contextlib import suppress
from dataclasses import dataclass, replace

from rag.answer.query.document_resolution import DocumentTarget
from rag.answer.result import Answer
from rag.conversation.history import History
from rag.conversation.turn import AnswerFrom, Turn
from rag.core.errors import ModelUnavailableError, ReadOnlyError
from rag.core.filters import Filters
from rag.retrieve.index.approval import APPROVAL_FIELDS
from rag.retrieve.trace import Trace
from rag.support.conflicts.conflict_resolution import ConflictResolver
from rag.support.conflicts.contradiction_detection import ContradictionDetector
from rag.support.conflicts.rulings import Conflicts
from rag.support.faq_match import fixed_reply
from rag.support.handoff import HandoffFlow
from rag.support.knowledge_gaps import find_gaps, log_gap
from rag.support.media import with_media
from rag.support.pleasantries import reply_to_pleasantry
from rag.support.policy_questions import CATALOGUE_EXCLUDED, exclude_catalogue_for_policy
from rag.text.typed_values import field_name
from rag.text.words import words
from store import conversations
from store.database import Database


@dataclass(frozen=True)
class SupportDesk:
    """Adds handoff, fixed FAQ replies, the policy guard, conflict rulings, media and the gap log.

    A trial, such as an evaluation's question, is never handed off and logs no gap.
    """

    database: Database
    history: History
    conflicts: Conflicts

    def before_turn(self, turn: Turn) -> Answer | None:
        """Give the message to a person, or reply with an FAQ entry or a greeting, if one fits."""
        if not turn.is_trial and (reply := self._handoff_flow(turn).intercept()):
            return reply
        with turn.stages.timed("fixed"):
            reply = self._fixed_reply(turn)
        if reply is None:
            return _pleasantry(turn)
        reply = turn.as_reply(reply, understood=reply.question)
        return self.after_turn(turn, replace(reply, timings_ms=turn.stages.timings_ms))

    def filters_for(self, turn: Turn, question: str) -> Filters:
        """Keep drafts out of the search, and for a legal or policy question the catalogue too."""
        retriever, has_shared_file = turn.models.retriever, bool(turn.profile.shared_file)
        filters = turn.filters
        if not _asks_for_drafts(filters) and (has_shared_file or retriever.corpus().drafts.any()):
            filters = filters.replace(drafts=False)
        return exclude_catalogue_for_policy(
            question, filters, retriever, has_shared_file=has_shared_file
        )

    def answer_part(
        self, turn: Turn, trace: Trace, target: DocumentTarget, answer_from: AnswerFrom
    ) -> Answer:
        """Answer without the overruled sentences, note any open conflict, and attach media."""
        answer = self._conflict_resolver(turn).answer(trace, target, answer_from)
        answer = with_media(answer, turn.models.cross_encoder)
        is_open = answer.layer == "refused" and not (trace.scope and trace.scope.is_firm)
        if is_open and self.filters_for(turn, answer.question).kind != turn.filters.kind:
            return answer.with_notes(CATALOGUE_EXCLUDED)
        return answer

    def after_turn(self, turn: Turn, answer: Answer) -> Answer:
        """Hand off if a person is needed, and log what went unanswered as a knowledge gap."""
        if turn.is_trial:
            return answer
        answer = self._handoff_flow(turn).triage(answer)
        if turn.redoes is None:  # answering a turn again does not count as asking again
            self._log_gaps(replace(answer, conversation=turn.conversation))
        return answer

    def _fixed_reply(self, turn: Turn) -> Answer | None:
        question = turn.rewrite.strip() or turn.question
        if turn.mode == "summary" or "\n" in turn.rewrite.strip() or not words(question):
            return None
        retriever = turn.models.retriever
        try:
            answer = fixed_reply(retriever, question, turn.filters, turn.profile, turn.mode)
        except ModelUnavailableError as error:
            turn.notes.append(f"No fixed reply was looked for. {error}")
            return None
        resolver = self._conflict_resolver(turn)
        if answer is None or resolver.is_overruled(answer):
            return None
        return with_media(resolver.note_open_conflicts(answer), turn.models.cross_encoder)

    def _log_gaps(self, answer: Answer) -> None:
        if not (found := list(find_gaps(answer))):
            return
        with suppress(ReadOnlyError), self.database.record() as cursor:
            # The conversation may have been deleted while its answer was being written.
            if answer.conversation is None or conversations.exists(cursor, answer.conversation):
                for cause, question in found:
                    log_gap(cursor, answer, cause, question)

    def _handoff_flow(self, turn: Turn) -> HandoffFlow:
        return HandoffFlow(self.database, self.history, turn)

    def _conflict_resolver(self, turn: Turn) -> ConflictResolver:
        detector = ContradictionDetector(turn.models.entailment)
        return ConflictResolver(
            self.conflicts, detector, turn.filters.collection, _asks_for_drafts(turn.filters)
        )


def _pleasantry(turn: Turn) -> Answer | None:
    if not (text := reply_to_pleasantry(turn.rewrite or turn.question, turn.language)):
        return None
    trace = Trace.of_nothing(turn.question, turn.profile, turn.filters)
    return Answer(turn.question, text, "ignored", (), None, (), trace, mode=turn.mode)


def _asks_for_drafts(filters: Filters) -> bool:
    named = not APPROVAL_FIELDS.isdisjoint(map(field_name, filters.metadata))
    return named if filters.drafts is None else filters.drafts
