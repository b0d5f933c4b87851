"""Chains: from a good passage, through a name in it, to the passage that completes the answer.

A link lifts a passage part of the way from its own score to that of the passage it came from, so
that a chain's passages stay in the order in which they are read.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Rows
from rag.core.graph import StatedEdge
from rag.retrieve.query_context import QueryContext
from rag.retrieve.stages.chain_links import links_from
from rag.retrieve.top_k import best_first, places_in_groups, top_k, top_k_per_group

STARTS = 6  # a chain starts from, or goes on from, a passage that ranks this well
_WEAKEST = 0.1
_MOST_LINKS = 30  # from one passage
_SMALLEST_LIFT = 0.02  # of the score that it comes from; less would only clutter the trace
_FURTHER = 0.8  # what a link keeps of its strength for each link before it


class Step(NamedTuple):
    """A link to a `row`: the mention and any edge that it leaves by, and what each cue added."""

    row: int
    strength: float
    mention: int
    edge: StatedEdge | None
    evidence: list[float]


class Chain(NamedTuple):
    """Some rows in order, the steps between them, and the score that they give the last."""

    rows: tuple[int, ...]
    steps: tuple[Step, ...]
    score: float


def follow_chains(
    view: QueryContext, scores: Mapping[int, float], own: Callable[[Rows], Floats], profile: Profile
) -> dict[int, Chain]:
    """Return the best chain to each passage that one lifts. `own` scores any passage without."""
    starts = best_first(scores)[:STARTS]
    frontier = [Chain((row,), (), scores[row]) for row in starts]
    chains: dict[int, Chain] = {}
    leaders = {row: scores[row] for row in starts}
    for length in range(2, profile.hops + 1):
        for chain in _extended(view, frontier, own, profile.lane_size) if frontier else ():
            if (row := chain.rows[-1]) not in chains or chain.score > chains[row].score:
                chains[row], leaders[row] = chain, chain.score
        leading = (chains[row] for row in best_first(leaders)[:STARTS] if row in chains)
        frontier = [chain for chain in leading if len(chain.rows) == length]
    return chains


def _extended(
    view: QueryContext, chains: Sequence[Chain], own: Callable[[Rows], Floats], most: int
) -> Iterator[Chain]:
    known: dict[tuple[int, ...], list[Step]] = view.remembered("steps", dict)
    if new := [chain.rows for chain in chains if chain.rows not in known]:
        known.update(zip(new, _steps_from(view, new), strict=True))
    onward = [(chain, step) for chain in chains for step in known[chain.rows]]
    rows = np.array([step.row for _, step in onward], dtype=np.intp)
    above, scores = np.array([chain.score for chain, _ in onward]), own(rows)
    lifts = np.array([step.strength for _, step in onward]) * (above - scores)
    lifted = (scores + lifts) * (lifts >= _SMALLEST_LIFT * above)
    highest = top_k_per_group(rows, lifted)
    kept = highest[top_k(lifted[highest], most)]
    for at, score in zip(kept.tolist(), lifted[kept].tolist(), strict=True):
        chain, step = onward[at]
        yield Chain((*chain.rows, step.row), (*chain.steps, step), score)


def _steps_from(view: QueryContext, chains: Sequence[tuple[int, ...]]) -> list[list[Step]]:
    """Return the links worth following from each of some chains, one to each passage."""
    links = links_from(view, *chains)
    sources, strength = links.exits.chain[links.by], links.strength
    strength *= _FURTHER ** (len(chains[0]) - 1)
    kept = np.flatnonzero(strength > _WEAKEST)
    kept = kept[
        top_k_per_group(sources[kept] * view.corpus.size + links.rows[kept], strength[kept])
    ]
    kept = kept[places_in_groups(sources[kept], strength[kept]) < _MOST_LINKS]
    by = links.by[kept]
    steps = zip(
        links.rows[kept].tolist(),
        strength[kept].tolist(),
        links.exits.mention[by].tolist(),
        [links.exits.edge[each] for each in by.tolist()],
        links.evidence[kept].tolist(),
        strict=True,
    )
    found: list[list[Step]] = [[] for _ in chains]
    for source, step in zip(sources[kept].tolist(), map(Step._make, steps), strict=True):
        found[source].append(step)
    return found
