"""Reranking by a cross-encoder.

Read against the question, a second hop looks irrelevant and would be buried. So this stage comes
before chains: it chooses the passages that they start from, and chains then lift the rest.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rag.core.config.profile import Profile
from rag.retrieve.query_context import QueryContext
from rag.retrieve.top_k import best_first

_SUREST = 1e-6  # how near to 0 or 1 a score can be told from it


class Reranked(NamedTuple):
    """The cross-encoder's score of a passage, and what that adds to the passage's own."""

    score: float
    shift: float


def rerank(
    view: QueryContext, scores: Mapping[int, float], profile: Profile
) -> dict[int, Reranked]:
    """Rescore the best passages within the range that they span, so none sinks below the rest."""
    rows = best_first(scores)[: profile.rerank]
    if not rows:
        return {}
    own, read = np.array([scores[row] for row in rows]), view.cross_encoded(rows)
    odds = read.astype(float).clip(_SUREST, 1 - _SUREST)
    odds = np.log(odds / (1 - odds))
    rescored = np.interp(odds, [odds.min(), odds.max()], [own.min(), own.max()])
    shifts = profile.rerank_weight * (rescored - own)
    return dict(zip(rows, map(Reranked, read.tolist(), shifts.tolist()), strict=True))
