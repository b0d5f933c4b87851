"""Scope: search the subject within the documents that the question names, and prefer the best."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import ClassVar

import numpy as np

from rag.core.scope import ScopedDocument
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Loss, Slider, Stage
from rag.text.humanize import list_some

_SOFT = 0.3  # of the strength, for a scope that is not firm


class NarrowToScope(Stage):
    """Where the scope is firm, puts the subject in the question's place and leaves the rest out."""

    name = "narrowing"
    label = "Scope"
    switch = "scope"

    def run(self, ranking: Ranking) -> None:
        """Change the query, and which passages the lanes may find."""
        ranking.context = ranking.context.within_scope()

    def why_dropped(self, ranking: Ranking, row: int) -> Loss | None:
        """Name the documents that were searched instead."""
        context = ranking.context
        if context.whole is None or row in ranking.scores or context.is_allowed(row):
            return None
        labels = list_some([each.label for each in context.scope.best], most=3)
        return Loss("scope", f"“{context.scope.reference}” was taken to mean {labels}.")


class PreferScope(Stage):
    """Favours the documents that fit the scope best, and gives each side of a comparison a turn."""

    name = "scope"
    label = "Scope"
    switch = "scope"
    colour = "#d6409f"
    controls: ClassVar[Controls] = {
        "scope": Slider(
            "Scope",
            "How strongly the documents that a question names, by party, title or year, are "
            "preferred. 0 searches all documents for the whole question.",
            "Lanes",
        )
    }

    def run(self, ranking: Ranking) -> None:
        """In a firm scope, mark down the lesser documents. In a soft one, mark up those named."""
        scope, strength = ranking.context.scope, ranking.profile.scope
        for row, document in _documents_of(ranking, list(ranking.scores)).items():
            if scope.is_firm and document.weight < 1:
                amount = -strength * (1 - document.weight) * ranking.scores[row]
                ranking.add(self, row, amount, "another document fits the scope better")
            elif not scope.is_firm:
                amount = _SOFT * strength * document.weight * ranking.scores[row]
                amount = min(amount, (1 - ranking.scores[row]) / 2)
                ranking.add(self, row, amount, f"its document fits “{scope.reference}”")

    def reorder(self, ranking: Ranking, rows: Iterator[int]) -> Iterator[int]:
        """Take the best passage of each side in turn."""
        scope = ranking.context.scope
        if not scope.is_firm or scope.sides < 2:
            return rows
        ordered, sides = list(rows), dict[int, list[int]]()
        documents = _documents_of(ranking, ordered)
        for row in ordered:
            sides.setdefault(documents[row].side if row in documents else 0, []).append(row)
        return (row for row in chain(*zip_longest(*sides.values())) if row is not None)

    def why_demoted(self, ranking: Ranking, row: int, order: list[int]) -> Loss | None:
        """Say that the other side had its turn."""
        is_comparison = ranking.context.scope.is_firm and ranking.context.scope.sides > 1
        reason = "The sides of a comparison take turns, and its side has better passages."
        return Loss(self.name, reason) if is_comparison else None


def _documents_of(ranking: Ranking, rows: list[int]) -> dict[int, ScopedDocument]:
    by_id = {abs(each.passage.document_id): each for each in ranking.context.scope.documents}
    ids = ranking.context.corpus.documents[np.array(rows, dtype=np.intp)].tolist()
    return {row: by_id[id_] for row, id_ in zip(rows, ids, strict=True) if id_ in by_id}
