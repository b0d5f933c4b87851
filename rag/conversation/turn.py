"""One turn: understand the question, search for each part of it, and answer each."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Protocol

from rag.answer.answerer import Answerer, document_label
from rag.answer.figures.calculator import Calculator
from rag.answer.generate.llm_writer import LlmWriter, StreamListener
from rag.answer.query.coreference import (
    Unclear,
    best_resolution,
    candidate_resolutions,
    has_personal_pronoun,
    has_pronoun,
    with_reply,
)
from rag.answer.query.document_resolution import (
    DocumentResolver,
    DocumentTarget,
    asks_for_summary,
    chosen_option,
    current_document,
    summary_topic,
)
from rag.answer.query.query_rewrite import MAX_PARTS, QueryPlan, hyde_document, plan_query
from rag.answer.query.scope_carryover import resolutions_in_scope
from rag.answer.result import STOPPED, Answer, Mode, Source
from rag.answer.verify.evidence import Judges
from rag.conversation import memory
from rag.conversation.reply_language import reply_language
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.core.documents import Passage
from rag.core.errors import ModelUnavailableError, QueryError
from rag.core.filters import Filters
from rag.core.scope import Scope
from rag.grid.cell_reader import CellReader
from rag.grid.survey import answer_survey
from rag.models.answer_reader import AnswerReader
from rag.models.cross_encoder import CrossEncoder, Entailment
from rag.models.llm import Llm
from rag.models.llm.privacy import privacy_warning
from rag.retrieve.filters import filter_mask
from rag.retrieve.retriever import Retriever, checked_query
from rag.retrieve.stage_log import StageLog
from rag.retrieve.trace import Trace, merge_traces
from rag.text.words import words

_SUMMARY_TOP_K = 20

AnswerFrom = Callable[[Trace, DocumentTarget], Answer]


class TurnModels(NamedTuple):
    """The retriever and the models that all turns of a knowledge base share."""

    retriever: Retriever
    cross_encoder: CrossEncoder
    entailment: Entailment
    reader: AnswerReader
    calculator: Calculator

    @property
    def judges(self) -> Judges:
        """The models that judge whether a passage answers a question."""
        return Judges(self.cross_encoder, self.reader)

    def cell_reader(self, profile: Profile, llm: Llm | None = None) -> CellReader:
        """Return what asks single documents, under a profile's gate."""
        return CellReader(
            self.retriever, self.judges, self.entailment, self.calculator, profile, llm
        )


class TurnHooks(Protocol):
    """The points at which `rag.support` may step into a turn, in the order of their calls.

    For an ordinary question about documents, each passes on what it is given.
    """

    def before_turn(self, turn: "Turn") -> Answer | None:
        """Return a finished reply that takes the place of the whole turn, or None to go on."""

    def filters_for(self, turn: "Turn", question: str) -> Filters:
        """Return the turn's filters, perhaps narrowed, for one part of the question."""

    def answer_part(
        self, turn: "Turn", trace: Trace, target: DocumentTarget, answer_from: AnswerFrom
    ) -> Answer:
        """Return `answer_from(trace, target)`, perhaps with those or the answer amended."""

    def after_turn(self, turn: "Turn", answer: Answer) -> Answer:
        """Return the turn's answer, or a reply that takes its place."""


@dataclass
class Turn:
    """One message, and the work of answering it. Start reading at `answer`.

    Attributes:
        message: What the user typed. `question` is the same, checked and cut to length.
        rewrite: What the user says that the message means, a line for each part.
        earlier: All the turns before this one in its `conversation`.
        redoes: The id of the turn that this one answers again.
        recalled: Similar turns of other conversations, which the LLM is shown as context.
        is_trial: Whether it is asked by an evaluation or a re-run, and not by a user.
        stages: The timings of the first part, with those of the work before it.
    """

    models: TurnModels
    hooks: TurnHooks
    settings: Settings
    message: str
    mode: Mode
    profile: Profile
    filters: Filters
    rewrite: str = ""
    image: bytes | None = None
    conversation: int | None = None
    earlier: Sequence[Answer] = ()
    redoes: int | None = None
    recalled: Sequence[Answer] = ()
    is_trial: bool = False
    listener: StreamListener = field(default_factory=StreamListener)
    stop: threading.Event = field(default_factory=threading.Event)
    notes: list[str] = field(default_factory=list)
    stages: StageLog = field(default_factory=StageLog)
    _parts: list[Answer] = field(default_factory=list)
    _started: float = field(default_factory=time.perf_counter)
    _first_token_ms: float | None = None

    def answer(self) -> Answer:
        """Split the question into its parts, answer each, and join the answers."""
        answer = self.hooks.before_turn(self) or self.hooks.after_turn(self, self._answer_parts())
        leaving = privacy_warning(self.settings.llm, *sorted(self.llm.called))
        return answer.with_notes(leaving) if leaving else answer

    def _answer_parts(self) -> Answer:
        with self.stages.timed("planning"):
            plan = self._plan()
        notes = [*plan.notes, *self.notes]
        for part in plan.questions:
            if self._parts and self.stop.is_set():
                notes.append(STOPPED)
                break
            if len(plan.questions) > 1:
                self.listener.on_text(f"\n\n## {part}\n" if self._parts else f"## {part}\n")
            self._parts.append(self._answer_part(part, plan))
        if self.recalled and any(part.prompt for part in self._parts):
            asked = "; ".join(f"“{each.question}”" for each in self.recalled)
            notes.append(f"Recalled from other conversations, and not as a source: {asked}")
        understood = "\n".join(part.question for part in self._parts)
        return self.as_reply(Answer.of_parts(self._parts), understood).with_notes(*notes)

    def _plan(self) -> QueryPlan:
        """Decide which questions to answer: the user's rewrite, or the parts of the question."""
        question = self.question
        lines = [line.strip() for line in self.rewrite.splitlines() if words(line)]
        if self.rewrite and not 0 < len(lines) <= MAX_PARTS:
            raise QueryError(f"A rewrite needs 1 to {MAX_PARTS} questions, one to a line.")
        for previous in self._recent[-1].leaves if self._recent else ():
            # A reply to "Which document do you mean?" asks the previous question of that document.
            if choice := chosen_option(previous.choices, question):
                self.mode, self.filters = previous.mode, _document_filters(choice)
                note = f"Answered from {document_label(choice)}."
                return QueryPlan(lines or [previous.standalone], (note,), planned_by="user")
            if previous.layer == "clarify" and (named := with_reply(previous.question, question)):
                return QueryPlan(lines or [named], planned_by="user")
        if lines:
            return QueryPlan(lines, planned_by="user")
        uses_llm = self.settings.answer.plan and self.mode != "quote"
        history = memory.history_lines(self._recent)
        return plan_query(question, history, self._planning_llm if uses_llm else None)

    def _answer_part(self, part: str, plan: QueryPlan) -> Answer:
        """Resolve the part's pronouns, find the document that it names, search, and answer."""
        stages = StageLog() if self._parts else self.stages
        mode = "summary" if self.mode == "answer" and asks_for_summary(part) else self.mode
        question = self._resolve_coreferences(part, plan, stages)
        if isinstance(question, Unclear):
            nothing = Trace.of_nothing(part, self.profile, self.filters)
            asked_back = Answer(
                part, question.question, "clarify", (), None, (), nothing, mode=mode
            )
            return asked_back.with_documents_of(self._context)
        filters = self.hooks.filters_for(self, question)
        if mode == "answer" and (survey := self._survey(question, filters, stages)):
            return replace(survey, timings_ms=stages.timings_ms)
        target = self._resolve_document(question, filters, mode)
        if mode == "summary":
            trace = self._search_for_summary(question, filters)
        else:
            if target.search_within:
                filters = _document_filters(target.search_within)
            is_whole_question = len(plan.questions) == 1 and plan.planned_by != "user"
            original = self.question if is_whole_question else part
            # Searched as it stands, a pronoun finds somebody else, and a subject another contract.
            is_misleading = has_personal_pronoun(original) and plan.planned_by == "rules"
            if is_misleading or self._scope_of(question, filters).is_firm:
                original = question
            trace = self._search(question, original, filters, stages)
        answer_from = partial(self._answerer(mode, stages).answer, question)
        answer = self.hooks.answer_part(self, trace, target, answer_from)
        if answer.prompt or question != self.question:  # it may repeat what earlier turns quoted
            answer = answer.with_documents_of([*self.recalled, *self._context])
        return replace(answer, timings_ms=stages.timings_ms)

    def _survey(self, question: str, filters: Filters, stages: StageLog) -> Answer | None:
        """Answer a question that is asked of every document."""
        nothing = Trace.of_nothing(question, self.profile, filters)
        draft = Answer(question, "", "refused", (), None, (), nothing)
        with suppress(ModelUnavailableError), stages.timed("planning"):  # the gate will say why
            reader = self.models.cell_reader(self.profile)
            return answer_survey(draft, reader, self._next_citation, self.stop)
        return None

    @property
    def _next_citation(self) -> int:
        return 1 + max((each.number for part in self._parts for each in part.sources), default=0)

    def _resolve_coreferences(self, part: str, plan: QueryPlan, stages: StageLog) -> str | Unclear:
        """Make a follow-up stand alone, unless the user or the LLM has done so."""
        is_standalone = plan.planned_by == "user" or (
            plan.planned_by == "model" and not has_pronoun(part)
        )
        if is_standalone or not self._context:
            return part
        retriever, context = self.models.retriever, self._context
        search = partial(retriever.search, filters=self.filters, profile=self.profile)
        with stages.timed("planning"):
            corpus, own = retriever.corpus(), self._scope_of(part, self.filters)
            options = resolutions_in_scope(part, own, context[-1], corpus) or candidate_resolutions(
                part, context, corpus, current_document(context)
            )
            if isinstance(options, Unclear):
                return options
            return best_resolution(options, search, self.models.judges, corpus)

    def _scope_of(self, question: str, filters: Filters) -> Scope:
        is_on = bool(self.profile.scope)
        return self.models.retriever.gather(question, filters).scope if is_on else Scope(question)

    def _resolve_document(self, question: str, filters: Filters, mode: Mode) -> DocumentTarget:
        corpus, current = self.models.retriever.corpus(), current_document(self._context)
        scope = self._scope_of(question, filters)
        resolver = DocumentResolver(corpus, filter_mask(filters, corpus), scope, current)
        return resolver.resolve(question, is_summary=mode == "summary")

    def _search_for_summary(self, question: str, filters: Filters) -> Trace:
        overview = "never" if self.profile.overview == "never" else "always"
        top_k = max(self.profile.top_k, _SUMMARY_TOP_K)
        profile = self.profile.replace(top_k=top_k, overview=overview)
        return self.models.retriever.search(summary_topic(question), filters, profile)

    def _search(self, question: str, original: str, filters: Filters, stages: StageLog) -> Trace:
        """Merge the searches for the question as understood, as it was asked, and by HyDE."""
        search = partial(self.models.retriever.search, profile=self.profile.for_answers())
        trace = replace(search(question, filters), profile=self.profile)
        others = [search(original, filters)] if original != question else []
        searched = filters.collection or self.models.retriever.corpus().collections
        hyde_collections = tuple(each for each in self.settings.answer.hyde if each in searched)
        if hyde_collections and self._planning_llm:
            try:
                with stages.timed("hyde"):
                    hypothetical = hyde_document(question, self._planning_llm)
                others.append(search(hypothetical, filters.replace(collection=hyde_collections)))
            except (ModelUnavailableError, QueryError) as error:
                cause = error if isinstance(error, ModelUnavailableError) else "It wrote nothing."
                trace = replace(trace, warnings=(*trace.warnings, f"HyDE was left out. {cause}"))
        return merge_traces(trace, others)

    def _answerer(self, mode: Mode, stages: StageLog) -> Answerer:
        writer = LlmWriter(
            self.llm,
            self.models.entailment,
            self.language,
            self.settings.answer.template,
            history=[*memory.recalled_lines(self.recalled), *memory.history_lines(self._context)],
            listener=StreamListener(self._on_text, self._on_sources),
            calculator=self.models.calculator,
        )
        return Answerer(
            self.models.judges,
            self.models.calculator,
            self.models.retriever.corpus().card_of,
            writer,
            mode,
            stages,
            first_citation=self._next_citation,
            custom_refusal=self.settings.desk.fallback,
        )

    def as_reply(self, answer: Answer, understood: str) -> Answer:
        """Present the answer to the question as `understood` as the reply to the one asked."""
        _, notes = checked_query(self.message)
        return replace(
            answer.with_notes(*notes),
            question=self.question,
            rewrite=understood if understood != self.question else "",
            first_token_ms=self._first_token_ms,
        )

    @cached_property
    def question(self) -> str:
        """The message, cleaned and cut to length. Reading it raises a QueryError if it is empty."""
        return checked_query(self.message)[0]

    @cached_property
    def language(self) -> str:
        """The language to reply in."""
        return self.settings.answer.language or reply_language(self.message, self.earlier)

    @cached_property
    def llm(self) -> Llm:
        """The LLM. Once it has failed, this turn does not try it again."""
        return Llm.for_turn(self.settings.llm, self.stop)

    @cached_property
    def _planning_llm(self) -> Llm | None:
        model = self.settings.llm.planning_model or self.settings.llm.model
        return self.llm.using(model=model) if model else None

    @cached_property
    def _recent(self) -> list[Answer]:
        return memory.recent_turns(self.earlier)

    @property
    def _context(self) -> list[Answer]:
        """What the next part follows: the recent turns, then the parts answered so far."""
        return [*self._recent, *self._parts]

    def _on_text(self, text: str) -> None:
        if text and self._first_token_ms is None:
            self._first_token_ms = 1000 * (time.perf_counter() - self._started)
        self.listener.on_text(text)

    def _on_sources(self, sources: Sequence[Source]) -> None:
        self.listener.on_sources([*(s for part in self._parts for s in part.sources), *sources])


def _document_filters(passage: Passage) -> Filters:
    """Return the filters that leave only the document of a passage."""
    return Filters(collection=(passage.collection,), document=(passage.document,))
