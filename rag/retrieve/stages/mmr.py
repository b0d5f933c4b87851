"""Maximal marginal relevance: prefer passages that differ from those already chosen."""

import numpy as np


def maximal_marginal_relevance(
    scores: np.ndarray, vectors: np.ndarray, relevance: float
) -> dict[int, float]:
    """Return the positions of some passages in MMR's order, each with its likeness to those before.

    `scores` is sorted, best first; `relevance` is its weight against the likeness.
    """
    merit = relevance * scores / (scores.max(initial=0) or 1)
    likeness = np.zeros(len(scores))
    chosen: dict[int, float] = {}
    for _ in scores:
        at = int(np.argmax(merit - (1 - relevance) * likeness))
        chosen[at] = float(likeness[at])
        merit[at] = -np.inf
        likeness = np.maximum(likeness, np.vecdot(vectors, vectors[at]))
    return chosen
