"""Chains: from a good passage, through a name in it, to the passage that completes the answer."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rag.core.profile import Profile
from rag.retrieve.view import View

_STARTS = 5


class Step(NamedTuple):
    """Leaving the passage in `row` by an entity that it names."""

    row: int
    entity: int


class Chain(NamedTuple):
    """The steps that lead to a passage, and the score that they give it."""

    steps: tuple[Step, ...]
    score: float


def follow_chains(view: View, fused: Mapping[int, float], profile: Profile) -> dict[int, Chain]:
    """Return the best chain to each passage that one reaches. `fused` is sorted, best first."""
    if profile.hops < 2:
        return {}
    index, chains = view.corpus.entities, dict[int, Chain]()
    best_bm25 = view.bm25.max() or 1
    best_cosine = max(float(view.cosines(view.nearest(profile.lane_size)).max()), 1e-6)
    for start in list(fused)[:_STARTS]:
        covered = view.term_scores(np.array([start]))
        for entity in index.in_passage(start).keys() - view.named:
            rows, about = index.mentions(entity)
            specificity = index.specificity[entity]
            link = np.maximum(
                0.5 * specificity * about / max(1.0, float(about @ about)) ** 0.5,
                0.25 * specificity**2,
            )
            gain = (view.term_scores(rows) - covered).clip(min=0).sum(axis=1) / best_bm25
            strength = np.minimum(1, link + gain + 0.3 * view.cosines(rows) / best_cosine)
            for row, score in zip(
                rows.tolist(), (0.99 * fused[start] * strength).tolist(), strict=True
            ):
                allowed = row != start and (view.allowed is None or view.allowed[row])
                if allowed and (row not in chains or score > chains[row].score):
                    chains[row] = Chain((Step(start, entity),), score)
    return chains
