"""Chains: from a good passage, through a name in it, to the passage that completes the answer.

A link lifts a passage part of the way from its own score to that of the passage it came from, so
that a chain's passages stay in the order in which they are read.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Rows
from rag.core.graph import StatedEdge
from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Slider, Stage
from rag.retrieve.stages.chain_links import WEIGHTS, links_from
from rag.retrieve.top_k import best_first, places_in_groups, top_k, top_k_per_group
from rag.retrieve.trace import Candidate, Hop
from rag.text.sentences import sentences

STARTS = 6  # a chain starts from, or goes on from, a passage that ranks this well
_WEAKEST = 0.1
_LEAVES_SCOPE = 0.25
_MOST_LINKS = 30  # from one passage
_SMALLEST_LIFT = 0.02  # of the score that it comes from; less would only clutter the trace
_FURTHER = 0.8  # what a link keeps of its strength for each link before it


class Step(NamedTuple):
    """A link to a `row`: the name and any edge that it leaves by, and what each cue added."""

    row: int
    strength: float
    entity: int
    offset: int
    edge: StatedEdge | None
    evidence: list[float]


class Chain(NamedTuple):
    """Some rows in order, the steps between them, and the score that they give the last."""

    rows: tuple[int, ...]
    steps: tuple[Step, ...]
    score: float


class MultiHopChains(Stage):
    """Lifts the passages that the best ones lead to, whether or not a lane found them."""

    name = "chains"
    label = "Chains"
    switch = "hops"
    colour = "#14a396"
    controls: ClassVar[Controls] = {
        "hops": Slider(
            "Hops",
            "The most passages in a chain. 1 switches chains off.",
            "Chains and reranking",
            low=1,
            high=4,
            step=1,
        )
    }

    def run(self, ranking: Ranking) -> None:
        """Give each passage at the end of a chain that chain's score."""
        chains = _follow_chains(
            ranking.context, ranking.scores, ranking.score_so_far, ranking.profile
        )
        unlifted = ranking.score_so_far(np.array(list(chains), dtype=np.intp)).tolist()
        for (row, chain), score in zip(chains.items(), unlifted, strict=True):
            ranking.scores[row] = score
            ranking.add(self, row, chain.score - score)
        ranking.findings[self.name] = chains

    def trace_columns(self, ranking: Ranking, rows: list[int]) -> dict[str, Iterable[Any]]:
        """Give the hops that led to each passage."""
        hops = _hops(ranking.context, ranking.findings.get(self.name, {}))
        return {"chain": [hops.get(row, ()) for row in rows]}

    def explain(self, candidate: Candidate) -> Iterator[tuple[str, str]]:
        """Quote the sentence that each link leaves by."""
        for number, hop in enumerate(candidate.chain, start=1):
            edge = f" The graph adds: {hop.edge}." if hop.edge else ""
            said = f"{hop.document} names {hop.entity}: “{' '.join(hop.sentence.split())}”{edge}"
            yield f"Link {number}", f"{said} Strength {hop.strength:.2f}."


def _follow_chains(
    context: QueryContext,
    scores: Mapping[int, float],
    unlifted: Callable[[Rows], Floats],
    profile: Profile,
) -> dict[int, Chain]:
    """Return the best chain to each passage that one lifts. `unlifted` scores any passage."""
    starts = best_first(scores)[:STARTS]
    frontier = [Chain((row,), (), scores[row]) for row in starts]
    chains: dict[int, Chain] = {}
    leaders = {row: scores[row] for row in starts}
    for length in range(2, profile.hops + 1):
        for chain in _extended(context, frontier, unlifted, profile.lane_size) if frontier else ():
            if (row := chain.rows[-1]) not in chains or chain.score > chains[row].score:
                chains[row], leaders[row] = chain, chain.score
        leading = (chains[row] for row in best_first(leaders)[:STARTS] if row in chains)
        frontier = [chain for chain in leading if len(chain.rows) == length]
    return chains


def _extended(
    context: QueryContext, chains: Sequence[Chain], unlifted: Callable[[Rows], Floats], most: int
) -> Iterator[Chain]:
    known: dict[tuple[int, ...], list[Step]] = context.memoized("steps", dict)
    if new := [chain.rows for chain in chains if chain.rows not in known]:
        known.update(zip(new, _steps_from(context, new), strict=True))
    onward = [(chain, step) for chain in chains for step in known[chain.rows]]
    rows = np.array([step.row for _, step in onward], dtype=np.intp)
    above, scores = np.array([chain.score for chain, _ in onward]), unlifted(rows)
    strengths = np.array([step.strength for _, step in onward])
    lifts = strengths * (above - scores)
    if context.whole:  # no lane looks beyond a scope, so a good passage there needs a link too
        lifts = np.where(strengths >= _LEAVES_SCOPE, np.maximum(lifts, _SMALLEST_LIFT * above), 0)
    lifted = np.where(lifts >= _SMALLEST_LIFT * above, scores + lifts, 0)
    highest = top_k_per_group(rows, lifted)
    kept = highest[top_k(lifted[highest], most)]
    for at, score in zip(kept.tolist(), lifted[kept].tolist(), strict=True):
        chain, step = onward[at]
        yield Chain((*chain.rows, step.row), (*chain.steps, step), score)


def _steps_from(context: QueryContext, chains: Sequence[tuple[int, ...]]) -> list[list[Step]]:
    """Return the links worth following from each of some chains, one to each passage."""
    links = links_from(context, *chains)
    sources, strength = links.exits.mention.owner[links.by], links.strength
    strength *= _FURTHER ** (len(chains[0]) - 1)
    kept = np.flatnonzero(strength > _WEAKEST)
    kept = kept[
        top_k_per_group(sources[kept] * context.corpus.size + links.rows[kept], strength[kept])
    ]
    kept = kept[places_in_groups(sources[kept], strength[kept]) < _MOST_LINKS]
    by = links.by[kept]
    steps = zip(
        links.rows[kept].tolist(),
        strength[kept].tolist(),
        links.exits.mention.entity[by].tolist(),
        links.exits.mention.offset[by].tolist(),
        [links.exits.edge[each] for each in by.tolist()],
        links.evidence[kept].tolist(),
        strict=True,
    )
    found: list[list[Step]] = [[] for _ in chains]
    for source, step in zip(sources[kept].tolist(), map(Step._make, steps), strict=True):
        found[source].append(step)
    return found


def _hops(context: QueryContext, chains: Mapping[int, Chain]) -> dict[int, tuple[Hop, ...]]:
    known: dict[tuple[int, ...], Hop] = context.memoized("hops", dict)
    hops = {}
    for row, (rows, steps, _) in chains.items():
        prefixes = [rows[:end] for end in range(2, len(rows) + 1)]
        for prefix, step in zip(prefixes, steps, strict=True):
            if prefix not in known:
                known[prefix] = _hop(context, prefix[-2], step)
        hops[row] = tuple([known[prefix] for prefix in prefixes])
    return hops


def _hop(context: QueryContext, row: int, step: Step) -> Hop:
    edge, key = step.edge, ("leaving", row, step.entity)
    leaving = context.memoized(key, partial(_departure, context, row, step))
    cues = {cue: x for cue, x in zip(WEIGHTS, step.evidence, strict=True) if x}
    return Hop(*leaving, _edge_in_words(context, edge) if edge else "", step.strength, cues)


def _departure(context: QueryContext, row: int, step: Step) -> tuple[int, str, str, str]:
    """Return the passage's id and document, the entity, and the sentence that names it."""
    index, [passage] = context.corpus.entities, context.passages([row])
    offset, sentence = step.offset, passage.context
    if offset >= 0:
        spans = context.memoized(("sentences", row), partial(sentences, passage.text))
        sentence = passage.text[slice(*next((x for x in spans if offset < x[1]), (0, None)))]
    return passage.id, passage.document, index.names[step.entity].surface, sentence


def _edge_in_words(context: QueryContext, edge: StatedEdge) -> str:
    names = context.corpus.entities.names.matcher([edge.source, edge.target]).names
    return f"{names[edge.source].surface} {edge.label} {names[edge.target].surface}"
