"""The operations on what awaits a person."""

from collections import Counter

from rag.core.review import Conflict, Handoff, State
from rag.retrieve.stages.business_rules import SUMMARY_BOOST
from rag.serve.messages import review as m
from rag.serve.messages.chat import AskReply, ConversationRequest
from rag.serve.operations.base import Operations, operation


class ReviewService(Operations):
    """The part of the Service behind the Review page."""

    TAG = "review"

    @operation("readonly", "GET /gaps")
    def gaps(self) -> m.GapsReply:
        """List the questions that went unanswered, grouped by meaning.

        Returns:
            The open gaps, most often asked first.
        """
        return m.GapsReply(gaps=self._workbench.gaps.listing())

    @operation("user", "POST /gaps/answer")
    def answer_gap(self, request: m.AnswerGapRequest) -> m.AnswerGapReply:
        """Close a gap with an approved FAQ entry.

        Args:
            request: The gap and the entry.

        Returns:
            The id of the new entry.

        Raises:
            NotFoundError: There is no such open gap.
        """
        record_id = self._workbench.gaps.answer(request.id, **request.model_dump(exclude={"id"}))
        return m.AnswerGapReply(record_id=record_id)

    @operation("user", "POST /gaps/rerun")
    def rerun_gap(self, request: m.ItemRequest) -> m.RerunReply:
        """Ask a gap's questions again, and close those that are now answered.

        Args:
            request: The gap.

        Returns:
            Whether it has closed, and the present answer.

        Raises:
            NotFoundError: There is no such open gap.
        """
        closed, answer = self._workbench.gaps.rerun(request.id)
        return m.RerunReply(closed=closed, reply=AskReply.of(answer))

    @operation("user", "POST /gaps/dismiss")
    def dismiss_gap(self, request: m.ItemRequest) -> m.GapsReply:
        """Close a gap with no answer, and list the rest.

        Args:
            request: The gap.

        Returns:
            The gaps that are still open.

        Raises:
            NotFoundError: There is no such open gap.
        """
        self._workbench.gaps.dismiss(request.id)
        return self.gaps()

    @operation("user", "POST /review")
    def review(self, request: m.ReviewRequest) -> m.ConflictsReply:
        """Look for conflicts and refresh the topic summaries, and wait for the end.

        Args:
            request: The model, if not `llm.model`.

        Returns:
            The conflicts.
        """
        model = self.settings.llm.model if request.model is None else request.model
        self._run(self._workbench.review.task(model=model))
        return self.conflicts()

    @operation("readonly", "GET /conflicts")
    def conflicts(self) -> m.ConflictsReply:
        """List the passages that disagree.

        Returns:
            The conflicts, and how many passages are in each state.
        """
        conflicts, states = self.conflicts_in_full()
        return m.ConflictsReply(conflicts=list(map(m.Disagreement.of, conflicts)), states=states)

    @operation("readonly")
    def conflicts_in_full(self) -> tuple[list[Conflict], Counter[State]]:
        """List the conflicts with their whole passages, and where each sentence stands in them.

        Returns:
            The conflicts, and how many passages are in each state.
        """
        conflicts = self._workbench.conflicts
        return conflicts.listing(), Counter(conflicts.states().values())

    @operation("user", "POST /conflicts/rule")
    def rule_conflict(self, request: m.RulingRequest) -> m.ConflictsReply:
        """Say which side of a conflict prevails.

        Args:
            request: The conflict and the ruling.

        Returns:
            The conflicts.

        Raises:
            NotFoundError: There is no such conflict.
        """
        self._workbench.conflicts.rule(request.id, request.ruling)
        return self.conflicts()

    @operation("readonly", "GET /topics")
    def topics(self) -> m.TopicsReply:
        """List the topic summaries.

        Returns:
            The summaries, and how much they are boosted.
        """
        return m.TopicsReply(topics=self._workbench.topics.listing(), boost=SUMMARY_BOOST)

    @operation("readonly", "GET /handoffs")
    def handoffs(self) -> m.HandoffsReply:
        """List the conversations that wait for a person.

        Returns:
            The queue, longest waiting first.
        """
        return m.HandoffsReply(handoffs=self._workbench.handoffs.listing())

    @operation("readonly")
    def all_handoffs(self) -> list[Handoff]:
        """List the handoffs, with those that have left the queue.

        Returns:
            The handoffs, oldest first.
        """
        return self._workbench.handoffs.listing(closed_too=True)

    @operation("readonly")
    def handoff_images(self, handoff: int) -> list[bytes]:
        """Return every image that the user of a handed-off conversation sent, oldest first."""
        return self._workbench.handoffs.images(handoff)

    @operation("user", "POST /handoffs/take")
    def take_over(self, request: ConversationRequest) -> Handoff:
        """Pause the assistant in a conversation, and queue that for a person's reply."""
        return self._workbench.handoffs.take_over(request.conversation)

    @operation("user", "POST /handoffs/reply")
    def reply_handoff(self, request: m.PersonRequest) -> m.HandoffsReply:
        """Reply as a person, and list the queue.

        Args:
            request: The handoff, the reply, and whether the assistant resumes.

        Returns:
            The queue.

        Raises:
            NotFoundError: That handoff is not in the queue.
        """
        self._workbench.handoffs.reply(request.id, request.text, closed_too=request.closed_too)
        return self.resume_handoff(request) if request.resume else self.handoffs()

    @operation("user", "POST /handoffs/resume")
    def resume_handoff(self, request: m.ItemRequest) -> m.HandoffsReply:
        """Let the assistant answer again, and list the queue.

        Args:
            request: The handoff.

        Returns:
            The queue.

        Raises:
            NotFoundError: That handoff is not in the queue.
        """
        self._workbench.handoffs.resume(request.id)
        return self.handoffs()
