"""Reranking by a cross-encoder.

Read against the question, a second hop looks irrelevant and would be buried. So this stage comes
before chains: it chooses the passages that they start from, and chains then lift the rest.
"""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np

from rag.core.config.profile import Profile
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Slider, Stage
from rag.retrieve.top_k import best_first
from rag.retrieve.trace import Candidate

_EPSILON = 1e-6  # keeps a score away from 0 and 1, whose log-odds are infinite


class Rerank(Stage):
    """Rescores the best passages within the range that they span, so none sinks below the rest."""

    name = "rerank"
    label = "Reranking"
    switch = "rerank"
    colour = "#e5484d"
    controls: ClassVar[Controls] = {
        "rerank": Slider(
            "Rerank",
            "How many passages the cross-encoder reads. It is slow.",
            "Chains and reranking",
            low=0,
            high=50,
            step=5,
        ),
        "rerank_weight": Slider(
            "Reranker weight", "Its part in their scores.", "Chains and reranking", needs="rerank"
        ),
    }

    def run(self, ranking: Ranking) -> None:
        """Move each score part of the way to what the cross-encoder's log-odds suggest."""
        tables = ranking.adjustments.get("tables", {})  # a model of prose cannot judge those
        rows = [
            row for row in best_first(ranking.scores)[: ranking.profile.rerank] if row not in tables
        ]
        if not rows:
            return
        before = np.array([ranking.scores[row] for row in rows])
        relevance = ranking.context.cross_encoded(rows)
        clipped = relevance.astype(float).clip(_EPSILON, 1 - _EPSILON)
        odds = np.log(clipped / (1 - clipped))
        rescored = np.interp(odds, [odds.min(), odds.max()], [before.min(), before.max()])
        shifts = ranking.profile.rerank_weight * (rescored - before)
        for row, shift in zip(rows, shifts.tolist(), strict=True):
            ranking.add(self, row, shift)
        ranking.findings[self.name] = dict(zip(rows, relevance.tolist(), strict=True))

    def trace_columns(self, ranking: Ranking, rows: list[int]) -> dict[str, Iterable[Any]]:
        """Give the cross-encoder's own scores."""
        return {"rerank": map(ranking.findings.get(self.name, {}).get, rows)}

    def explain(self, candidate: Candidate) -> Iterator[tuple[str, str]]:
        """Give the cross-encoder's score and its effect."""
        if (score := candidate.rerank) is not None:
            yield self.label, f"scored {score:.3f}, which moved it by {candidate.rerank_shift:+.3f}"

    def remedies(self, profile: Profile) -> dict[str, list[Any]]:
        """Never read more passages: that takes too long to try on the chance that it helps."""
        values = super().remedies(profile)
        return values | {"rerank": [count for count in values["rerank"] if count <= profile.rerank]}
