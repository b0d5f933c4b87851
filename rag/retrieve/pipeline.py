"""Ranking a view under a profile. It is deterministic, and never embeds or calls the LLM."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice, tee

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Passage, Rows
from rag.core.errors import SearchError
from rag.retrieve.federated_search import private_side
from rag.retrieve.query_context import QueryContext
from rag.retrieve.retrievers.lane import LANES, Lane
from rag.retrieve.stage_log import StageLog
from rag.retrieve.stages import business_rules, fusion, query_expansion
from rag.retrieve.stages.mmr import maximal_marginal_relevance
from rag.retrieve.stages.multi_hop_chains import Chain, follow_chains
from rag.retrieve.stages.near_duplicates import find_near_duplicates
from rag.retrieve.stages.rerank import Reranked, rerank
from rag.retrieve.top_k import best_first
from rag.retrieve.trace import Boost, Rung, first_results

_MMR_POOL = 4  # times top_k
_WIDEST_LANE = 5000


@dataclass
class Ranking:
    """What each stage made of some rows. `view` and `profile` are as widened, if they were.

    `scores` are not yet clamped, so that rules which push two passages past 1 leave their order.
    """

    view: QueryContext
    profile: Profile
    ladder: tuple[Rung, ...] = ()
    lanes: list[Lane] = field(default_factory=list)
    scores: dict[int, float] = field(default_factory=dict)
    reranked: dict[int, Reranked] = field(default_factory=dict)
    chains: dict[int, Chain] = field(default_factory=dict)
    cut: set[int] = field(default_factory=set)
    boosts: dict[int, list[Boost]] = field(default_factory=dict)
    originals: dict[int, int] = field(default_factory=dict)
    redundancy: dict[int, float] = field(default_factory=dict)

    def has(self, lane: str) -> bool:
        """Tell whether a lane ran."""
        return any(each.name == lane for each in self.lanes)

    def unlifted(self, rows: Rows) -> Floats:
        """Score any passages as they stand before chains."""
        scores: Floats = fusion.shares(self.lanes, rows, self.profile).sum(axis=0)
        if self.reranked:
            scores += [self.reranked[r].shift if r in self.reranked else 0 for r in rows.tolist()]
        return scores

    def ordered(self) -> Iterator[int]:
        """Yield the rows in their final order, less duplicates, working only as far as is read."""
        return copy(self._order)

    @cached_property
    def _order(self) -> Iterator[int]:
        """Its copies share the work."""
        return tee(self._varied(), 1)[0]

    def _varied(self) -> Iterator[int]:
        kept = self._without_duplicates()
        if self.profile.mmr < 1:
            pool = list(islice(kept, _MMR_POOL * max(self.profile.top_k, 5)))
            scores = np.array([self.scores[row] for row in pool])
            varied = maximal_marginal_relevance(
                scores, self.view.corpus.vectors[pool], self.profile.mmr
            )
            self.redundancy = {pool[at]: likeness for at, likeness in varied.items()}
            yield from self.redundancy
        yield from kept

    def passages(self) -> Iterator[Passage]:
        """Yield the passages in their final order, less duplicates."""
        return (self.view.passages([row])[0] for row in self.ordered())

    def results(self) -> list[Passage]:
        """Return what a search returns."""
        return list(first_results(self.passages(), self.profile))

    def _without_duplicates(self) -> Iterator[int]:
        rows = business_rules.in_order(self.view, self.scores)
        for row, original in find_near_duplicates(self.view, rows, self.profile.duplicates):
            if original == row:
                yield row
            else:
                self.originals[row] = original


def rank_rows(view: QueryContext, profile: Profile, stages: StageLog) -> Ranking:
    """Run the lanes, fuse, rerank, follow chains and apply rules. `stages` gets the times."""
    view = private_side(view, profile)
    if not view.corpus.size or (view.allowed is not None and not view.allowed.any()):
        return Ranking(view, profile)
    size = max(profile.lane_size, profile.top_k)
    while True:
        ranking = _rank(view, profile.model_copy(update={"lane_size": size}), stages)
        with stages.timed("variety"):
            has_enough = len(ranking.results()) == profile.top_k
        if has_enough or size > min(len(ranking.scores), _WIDEST_LANE):
            return ranking
        size *= 4  # copies, or the chunks of a few long documents, fill every lane


def _rank(view: QueryContext, profile: Profile, stages: StageLog) -> Ranking:
    if profile.fuzzy:
        with stages.optional("fuzzy", "Correcting typos"):
            view = view.remembered("corrected", partial(query_expansion.correct_spelling, view))
    ranking = Ranking(view, profile)
    with stages.optional("dense", "The ladder of floors"):
        if ladder := query_expansion.relax_floor(view, profile):
            ranking = Ranking(view, profile.model_copy(update={"floor": ladder[-1].floor}), ladder)
    _fuse(ranking, stages)
    if profile.expand and ranking.has("bm25"):
        _expand(ranking, stages)
    if profile.rerank:
        with stages.optional("rerank", "Reranking"):
            ranking.reranked = rerank(view, ranking.scores, profile)
            for row, reranked in ranking.reranked.items():
                ranking.scores[row] += reranked.shift
    if profile.hops > 1:
        with stages.optional("chains", "Following chains"):
            ranking.chains = follow_chains(ranking.view, ranking.scores, ranking.unlifted, profile)
            ranking.scores |= {row: chain.score for row, chain in ranking.chains.items()}
    if profile.cut and ranking.profile.floor:
        _cut(ranking, view)
    with stages.optional("rules", "Applying the rules"):
        ranking.boosts = business_rules.boosts(view, ranking.scores, profile)
        for row, boosts in ranking.boosts.items():
            ranking.scores[row] += sum(each.amount for each in boosts)
    return ranking


def _cut(ranking: Ranking, view: QueryContext) -> None:
    rows = np.array(list(ranking.scores), dtype=np.intp)
    ranking.cut = set(rows[view.likeness(rows) < ranking.profile.floor].tolist())
    ranking.scores = {row: x for row, x in ranking.scores.items() if row not in ranking.cut}
    ranking.chains = {row: x for row, x in ranking.chains.items() if row not in ranking.cut}


def _fuse(ranking: Ranking, stages: StageLog) -> None:
    ranking.lanes = []
    for name in ranking.profile.weights:
        with stages.optional(name, f"The {name} lane"):
            ranking.lanes.append(LANES[name](ranking.view, ranking.profile))
    if not ranking.lanes:
        raise SearchError(" ".join(["No lane could answer.", *stages.failures]))
    with stages.timed("fusion"):
        rows = np.concatenate([lane.hits for lane in ranking.lanes])
        ranking.scores = dict(zip(rows.tolist(), ranking.unlifted(rows).tolist(), strict=True))


def _expand(ranking: Ranking, stages: StageLog) -> None:
    view, found = (
        ranking.view,
        ranking.ladder[-1].passages if ranking.ladder else len(ranking.scores),
    )
    if found < ranking.profile.min_results or query_expansion.is_short(view.query):
        rows = tuple(best_first(ranking.scores)[: query_expansion.ENOUGH])
        with stages.optional("expansion", "Query expansion"):
            ranking.view = view.remembered(
                ("expanded", rows), partial(query_expansion.expand_query, view, rows)
            )
        _fuse(ranking, stages)
