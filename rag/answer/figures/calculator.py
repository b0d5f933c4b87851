"""Answering a question for a figure from the cells of the documents that it is about."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache

from rag.answer.figures.citations import Citations
from rag.answer.figures.replies import Worked, figure_reply
from rag.answer.figures.row_answers import answer_about_rows
from rag.answer.figures.written_figures import WrittenFigures
from rag.answer.result import Answer
from rag.core.tables import Cell
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.trace import Trace
from rag.tables.figure_questions import Result, asks_for_a_figure, work_out
from rag.tables.lookup import Tables
from rag.tables.measures import Glossary
from rag.tables.quantities import NoFigureError, Quantity
from rag.tables.row_questions import asks_about_rows
from rag.tables.series import Series, Source, series_of
from store import arithmetic, cells
from store.database import Database

_CACHED_DOCUMENTS = 32
_MOST_DOCUMENTS = 12
_UNSCOPED_RESULTS = 3


class Calculator:
    """Looks figures up and works them out. DuckDB does the arithmetic."""

    def __init__(
        self, database: Database, corpus: Callable[[], Corpus], glossary: Callable[[], Glossary]
    ) -> None:
        self._database, self._corpus, self._glossary = database, corpus, glossary
        self._lock = threading.Lock()
        self._read: LRUCache[object, tuple[list[Cell], list[Series]]] = LRUCache(_CACHED_DOCUMENTS)

    def answer(self, draft: Answer, first_citation: int) -> Answer | None:
        """Return a computed answer; None unless the cells that it needs are surely found."""
        trace, citations = draft.trace, Citations(self._corpus(), first_citation)
        if asks_for_a_figure(trace.subject):
            with suppress(NoFigureError):
                sides = [
                    self._worked(trace.query, trace.subject, self._tables(trace, side))
                    for side in self._sides(trace)
                ]
                return figure_reply(draft, sides, citations, is_scoped=_is_scoped(trace))
        if not asks_about_rows(trace.subject):
            return None
        side, *others = self._sides(trace)
        if others:
            return None
        documents = [(each, self._cells_and_series(each)[0]) for each in side if each.weight == 1]
        with self._database.read() as cursor:
            return answer_about_rows(draft, documents, citations, cursor)

    def confirms(self, trace: Trace, sentence: str) -> bool:
        """Tell whether all that a model's sentence says can be worked out from the tables."""
        side, *others = self._sides(trace)
        written = WrittenFigures.of(sentence, trace)
        with suppress(NoFigureError):
            if written.figures and not others:
                tables = Tables(self._tables(trace, side).documents, self._glossary())
                return written.agree_with(self._worked(sentence, written.subject, tables))
        return False

    def _sides(self, trace: Trace) -> list[list[Source]]:
        """Return the documents to read: those of each party in a firm scope, or the best found."""
        corpus, scope = self._corpus(), trace.scope
        if not (scope and scope.is_firm):
            best = [each for each in trace.passages[:_UNSCOPED_RESULTS] if not each.is_shared]
            documents = {each.document_id: each for each in best}
            return [[Source(each, corpus.card_of(each)) for each in documents.values()]]
        has_several_parties = len(scope.names) > 1 and scope.sides > 1
        sides: dict[object, list[Source]] = {}
        for each in scope.documents[:_MOST_DOCUMENTS]:
            [row] = corpus.rows_of(np.array([each.passage.id]))
            if row >= 0 and not each.passage.is_shared and (document := corpus.cards.at_row(row)):
                source = Source(corpus.passages([row])[0], document.card, each.weight)
                sides.setdefault(each.side if has_several_parties else "", []).append(source)
        return list(sides.values()) or [[]]

    def _tables(self, trace: Trace, side: Sequence[Source]) -> Tables:
        documents = [(each, self._cells_and_series(each)[1]) for each in side]
        return Tables(documents, self._glossary(), is_chosen=_is_scoped(trace))

    def _cells_and_series(self, source: Source) -> tuple[list[Cell], list[Series]]:
        key = (self._database.generation, source.passage.document_id)
        with self._lock:
            if key not in self._read:
                with self._database.read() as cursor:
                    stored = cells.of_document(cursor, source.passage.document_id)
                self._read[key] = stored, series_of(stored, self._glossary())
            return self._read[key]

    def _worked(self, question: str, subject: str, tables: Tables) -> list[Worked]:
        """Work a question out, never from the figures of two parties."""
        results = work_out(question, subject, tables)
        cards = (x.match.source.card for each in results for x in each.quantity.operands)
        owners = {card.parties[0].name.lower()[:5] for card in cards if card and card.parties}
        if not results or len(owners) > 1:
            raise NoFigureError
        return [self._evaluated(each) for each in results]

    def _evaluated(self, result: Result) -> Worked:
        if (value := self._value(result.quantity)) is None:
            raise NoFigureError
        return Worked(result, value, self._value(result.also) if result.also else None)

    def _value(self, quantity: Quantity) -> float | None:
        with self._database.read() as cursor:
            return arithmetic.evaluate(cursor, quantity.formula)


def _is_scoped(trace: Trace) -> bool:
    return bool(trace.filters.document or (trace.scope and trace.scope.is_firm))
