"""Chains: from a good passage, through a name in it, to the passage that completes the answer.

A link lifts a passage part of the way from its own score to that of the passage it came from, so
that a chain's passages stay in the order in which they are read.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rag.core.documents import Floats, Rows
from rag.core.profile import Profile
from rag.retrieve.links import Exit, links_from
from rag.retrieve.selecting import best, best_of_each
from rag.retrieve.view import View

STARTS = 6  # a chain starts from, or goes on from, a passage that ranks this well
PROMISING = 20
_WEAKEST = 0.1
_SMALLEST_LIFT = 0.02  # of the score that it comes from; less would only clutter the trace
_FURTHER = 0.8  # what a link keeps of its strength for each link before it


class Step(NamedTuple):
    """Leaving the passage in `row`."""

    row: int
    exit: Exit
    strength: float
    evidence: np.ndarray


class Chain(NamedTuple):
    """The steps that lead to a passage, and the score that they give it."""

    steps: tuple[Step, ...]
    score: float


def follow_chains(
    view: View, scores: Mapping[int, float], own: Callable[[Rows], Floats], profile: Profile
) -> dict[int, Chain]:
    """Return the best chain to each passage that one lifts. `own` scores any passage without."""
    ranked = best_first(scores)
    promising = np.array(ranked[:PROMISING], dtype=np.intp)
    frontier = {row: Chain((), scores[row]) for row in ranked[:STARTS]}
    chains: dict[int, Chain] = {}
    for length in range(1, profile.hops):
        for row, chain in frontier.items():
            for reached, longer in _extended(view, row, chain, own, promising, profile.lane_size):
                if reached not in chains or longer.score > chains[reached].score:
                    chains[reached] = longer
        leaders = best_first({**scores, **{row: chain.score for row, chain in chains.items()}})
        frontier = {
            row: chains[row]
            for row in leaders[:STARTS]
            if row in chains and len(chains[row].steps) == length
        }
    kept = best_first({row: chain.score for row, chain in chains.items()})[: profile.lane_size]
    return {row: chains[row] for row in kept}


def best_first(scores: Mapping[int, float]) -> list[int]:
    """Sort rows by score. A tie goes to the lower row."""
    return sorted(scores, key=lambda row: (-scores[row], row))


def _extended(
    view: View,
    row: int,
    chain: Chain,
    own: Callable[[Rows], Floats],
    promising: Rows,
    most: int,
) -> Iterator[tuple[int, Chain]]:
    visited: Sequence[int] = [*(step.row for step in chain.steps), row]
    links = links_from(view, visited, promising)
    strength, evidence = links.strength * _FURTHER ** len(chain.steps), links.evidence
    strongest = best_of_each(links.rows, strength)
    chosen = strongest[best(strength[strongest] - _WEAKEST, most)]
    for at, score in zip(chosen.tolist(), own(links.rows[chosen]).tolist(), strict=True):
        if (lift := strength[at] * (chain.score - score)) >= _SMALLEST_LIFT * chain.score:
            step = Step(row, links.exits[links.by[at]], float(strength[at]), evidence[at])
            yield int(links.rows[at]), Chain((*chain.steps, step), score + float(lift))
