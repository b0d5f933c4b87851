"""Chains: from a good passage, through a name in it, to the passage that completes the answer.

A link lifts a passage part of the way from its own score to that of the passage it came from, so
that a chain's passages stay in the order in which they are read.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rag.core.documents import Floats, Rows
from rag.core.profile import Profile
from rag.retrieve.links import Links, links_from
from rag.retrieve.selecting import best, best_first, best_of_each
from rag.retrieve.view import View

STARTS = 6  # a chain starts from, or goes on from, a passage that ranks this well
_WEAKEST = 0.1
_MOST_LINKS = 30  # from one passage
_SMALLEST_LIFT = 0.02  # of the score that it comes from; less would only clutter the trace
_FURTHER = 0.8  # what a link keeps of its strength for each link before it


class Chain(NamedTuple):
    """Some rows in order, and the score that they give the last."""

    rows: tuple[int, ...]
    score: float


def follow_chains(
    view: View, scores: Mapping[int, float], own: Callable[[Rows], Floats], profile: Profile
) -> dict[int, Chain]:
    """Return the best chain to each passage that one lifts. `own` scores any passage without."""
    starts = best_first(scores)[:STARTS]
    frontier = [Chain((row,), scores[row]) for row in starts]
    chains: dict[int, Chain] = {}
    leaders = {row: scores[row] for row in starts}
    for length in range(2, profile.hops + 1):
        for chain in _extended(view, frontier, own, profile.lane_size) if frontier else ():
            if (row := chain.rows[-1]) not in chains or chain.score > chains[row].score:
                chains[row], leaders[row] = chain, chain.score
        leading = (chains[row] for row in best_first(leaders)[:STARTS] if row in chains)
        frontier = [chain for chain in leading if len(chain.rows) == length]
    return chains


def onward(view: View, rows: tuple[int, ...]) -> tuple[Links, np.ndarray]:
    """Return the links worth following from a chain, one to each passage, and their strengths."""

    def choose() -> tuple[Links, np.ndarray]:
        links = links_from(view, rows)
        strength = links.strength * _FURTHER ** (len(rows) - 1)
        strongest = best_of_each(links.rows, strength)
        chosen = strongest[best(strength[strongest] - _WEAKEST, _MOST_LINKS)]
        return links.take(chosen), strength[chosen]

    return view.remembered(("onward", rows), choose)


def _extended(
    view: View, chains: Sequence[Chain], own: Callable[[Rows], Floats], most: int
) -> Iterator[Chain]:
    found = [onward(view, chain.rows) for chain in chains]
    rows = np.concatenate([links.rows for links, _ in found])
    sources = np.repeat(np.arange(len(chains)), [len(strength) for _, strength in found])
    above, scores = np.array([chain.score for chain in chains])[sources], own(rows)
    lifts = np.concatenate([strength for _, strength in found]) * (above - scores)
    lifted = (scores + lifts) * (lifts >= _SMALLEST_LIFT * above)
    highest = best_of_each(rows, lifted)
    kept = highest[best(lifted[highest], most)]
    for source, row, score in zip(
        *(x[kept].tolist() for x in (sources, rows, lifted)), strict=True
    ):
        yield Chain((*chains[source].rows, row), score)
