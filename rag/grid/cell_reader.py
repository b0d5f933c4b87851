"""Filling a cell: the search and the gate of an answer, within one document and over less text."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import regex

from rag.answer.figures.calculator import Calculator
from rag.answer.generate.excerpts import Excerpt, split_excerpts
from rag.answer.result import Answer, Confidence
from rag.answer.verify.answerability_gate import GateResult, score_answerability
from rag.answer.verify.evidence import Judges, Reading, Subject
from rag.core.cards import Card
from rag.core.config.profile import Profile
from rag.core.documents import Passage
from rag.core.errors import ModelUnavailableError
from rag.core.filters import Filters
from rag.core.grid import GridCell, GridColumn, GridSource
from rag.core.scope import Scope, ScopedDocument
from rag.grid.values import values_in
from rag.grid.yes_or_no import UNCLEAR, yes_or_no
from rag.models.cross_encoder import Entailment
from rag.models.llm import Llm
from rag.retrieve.card_catalogue import passing_cards
from rag.retrieve.explain.trace_builder import rank
from rag.retrieve.retriever import Retriever
from rag.retrieve.trace import Trace
from rag.text.humanize import excerpt

Document = tuple[Passage, Card]  # its first passage, and its card

_PASSAGES = 3
_SURE_SPAN = 2.0  # the reader's log-odds
_LONGEST_SPAN = 15  # words
_LONGEST_VALUE = 110  # characters of a quote that stands in for a value
_ALL = 0.99
_HIGH, _LOW = 0.75, 0.5  # the gate's probability
_NEAR_THE_GATE = 0.1  # of its threshold
_IS_QUESTION = regex.compile(r"(?i)\?\s*$|^(?:wh(?:at|ich|o|en|ere)|how|is|are|does|do|can|may)\b")
_PROMPT = "Copy the few words of the text that answer the question, or nothing if none do."
_SCHEMA = {"type": "object", "properties": {"words": {"type": "string"}}, "required": ["words"]}


@dataclass(frozen=True)
class CellReader:
    """Reads what one document says to one question. An `llm` may only shorten a value."""

    retriever: Retriever
    judges: Judges
    entailment: Entailment
    calculator: Calculator
    profile: Profile
    llm: Llm | None = None

    def documents(self, filters: Filters) -> list[Document]:
        """Return the whole files that pass some filters."""
        corpus = self.retriever.corpus()
        found = passing_cards(corpus, filters)
        firsts = corpus.passages(np.array([each.start for each in found], np.intp))
        return [(first, each.card) for first, each in zip(firsts, found, strict=True)]

    def read(self, column: GridColumn, document: Document) -> GridCell:
        """Fill a cell."""
        trace = self._search(column, document)
        if column.type in ("text", "amount") and (cell := self._computed(column, trace)):
            return cell
        gate = score_answerability(trace, self.judges._replace(passages_read=1))
        if not gate.readings or gate.score < self.profile.gate:
            is_near = gate.score > _NEAR_THE_GATE * self.profile.gate
            return GridCell(column.question, False, confidence="low" if is_near else "medium")
        readings = sorted(gate.readings, key=lambda each: (not each.span, -each.standing))
        sources = [_source(each, Subject(trace), column) for each in readings]
        cell = GridCell(column.question, True, "", None, _confidence(gate, readings[0]))
        cell = replace(cell, sources=tuple(sources))
        if column.type != "yes or no":
            return self._with_value(cell, column, readings[0])
        passage, quote, kind = sources[0].passage, sources[0].quote, document[1].type.value
        share = Subject(trace).coverage(
            [Subject(trace).in_context(passage, quote)], passage.language
        )
        value = yes_or_no(column.question, quote, kind, self.entailment, has_all_words=share > _ALL)
        return replace(cell, value=value, confidence="low" if value == UNCLEAR else "medium")

    def mention(self, topic: str, document: Document) -> GridCell | None:
        """Find a sentence that has all the words of a topic. It needs no model."""
        subject = Subject(self._search(GridColumn(f"{topic}?"), document))
        for passage in subject.trace.passages:
            for each in split_excerpts(passage):
                if subject.coverage([each.text], passage.language) > _ALL:
                    source = GridSource(passage, each.start, each.end)
                    return GridCell(topic, True, "yes", None, "high", (source,))
        return None

    def _search(self, column: GridColumn, document: Document) -> Trace:
        """Search within the document. Its collection's others show how the subject is worded."""
        (first, card), question = document, column.question.strip()
        question = question if _IS_QUESTION.search(question) else f"What is the {question}?"
        context = self.retriever.gather(question, Filters(collection=(first.collection,)))
        scope = Scope(
            context.query, documents=(ScopedDocument(first.blank, card.label),), is_firm=True
        )
        profile = Profile(top_k=_PASSAGES, hops=1)
        return rank(replace(context, scope=scope, subject_vector=context.vector), profile)

    def _computed(self, column: GridColumn, trace: Trace) -> GridCell | None:
        answer = self.calculator.answer(Answer(trace.query, "", "refused", (), None, (), trace), 1)
        if not (answer and answer.short_answer):
            return None
        sources = []
        for source in answer.sources:
            rows = split_excerpts(source.passage)
            row = _holding(rows, source.quotes[0][0]) or rows[0]
            sources.append(GridSource(source.passage, row.start, row.end))
        value = answer.text.partition(" [")[0]
        typed = next((each.typed for each in values_in(value, "amount")), None)
        return GridCell(column.question, True, value, typed, answer.confidence, tuple(sources))

    def _with_value(self, cell: GridCell, column: GridColumn, reading: Reading) -> GridCell:
        """Take the value from the first quote. Without one, the quote itself stands in."""
        source, span = cell.sources[0], reading.span
        quote = " ".join(source.quote.split())
        is_marked = span and span.log_odds > 0 and source.start <= span.start < source.end
        if column.type == "text":
            before = source.passage.text[source.start : span.start] if span else ""
            is_marked = is_marked and before.count("(") <= before.count(")")  # not in an aside
            marked = source.passage.text[span.start : span.end].split() if span else []
            short = " ".join(marked) if is_marked and len(marked) <= _LONGEST_SPAN else ""
            short = short or self._shortened(column.question, quote)
            return replace(cell, value=short or excerpt(quote, _LONGEST_VALUE))
        values = values_in(source.quote, column.type)
        if is_marked and span:
            start, end = span.start - source.start, span.end - source.start
            values = [each for each in values if start - 5 <= each.start < end] or values
        if len({each.typed for each in values}) != 1:
            return replace(cell, value=excerpt(quote, _LONGEST_VALUE), confidence="low")
        return replace(cell, value=values[0].text, typed=values[0].typed)

    def _shortened(self, question: str, quote: str) -> str:
        """Have the model pick some words of a quote. Words that are not in it are dropped."""
        if self.llm and len(quote) > _LONGEST_VALUE:
            asked = f"{_PROMPT}\n\nText: {quote}\n\nQuestion: {question}"
            with suppress(ModelUnavailableError, ValueError, KeyError, TypeError):
                reply = self.llm.reply([{"role": "user", "content": asked}], schema=_SCHEMA)
                picked = str(json.loads(reply)["words"]).strip()
                return picked if picked in quote and len(picked) <= _LONGEST_VALUE else ""
        return ""


def _source(reading: Reading, subject: Subject, column: GridColumn) -> GridSource:
    """Quote the sentence that the reader marks, or else that with most of the question."""
    passage, span = reading.passage, reading.span
    sentences = split_excerpts(passage)

    def fit(each: Excerpt) -> float:
        has_value = bool(values_in(each.text, column.type))
        return subject.coverage([each.text], passage.language) + 0.5 * has_value

    marked = _holding(sentences, span.start) if span and span.log_odds > -_SURE_SPAN else None
    best = marked or max(sentences, key=fit)
    return GridSource(passage, best.start, best.end)


def _holding(sentences: Sequence[Excerpt], offset: int) -> Excerpt | None:
    return next((each for each in sentences if each.start <= offset < each.end), None)


def _confidence(gate: GateResult, first: Reading) -> Confidence:
    before = first.passage.text[: first.span.start] if first.span else ""
    is_marked = first.span is not None and first.span.log_odds >= _SURE_SPAN
    is_marked &= before.rfind("(") <= before.rfind(")")
    if gate.probability >= _HIGH and is_marked:
        return "high"
    return "medium" if gate.probability >= _LOW else "low"
