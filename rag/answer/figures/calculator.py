"""Answering a question for a figure from the cells of the documents that it is about."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from rag.answer.figures.replies import Citations, amount
from rag.answer.figures.row_answers import answer_about_rows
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
_TWO_FIT = "Two cells fit, and they differ. Say which is meant."

_Worked = tuple[Result, float]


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
        if not asks_for_a_figure(trace.subject) and not asks_about_rows(trace.subject):
            return None
        sides = self._sides(trace)
        if asks_for_a_figure(trace.subject):
            with suppress(NoFigureError):
                worked = [self._worked(trace.query, trace.subject, side) for side in sides]
                return self._reply(draft, worked, citations)
        if len(sides) > 1 or not asks_about_rows(trace.subject):
            return None
        documents = [(each, self._tables_of(each)[0]) for each in sides[0] if each.weight == 1]
        with self._database.read() as cursor:
            return answer_about_rows(draft, documents, citations, cursor)

    def confirms(self, trace: Trace, statement: str, figure: float) -> bool:
        """Tell whether a sentence's figure is what its own words work out to, in any scale."""
        with suppress(NoFigureError):
            for result, _ in self._worked(statement, statement, self._sides(trace)[0]):
                for quantity in filter(None, (result.quantity, result.also)):
                    value = abs(self._value(quantity))
                    if any(abs(value / 10**x - figure) <= 0.005 * figure for x in (0, 3, 6, 9)):
                        return True
        return False

    def _sides(self, trace: Trace) -> list[list[Source]]:
        """Return the documents to read: those of each party in a firm scope, or the best found."""
        corpus, scope = self._corpus(), trace.scope
        if not (scope and scope.is_firm):
            best = [p for p in trace.passages[:_UNSCOPED_RESULTS] if not p.is_shared]
            firsts = {each.document_id: each for each in reversed(best)}
            return [[Source(each, corpus.card_of(each)) for each in reversed(firsts.values())]]
        owners: dict[object, list[Source]] = {}
        for each in scope.documents[:_MOST_DOCUMENTS]:
            [row] = corpus.rows_of(np.array([each.passage.id]))
            if row >= 0 and not each.passage.is_shared and (document := corpus.cards.at_row(row)):
                is_same_owner = len(scope.names) < 2 or scope.sides < 2
                source = Source(corpus.passages([row])[0], document.card, each.weight)
                owners.setdefault(is_same_owner or each.side, []).append(source)
        return list(owners.values()) or [[]]

    def _tables_of(self, source: Source) -> tuple[list[Cell], list[Series]]:
        key = (self._database.generation, source.passage.document_id)
        with self._lock:
            if key not in self._read:
                with self._database.read() as cursor:
                    stored = cells.of_document(cursor, source.passage.document_id)
                self._read[key] = stored, series_of(stored, self._glossary())
            return self._read[key]

    def _worked(self, question: str, subject: str, side: Sequence[Source]) -> list[_Worked]:
        tables = Tables([(each, self._tables_of(each)[1]) for each in side], self._glossary())
        worked = [
            (each, self._value(each.quantity)) for each in work_out(question, subject, tables)
        ]
        if worked and worked[0][0].label.endswith(("the highest", "the lowest")):
            best = (max if worked[0][0].label.endswith("highest") else min)(
                worked, key=lambda x: x[1]
            )
            others = (x for result, _ in worked for x in result.quantity.operands)
            worked = [(best[0]._replace(compared=tuple(others)), best[1])]
        owners = {
            card.parties[0].name.lower()[:5]
            for result, _ in worked
            for x in result.quantity.operands
            if (card := x.match.source.card) and card.parties
        }
        if not worked or len(owners) > 1:
            raise NoFigureError
        return worked

    def _value(self, quantity: Quantity) -> float:
        with self._database.read() as cursor:
            value = arithmetic.evaluate(cursor, quantity.formula)
        if value is None:
            raise NoFigureError
        return value

    def _reply(self, draft: Answer, sides: Sequence[list[_Worked]], citations: Citations) -> Answer:
        worked = [each for side in sides for each in side]
        operands = [
            x for result, _ in worked for x in (*result.quantity.operands, *result.compared)
        ]
        if rivals := [rival for each in operands for rival in each.rivals]:
            if len(operands) > 1 or len(rivals) > 1:
                raise NoFigureError
            both = [*operands, *rivals]
            labels = (", ".join(filter(None, [x.match.series.title, str(x.period)])) for x in both)
            results = [
                Result(Quantity.of_cell(x), label) for x, label in zip(both, labels, strict=True)
            ]
            worked = [(each, self._value(each.quantity)) for each in results]
            draft, operands = draft.with_notes(_TWO_FIT), both
        is_scoped = bool(draft.trace.scope and draft.trace.scope.is_firm)
        heads = [
            self._headline(*each, citations, with_owner=len(sides) > 1 or not is_scoped)
            for each in worked
        ]
        formulas = [
            f"= {citations.formula(r.quantity)}" for r, _ in worked if r.quantity.operands[1:]
        ]
        lines = [(" or " if rivals else "; ").join(heads), *formulas, *citations.rows(operands)]
        answer = citations.fill(draft, lines)
        return replace(
            answer,
            confidence="medium" if rivals else "high",
            short_answer=heads[0].partition(": ")[0],
        )

    def _headline(
        self, result: Result, value: float, citations: Citations, *, with_owner: bool
    ) -> str:
        """Write a figure with its unit, label and period."""
        quantity, figure = result.quantity, _written(result.quantity, value, result.is_change)
        if result.also:
            with suppress(NoFigureError):
                figure += f" ({_written(result.also, self._value(result.also), True, of=quantity)})"
        card = quantity.operands[0].match.source.card
        owner = f", {card.parties[0].name}" if with_owner and card and card.parties else ""
        marks = {citations.cite(x.match.source.passage, x.cell): 0 for x in quantity.operands}
        return f"{figure}: {result.label}{owner} {' '.join(marks)}"


def _written(quantity: Quantity, value: float, is_change: bool, of: Quantity | None = None) -> str:
    """A change of a percentage is in points."""
    unit = (
        "points"
        if is_change
        and quantity.unit == "%"
        and "÷" not in quantity.shown.rpartition("−")[0] + quantity.shown[-12:]
        and of is None
        else quantity.unit
    )
    return amount(value, unit, quantity.scale, is_change=is_change)
