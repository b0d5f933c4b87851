"""One turn: understand the question, search for each part of it, and answer each."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from rag.answer.answerer import Answerer, label_of
from rag.answer.generate.llm_writer import LlmWriter, StreamListener
from rag.answer.query.coreference import best_resolution, candidate_resolutions, has_pronoun
from rag.answer.query.document_resolution import (
    DocumentResolver,
    asks_for_summary,
    chosen_option,
    current_document,
    summary_topic,
)
from rag.answer.query.query_rewrite import MOST_PARTS, QueryPlan, hyde_document, plan_query
from rag.answer.result import STOPPED, Answer, Mode, Source
from rag.conversation import memory
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.core.documents import Passage
from rag.core.errors import ModelUnavailableError, QueryError
from rag.core.filters import Filters
from rag.models.cross_encoder import CrossEncoder, Entailment
from rag.models.llm import Llm
from rag.retrieve.filters import filter_mask
from rag.retrieve.retriever import Retriever, checked_query
from rag.retrieve.stage_log import StageLog
from rag.retrieve.trace import Trace, merge_traces
from rag.support import policy_questions
from rag.support.conflicts.conflict_resolution import ConflictResolver
from rag.support.conflicts.contradiction_detection import ContradictionDetector
from rag.support.conflicts.rulings import Conflicts
from rag.support.faq_match import fixed_reply
from rag.support.media import with_media
from rag.text.language import language_of_question
from rag.text.words import words

_TOPIC_PASSAGES = 20


class TurnModels(NamedTuple):
    """What every turn of a knowledge base shares."""

    retriever: Retriever
    cross_encoder: CrossEncoder
    entailment: Entailment
    conflicts: Conflicts


@dataclass
class Turn:
    """A question after some `earlier` turns. A `rewrite` says what it means, a line a part."""

    readers: TurnModels
    settings: Settings
    question: str
    mode: Mode
    profile: Profile
    filters: Filters
    rewrite: str = ""
    earlier: Sequence[Answer] = ()
    recalled: Sequence[Answer] = ()
    listener: StreamListener = field(default_factory=StreamListener)
    stop: threading.Event = field(default_factory=threading.Event)
    notes: list[str] = field(default_factory=list)
    _parts: list[Answer] = field(default_factory=list)
    _started: float = field(default_factory=time.perf_counter)
    _first_token_ms: float | None = None

    def answer(self) -> Answer:
        """Answer each part in turn, and join the replies."""
        self.question, cut = checked_query(self.question)
        stages = StageLog()
        with stages.timed("fixed"):
            fixed = self._fixed()
        if fixed:
            understood = fixed.question * (fixed.question != self.question)
            return replace(
                fixed.noting(*cut),
                question=self.question,
                rewrite=understood,
                timings_ms=stages.timings_ms,
            )
        with stages.timed("planning"):
            planned = self._plan()
        notes = [*cut, *planned.notes, *self.notes]
        for number, part in enumerate(planned.questions):
            if number and self.stop.is_set():
                notes.append(STOPPED)
                break
            if planned.questions[1:]:
                self.listener.on_text("\n\n" * bool(number) + f"## {part}\n")
            self._parts.append(self._answer_part(part, planned, StageLog() if number else stages))
        if self.recalled and any(part.prompt for part in self._parts):
            asked = "; ".join(f"“{each.question}”" for each in self.recalled)
            notes.append(f"Recalled from other conversations, and not as a source: {asked}")
        understood = "\n".join(part.question for part in self._parts)
        return replace(
            Answer.of_parts(self._parts).noting(*notes),
            question=self.question,
            rewrite=understood * (understood != self.question),
            first_token_ms=self._first_token_ms,
        )

    @cached_property
    def llm(self) -> Llm:
        """The model. Once it has failed, this turn does not try it again."""
        return Llm.for_turn(self.settings.llm, self.stop)

    @cached_property
    def language(self) -> str:
        """The language to reply in."""
        before = language_of_question(self.earlier[-1].standalone) if self.earlier else "en"
        return self.settings.answer.language or language_of_question(self.question, before)

    @cached_property
    def _heeding(self) -> ConflictResolver:
        def reach(passage: Passage) -> bool:
            return passage.collection in (self.filters.collection or [passage.collection])

        return ConflictResolver(
            self.readers.conflicts, ContradictionDetector(self.readers.entailment), reach
        )

    def _fixed(self) -> Answer | None:
        question, readers = self.rewrite.strip() or self.question, self.readers
        if self.mode == "summary" or "\n" in self.rewrite.strip() or not words(question):
            return None
        try:
            answer = fixed_reply(readers.retriever, question, self.filters, self.profile, self.mode)
        except ModelUnavailableError as error:
            self.notes.append(f"No fixed reply was looked for. {error}")
            return None
        if answer is None or self._heeding.is_overruled(answer):
            return None
        return with_media(self._heeding.told(answer), readers.cross_encoder)

    @cached_property
    def _planner(self) -> Llm | None:
        model = self.settings.llm.planning_model or self.settings.llm.model
        return self.llm.using(model=model) if model else None

    def _plan(self) -> QueryPlan:
        lines = [line.strip() for line in self.rewrite.splitlines() if words(line)]
        if self.rewrite and not 0 < len(lines) <= MOST_PARTS:
            raise QueryError(f"A rewrite needs 1 to {MOST_PARTS} questions, one to a line.")
        for asked in self.earlier[-1].leaves if self.earlier else ():
            if choice := chosen_option(asked.choices, self.question):
                self.mode = asked.mode
                self.filters = _only(choice)
                note = f"Answered from {label_of(choice)}."
                return QueryPlan(lines or [asked.standalone], (note,), "user")
        if lines:
            return QueryPlan(lines, by="user")
        uses_model = self.settings.answer.plan and self.mode != "quote"
        return plan_query(
            self.question, memory.history_lines(self.earlier), self._planner if uses_model else None
        )

    def _answer_part(self, part: str, planned: QueryPlan, stages: StageLog) -> Answer:
        mode = "summary" if self.mode == "answer" and asks_for_summary(part) else self.mode
        corpus, before = self.readers.retriever.corpus(), [*self.earlier, *self._parts]
        question, in_hand = part, current_document(before)
        if before and (planned.by == "rules" or (planned.by == "model" and has_pronoun(part))):
            with stages.timed("planning"):
                options = candidate_resolutions(part, before[-1], corpus, in_hand)
                question = best_resolution(options, self._search, self.readers.cross_encoder)
        filters = policy_questions.for_question(
            question, self.filters, corpus, is_paired=bool(self.profile.shared_file)
        )
        is_policy = filters != self.filters
        addresser = DocumentResolver(corpus, filter_mask(filters, corpus), in_hand)
        address = addresser.address(question, is_summary=mode == "summary")
        if mode == "summary":
            overview = "never" if self.profile.overview == "never" else "always"
            top_k = max(self.profile.top_k, _TOPIC_PASSAGES)
            wide = self.profile.replace(top_k=top_k, overview=overview)
            trace = self.readers.retriever.search(summary_topic(question), filters, wide)
        else:
            is_whole = len(planned.questions) == 1 and planned.by != "user"
            filters = _only(address.within) if address.within else filters
            original = self.question if is_whole else part
            trace = self._search_widely(question, original, filters, stages)
        first = 1 + max((s.number for each in self._parts for s in each.sources), default=0)
        cross_encoder, fallback = self.readers.cross_encoder, self.settings.desk.fallback
        answerer = Answerer(cross_encoder, self._writer(), mode, stages, first, fallback)
        answer = self._heeding.answer(trace, partial(answerer.answer, question, address=address))
        answer = with_media(answer, cross_encoder)
        if is_policy and answer.layer == "refused":
            answer = answer.noting(policy_questions.LEFT_OUT)
        if answer.prompt or question != self.question:
            answer = answer.drawing_on([*self.recalled, *before])
        return replace(answer, timings_ms=stages.timings_ms)

    def _search(self, query: str) -> Trace:
        return self.readers.retriever.search(query, self.filters, self.profile)

    def _search_widely(
        self, question: str, original: str, filters: Filters, stages: StageLog
    ) -> Trace:
        """Search for the question as understood, as it was asked, and by an imagined answer."""
        search = partial(self.readers.retriever.search, profile=self.profile)
        trace = search(question, filters)
        others = [search(original, filters)] if original != question else []
        wanted = filters.collection or self.readers.retriever.corpus().collections
        collections = tuple(each for each in self.settings.answer.hyde if each in wanted)
        if collections and self._planner:
            try:
                with stages.timed("hyde"):
                    imagined = hyde_document(question, self._planner)
                others += [search(imagined, filters.replace(collection=collections))]
            except (ModelUnavailableError, QueryError) as error:
                cause = error if isinstance(error, ModelUnavailableError) else "It wrote nothing."
                trace = replace(trace, warnings=(*trace.warnings, f"HyDE was left out. {cause}"))
        return merge_traces(trace, others)

    def _writer(self) -> LlmWriter:
        return LlmWriter(
            self.llm,
            self.readers.entailment,
            self.language,
            self.settings.answer.template,
            [
                *memory.recalled_lines(self.recalled),
                *memory.history_lines([*self.earlier, *self._parts]),
            ],
            StreamListener(self._on_text, self._on_sources),
        )

    def _on_text(self, text: str) -> None:
        if text and self._first_token_ms is None:
            self._first_token_ms = 1000 * (time.perf_counter() - self._started)
        self.listener.on_text(text)

    def _on_sources(self, sources: Sequence[Source]) -> None:
        self.listener.on_sources([*(s for part in self._parts for s in part.sources), *sources])


def _only(passage: Passage) -> Filters:
    return Filters(collection=(passage.collection,), document=(passage.document,))
