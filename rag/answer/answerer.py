"""Choosing how to answer one question: ask back, refuse, generate, quote or summarise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from rag.answer.figures.calculator import Calculator
from rag.answer.generate.excerpts import Excerpt, Scorer, number_sources, word_overlap_scores
from rag.answer.generate.llm_writer import LlmWriter
from rag.answer.generate.quote_selection import select_quotes
from rag.answer.generate.quotes import quote_chosen, quote_whole
from rag.answer.generate.sentence_ranking import Sentence, rank_sentences
from rag.answer.generate.summaries import outline_summary, quote_summary, write_summary
from rag.answer.query.document_resolution import MAX_CHOICES, DocumentTarget
from rag.answer.query.section_lookup import find_section
from rag.answer.result import Answer, Mode
from rag.answer.translations import REFUSAL, translation_for
from rag.answer.verify.answerability_gate import GateResult, score_answerability
from rag.answer.verify.confidence import with_confidence
from rag.answer.verify.evidence import Judges, Reading, Subject
from rag.answer.verify.refusals import (
    CardOf,
    is_in_doubt,
    scope_caveats,
    scope_mismatch,
    subject_missing,
)
from rag.core.documents import Floats, Passage
from rag.core.errors import ModelUnavailableError
from rag.core.records import SUMMARIES
from rag.models.cross_encoder import CrossEncoder
from rag.retrieve.stage_log import StageLog
from rag.retrieve.trace import Trace
from rag.tables.figure_questions import asks_for_a_figure
from rag.text.index_terms import stems_of

_Choice = tuple[list[Excerpt], list[Sentence]]  # the quotes, and all that was ranked

_UNSAID = 0.4  # the confidence lost where the quotes have none of the words asked about
NO_FIGURE = "No figure was picked, since no cell surely fits. The rows are quoted as they stand."
_PASSAGES_QUOTED = 5
_MIN_RELATIVE_SCORE = 0.1  # of the best passage's score
_OVERVIEW_WORDS = frozenset(
    stems_of("tell give please overview summary everything general know need more options")
)


@dataclass(frozen=True)
class Answerer:
    """Answers from a trace. If a model is down, it answers without it and says so in a note.

    Sources are numbered from `first_citation`. A `custom_refusal` replaces the built-in one.
    """

    judges: Judges
    calculator: Calculator
    card_of: CardOf
    writer: LlmWriter
    mode: Mode
    stages: StageLog
    first_citation: int = 1
    custom_refusal: str = ""

    def answer(self, question: str, trace: Trace, target: DocumentTarget) -> Answer:
        """Answer from the document or section that a question names, or else from its search."""
        # The draft is a refusal until a step below fills it with something better.
        refusal = self.custom_refusal or translation_for(self.writer.language).refusal
        draft = Answer(
            question, refusal, "refused", (), None, trace.warnings, trace, mode=self.mode
        )
        if len(target.documents) > 1:
            return self._ask_which_document(draft, target)
        draft = replace(draft, drew_on=tuple(each[0].blank for each in target.documents))
        if target.sections:
            return self._from_sections(draft, target)
        if target.search_within:
            draft = draft.with_notes(f"Answered from {document_label(target.search_within)}.")
        elif target.documents:
            return self._summarise(draft, target.documents[0], None)
        if target.note:
            draft = draft.with_notes(target.note)
        return self._from_search(draft) if trace.results else draft

    def _ask_which_document(self, draft: Answer, target: DocumentTarget) -> Answer:
        first_passages = (document[0] for document in target.documents[:MAX_CHOICES])
        choices = tuple(replace(each.blank, title=each.title) for each in first_passages)
        lines = (f"{n}. {document_label(each)}" for n, each in enumerate(choices, start=1))
        text = "\n".join([translation_for(self.writer.language).which_document, *lines])
        return replace(draft, text=text, layer="clarify", choices=choices)

    def _from_search(self, draft: Answer) -> Answer:
        """Refuse if the answerability gate says so; otherwise answer from the search results."""
        trace, score = draft.trace, self._scorer()
        if overview := _topic_summary_in(trace):
            return self._write_or_quote(draft, overview, partial(quote_whole, passages=overview))
        if computed := self._computed(draft):
            return computed
        draft, gate = self._at_the_gate(draft)
        readings = gate.readings if gate else _unread(trace.passages[:_PASSAGES_QUOTED])
        choose = cache(partial(self._choose_quotes, trace, readings))
        if gate and trace.profile.gate:
            is_refused = gate.score < trace.profile.gate
            quotes = choose()[0] if is_in_doubt(trace) and not is_refused else []
            reason = scope_mismatch(trace, quotes, self.card_of)
            if reason or is_refused:
                return self._refuse(draft, gate, reason)
        draft = draft.with_notes(*scope_caveats(trace))
        if self.mode == "summary":
            scores = score(trace.subject, [passage.text_in_context for passage in trace.passages])
            pairs = zip(trace.passages, scores, strict=True)
            kept = [passage for passage, x in pairs if x >= _MIN_RELATIVE_SCORE * scores.max()]
            return self._summarise(draft, kept, score)
        answer = self._write_or_quote(draft, trace.passages, partial(self._quote, choose))
        return answer if answer.layer == "refused" else self._rated(answer, gate, choose)

    def _rated(
        self, answer: Answer, gate: GateResult | None, choose: Callable[[], _Choice]
    ) -> Answer:
        """Say how likely an answer is to be right. Without the gate, it is in doubt."""
        if gate is None:
            return with_confidence(answer, 0.0)
        trace = answer.trace
        is_quoted = answer.layer == "quoted"
        is_of_table = is_quoted and self.mode == "answer" and choose()[1][0].excerpt.header
        if is_of_table and asks_for_a_figure(trace.subject):
            return with_confidence(answer.with_notes(NO_FIGURE), min(gate.probability, 0.5))
        if not is_quoted and not answer.faithfulness:
            return answer  # its sentences are marked already, or could not be checked
        chosen, sentences = choose()
        # A sentence can be true to its source and still not be the answer.
        if not is_quoted:
            chosen = _with_hops(trace, _supports(answer, sentences), chosen)
        held = _share_held(trace, chosen, sentences) * (answer.faithfulness or 1.0)
        return with_confidence(answer, gate.probability * held)

    def _computed(self, draft: Answer) -> Answer | None:
        """Look a figure up or work it out."""
        if self.mode != "answer":
            return None
        with self.stages.timed("calculation"):
            answer = self.calculator.answer(draft, self.first_citation)
        return answer and answer.with_notes(*scope_caveats(draft.trace, is_covered=True))

    def _at_the_gate(self, draft: Answer) -> tuple[Answer, GateResult | None]:
        try:
            with self.stages.timed("gate"):
                gate = score_answerability(draft.trace, self.judges)
        except ModelUnavailableError as error:
            if draft.trace.profile.strict:
                raise
            unchecked = f"Whether the documents hold the answer was not checked. {error}"
            return draft.with_notes(unchecked), None
        return replace(draft, gate_score=gate.score), gate

    def _refuse(self, draft: Answer, gate: GateResult, reason: str) -> Answer:
        """Give the reason as the reply; as a note, beside a custom or translated refusal."""
        misses, scope = gate.passages, draft.trace.scope
        draft = replace(draft, near_misses=misses)
        if not (reason := reason or subject_missing(draft.trace, misses[0].passage)):
            return draft
        named = [each.passage for each in scope.documents] if scope and scope.is_firm else []
        drew_on = (*draft.drew_on, *named, *(each.passage.blank for each in misses))
        draft = replace(draft, drew_on=drew_on)
        return replace(draft, text=reason) if draft.text == REFUSAL else draft.with_notes(reason)

    def _choose_quotes(self, trace: Trace, readings: Sequence[Reading]) -> _Choice:
        with self.stages.timed("quoting"):
            sentences = rank_sentences(Subject(trace), readings, self._scorer())
            return select_quotes(trace, sentences, self._scorer()), sentences

    def _quote(self, choose: Callable[[], _Choice], draft: Answer, first_citation: int) -> Answer:
        chosen, sentences = choose()
        return quote_chosen(
            draft,
            chosen=chosen,
            sentences=sentences,
            card_of=self.card_of,
            first_citation=first_citation,
        )

    def _from_sections(self, draft: Answer, target: DocumentTarget) -> Answer:
        """Answer from the sections that are named, and say how they were found."""
        sections = [find_section(each, target.documents[0]) for each in target.sections]
        passages = list(dict.fromkeys(p for each in sections for p in each.passages))
        remark = "\n\n".join(each.remark for each in sections)
        if not passages:
            return replace(draft, text=remark)
        if self.mode == "summary":
            answer = self._summarise(draft, passages, None)
        elif target.has_question:
            choose = partial(self._choose_quotes, draft.trace, _unread(passages[:_PASSAGES_QUOTED]))
            answer = self._write_or_quote(draft, passages, partial(self._quote, choose))
        else:
            answer = self._write_or_quote(draft, passages, partial(quote_whole, passages=passages))
        if self.mode == "quote" or answer.layer == "refused":
            return answer.with_notes(remark)
        return replace(answer, text=f"{remark}\n\n{answer.text}")

    def _write_or_quote(
        self, draft: Answer, passages: Sequence[Passage], quote: Callable[..., Answer]
    ) -> Answer:
        """Have the LLM write the answer. Quote in quote mode, or if the LLM is unavailable."""
        if self.mode == "answer":
            try:
                sources = number_sources(passages, self.first_citation)
                return self.writer.write(draft, sources, self._scorer(), self.stages)
            except ModelUnavailableError as error:
                draft = draft.with_notes(str(error))
        with self.stages.timed("quoting"):
            return quote(draft, first_citation=self.first_citation)

    def _summarise(
        self, draft: Answer, passages: Sequence[Passage], score: Scorer | None
    ) -> Answer:
        with self.stages.timed("quoting"):
            summary = outline_summary(passages, draft.trace.subject, score)
        try:
            return write_summary(
                draft, summary, self.writer, self._scorer(), self.stages, self.first_citation
            )
        except ModelUnavailableError as error:
            return quote_summary(
                draft.with_notes(str(error)), summary, self.writer.language, self.first_citation
            )

    def _scorer(self) -> Scorer:
        return partial(_score_with_fallback, self.judges.cross_encoder)


def _unread(passages: Sequence[Passage]) -> list[Reading]:
    return [Reading(passage, standing=1.0, relevance=0.0) for passage in passages]


def _supports(answer: Answer, sentences: Sequence[Sentence]) -> list[Excerpt]:
    """Return those of some sentences from which a written answer was found to follow."""
    used = {(source.passage.id, span) for source in answer.sources for span in source.quotes}
    excerpts = (each.excerpt for each in sentences)
    return [each for each in excerpts if (each.passage.id, (each.start, each.end)) in used]


def _with_hops(trace: Trace, supports: list[Excerpt], quotes: Sequence[Excerpt]) -> list[Excerpt]:
    """Add the quotes that lead to those sentences, since a written answer need not cite them."""
    ends = {each.passage.id for each in supports}
    hops = {hop.passage for each in trace.results if each.passage.id in ends for hop in each.chain}
    return [*supports, *(each for each in quotes if each.passage.id in hops - ends)]


def _share_held(trace: Trace, chosen: Sequence[Excerpt], sentences: Sequence[Sentence]) -> float:
    """Return how likely the quotes are to have the answer: as a whole chain, or one of them."""
    if not chosen:
        return 0.0
    lead, *others = (each.probability for each in sentences if each.excerpt in chosen)
    quoted = {each.passage.id for each in chosen}
    chains = (each.chain for each in trace.results if each.chain and each.passage.id in quoted)
    whole = (min(h.strength for h in hops) for hops in chains if hops[-1].passage in quoted)
    held = max([lead + sum(others) / 2, *whole])  # a rival counts half, since it may mislead
    texts, language = [each.text_in_context for each in chosen], chosen[0].passage.language
    asked = Subject(trace).coverage(texts, language, with_names=False)
    return held * (1 - _UNSAID * (1 - asked))


def document_label(choice: Passage) -> str:
    """Name a document so that it can be told from others with a similar title."""
    return f"{choice.title} ({choice.document})" if choice.title else choice.document


def _topic_summary_in(trace: Trace) -> list[Passage]:
    """Return the topic summary that leads the results, if a question only names its topic."""
    best = trace.passages[0]
    asked = set(stems_of(trace.query)) - _OVERVIEW_WORDS
    if best.kind != SUMMARIES or not asked or not asked <= set(stems_of(best.title)):
        return []
    own = (each for each in trace.passages if each.document_id == best.document_id)
    return sorted(own, key=lambda each: each.start)


def _score_with_fallback(
    cross_encoder: CrossEncoder, question: str, texts: Sequence[str]
) -> Floats:
    try:
        return cross_encoder.score(question, texts)
    except ModelUnavailableError:
        return word_overlap_scores(question, texts)
