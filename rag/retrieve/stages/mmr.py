"""Maximal marginal relevance (MMR): prefer passages that differ from those already chosen."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Loss, Slider, Stage
from rag.retrieve.trace import Candidate

_POOL = 4  # times top_k


class MaximalMarginalRelevance(Stage):
    """Reorders the best few for diversity."""

    name = "mmr"
    label = "MMR"
    switch = "mmr"
    controls: ClassVar[Controls] = {
        "mmr": Slider("MMR", "Lower values trade relevance for variety. 1 is off.", "Variety")
    }

    def reorder(self, ranking: Ranking, rows: Iterator[int]) -> Iterator[int]:
        """Yield the pool in MMR's order, and then the rest."""
        pool = list(islice(rows, _POOL * max(ranking.profile.top_k, 5)))
        scores = np.array([ranking.scores[row] for row in pool])
        chosen = mmr_order(scores, ranking.context.corpus.vectors[pool], ranking.profile.mmr)
        ranking.findings[self.name] = redundancy = {pool[at]: x for at, x in chosen.items()}
        yield from redundancy
        yield from rows

    def trace_columns(self, ranking: Ranking, rows: list[int]) -> dict[str, Iterable[Any]]:
        """Give each passage's similarity to those before it."""
        return {"redundancy": [ranking.findings[self.name].get(row, 0.0) for row in rows]}

    def explain(self, candidate: Candidate) -> Iterator[tuple[str, str]]:
        """Give the similarity that counted against it."""
        if similarity := candidate.redundancy:
            yield "MMR", f"a similarity of {similarity:.2f} to better passages counted against it"

    def why_demoted(self, ranking: Ranking, row: int, order: list[int]) -> Loss:
        """Compare the passage with the last result, as MMR did."""
        profile, scores, vectors = ranking.profile, ranking.scores, ranking.context.corpus.vectors
        *chosen, last = order[: profile.top_k]
        own, rival = (
            float(np.vecdot(vectors[chosen], vectors[[each]]).max(initial=0))
            for each in (row, last)
        )
        relevance = (scores[last] - scores[row]) / max(scores.values())
        margin = max(0, profile.mmr * relevance + (1 - profile.mmr) * (own - rival))
        reason = (
            f"Its score is enough, but MMR held against it a similarity of {own:.2f} to a "
            f"better passage, which left it {margin:.3f} short of number {profile.top_k}."
        )
        return Loss(self.name, reason, margin)


def mmr_order(scores: np.ndarray, vectors: np.ndarray, relevance: float) -> dict[int, float]:
    """Return the positions of passages in MMR's order, each with its similarity to those before.

    `scores` is sorted, best first; `relevance` is its weight against the similarity (lambda).
    """
    merit = relevance * scores / (scores.max(initial=0) or 1)
    similarity = np.zeros(len(scores))
    chosen: dict[int, float] = {}
    for _ in scores:
        at = int(np.argmax(merit - (1 - relevance) * similarity))
        chosen[at] = float(similarity[at])
        merit[at] = -np.inf
        similarity = np.maximum(similarity, np.vecdot(vectors, vectors[at]))
    return chosen
