"""Table rows: find the tables that have the rows which a question's measures are made of.

A table of numbers embeds poorly, and a question names a measure ("gross margin"), not its rows.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import ClassVar

import numpy as np
import regex

from rag.core.documents import Passage
from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Slider, Stage
from rag.tables.measures import Glossary, label_stems
from rag.text.index_terms import stems_of

_LABEL = regex.compile(r"(?m)^\|[ |]*(\p{L}[^|\n]*?)[ |$(]*\d[\d,.]*\)?(?: |%)")
_OUTSIDE_ITS_STATEMENT = 0.45
_NOT_THE_BEST = 0.5
_OWN_WORDS = 0.35  # for a row that is not in the glossary, but whose label is in the question
_STATEMENT_ALONE = 0.7


class TableRows(Stage):
    """Within a firm scope, lifts the best table for each row that is needed."""

    name = "tables"
    label = "Table rows"
    switch = "tables"
    colour = "#e2a336"
    controls: ClassVar[Controls] = {
        "tables": Slider(
            "Table rows",
            "Within a scope, how far a table is lifted that has a row which the question needs.",
            "Lanes",
            needs="scope",
        )
    }

    def run(self, ranking: Ranking) -> None:
        """Move each such table's score part of the way to 1."""
        context = ranking.context
        if context.whole is None:
            return
        matches = context.memoized("tables", partial(_matches, context))
        ranking.admit(np.array(list(matches), dtype=np.intp))
        for row, (fit, reason) in matches.items():
            amount = ranking.profile.tables * fit * (1 - ranking.scores[row])
            ranking.add(self, row, amount, reason)


def _matches(context: QueryContext) -> dict[int, tuple[float, str]]:
    """Return how well each table fits, and why."""
    assert context.whole and context.allowed is not None
    glossary, rows = context.services.glossary(), context.allowed.nonzero()[0]
    is_table = np.array(["|-" in text for text in context.corpus.values("text", rows)], np.bool_)
    tables = dict(zip(rows[is_table].tolist(), context.passages(rows[is_table]), strict=True))
    matches: dict[int, tuple[float, str]] = {}
    for found in _searches(context.whole.query, context.query, tables, glossary):
        best: dict[int, float] = {}
        for row, (fit, reason) in sorted(found.items(), key=lambda each: -each[1][0]):
            document = tables[row].document_id
            fit *= _NOT_THE_BEST if document in best else 1
            best[document] = fit
            matches[row] = max(matches.get(row, (0.0, "")), (fit, reason))
    return matches


def _searches(
    question: str, subject: str, tables: dict[int, Passage], glossary: Glossary
) -> Iterator[dict[int, tuple[float, str]]]:
    """Yield the tables that fit each item, each statement, and the subject's own words."""
    named = glossary.named_in(question)
    statements = {row: glossary.statement_in(_caption(table)) for row, table in tables.items()}
    items = [glossary.items[id_] for each in named for id_ in glossary.items_of(each.id)]
    for item in dict.fromkeys(items):
        found = {}
        for row, table in tables.items():
            fit, label = max(((item.fit(x), x) for x in _labels(table.text)), default=(0.0, ""))
            if fit:
                share = 1 if statements[row] == item.statement else _OUTSIDE_ITS_STATEMENT
                found[row] = fit * share, f"it has the row “{label}”"
        yield found
    asked = {each.id for each in named if each.kind == "statement"}
    for statement in sorted(asked - {item.statement for item in items}):
        rows = (row for row in tables if statements[row] == statement)
        yield dict.fromkeys(rows, (_STATEMENT_ALONE, "it is the statement that is asked for"))
    stems = set(stems_of(subject))
    yield {
        row: (_OWN_WORDS, f"it has the row “{label}”")
        for row, table in tables.items()
        for label in _labels(table.text)
        if len(own := label_stems(label)) > 1 and stems.issuperset(own)
    }


def _caption(table: Passage) -> str:
    return " . ".join([*table.headings[-3:], table.text.partition("|")[0][-200:]])


@lru_cache(maxsize=4096)
def _labels(text: str) -> list[str]:
    return _LABEL.findall(text)
