"""The operations on what awaits a person."""

from collections import Counter

from rag.serve.messages import review as m
from rag.serve.messages.chat import AskReply
from rag.serve.operations.base import Operations, route


class ReviewService(Operations):
    """The part of the Service behind the Review page."""

    @route("GET /gaps", "readonly")
    def gaps(self) -> m.GapsReply:
        """List the questions that went unanswered, grouped by meaning."""
        return m.GapsReply(gaps=self._workbench.gaps.listing())

    @route("POST /gaps/answer", "user")
    def answer_gap(self, request: m.AnswerGapRequest) -> m.AnswerGapReply:
        """Close a gap with an approved FAQ entry."""
        record_id = self._workbench.gaps.answer(request.id, **request.model_dump(exclude={"id"}))
        return m.AnswerGapReply(record_id=record_id)

    @route("POST /gaps/rerun", "user")
    def rerun_gap(self, request: m.ItemRequest) -> m.RerunReply:
        """Ask a gap's questions again, and close those that are now answered."""
        closed, answer = self._workbench.gaps.rerun(request.id)
        return m.RerunReply(closed=closed, reply=AskReply.of(answer))

    @route("POST /gaps/dismiss", "user")
    def dismiss_gap(self, request: m.ItemRequest) -> m.GapsReply:
        """Close a gap with no answer, and list the rest."""
        self._workbench.gaps.dismiss(request.id)
        return self.gaps()

    @route("POST /review", "user")
    def review(self, request: m.ReviewRequest) -> m.ConflictsReply:
        """Look for conflicts and refresh the topic summaries, and wait for the end."""
        task = self._workbench.review.task(model=request.model)
        self._workbench.jobs.run(task, self._on_progress)
        return self.conflicts()

    @route("GET /conflicts", "readonly")
    def conflicts(self) -> m.ConflictsReply:
        """List the passages that disagree."""
        conflicts = self._workbench.conflicts
        found = [m.Disagreement.of(each) for each in conflicts.listing()]
        return m.ConflictsReply(conflicts=found, states=Counter(conflicts.states().values()))

    @route("POST /conflicts/rule", "user")
    def rule_conflict(self, request: m.RulingRequest) -> m.ConflictsReply:
        """Say which side of a conflict prevails."""
        self._workbench.conflicts.rule(request.id, request.ruling)
        return self.conflicts()

    @route("GET /topics", "readonly")
    def topics(self) -> m.TopicsReply:
        """List the topic summaries."""
        return m.TopicsReply(topics=self._workbench.topics.listing())

    @route("GET /handoffs", "readonly")
    def handoffs(self) -> m.HandoffsReply:
        """List the conversations that wait for a person."""
        return m.HandoffsReply(handoffs=self._workbench.handoffs.listing())

    @route("POST /handoffs/reply", "user")
    def reply_handoff(self, request: m.PersonRequest) -> m.HandoffsReply:
        """Reply as a person, and list the queue."""
        self._workbench.handoffs.reply(request.id, request.text)
        return self.resume_handoff(request) if request.resume else self.handoffs()

    @route("POST /handoffs/resume", "user")
    def resume_handoff(self, request: m.ItemRequest) -> m.HandoffsReply:
        """Let the assistant answer again, and list the queue."""
        self._workbench.handoffs.resume(request.id)
        return self.handoffs()
