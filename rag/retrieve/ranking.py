"""Ranking a view under a profile. It is deterministic, and never embeds or calls the LLM."""

from dataclasses import replace

import numpy as np

from rag.core.documents import Floats, Rows
from rag.core.errors import SearchError
from rag.core.profile import Profile
from rag.retrieve import fusion, widening
from rag.retrieve.chains import best_first, follow_chains
from rag.retrieve.duplicates import find_duplicates
from rag.retrieve.explaining import Ranking, explain
from rag.retrieve.lanes import LANES, Lane
from rag.retrieve.reranking import rerank
from rag.retrieve.stages import Stages
from rag.retrieve.trace import Trace
from rag.retrieve.variety import diversify
from rag.retrieve.view import View

_MMR_POOL = 4  # times top_k
_WIDEST_LANE = 5000


def rank(view: View, profile: Profile) -> Trace:
    """Run the lanes, fuse, rerank, follow chains, thin out, and explain every candidate."""
    return rank_in_stages(view, profile, Stages(dict(view.timings_ms), profile.strict))


def rank_in_stages(view: View, profile: Profile, stages: Stages) -> Trace:
    """Rank, and leave each stage's time and any failure in `stages`."""
    entities = tuple(view.corpus.entities.names[entity].surface for entity in view.named)
    trace = Trace(view.query, profile, view.filters, entities, (), (), (), {}, ())
    if view.corpus.size and (view.allowed is None or view.allowed.any()):
        size = max(profile.lane_size, profile.top_k)
        trace = _search(view, trace, size, stages)
        # Copies, or the chunks of a few long documents, can fill every lane: reach further.
        while (
            len(trace.results) < profile.top_k <= size <= min(len(trace.candidates), _WIDEST_LANE)
        ):
            size *= 4
            trace = _search(view, trace, size, stages)
    timings = stages.timings_ms | {"total": sum(stages.timings_ms.values())}
    warnings = tuple(dict.fromkeys([*view.warnings, *stages.failures]))
    return replace(trace, timings_ms=timings, warnings=warnings)


def _search(view: View, trace: Trace, lane_size: int, stages: Stages) -> Trace:
    profile, ladder = trace.profile.model_copy(update={"lane_size": lane_size}), trace.ladder
    with stages.optional("dense", "The ladder of floors"):
        ladder = widening.descend(view, profile)
    profile = profile.model_copy(update={"floor": ladder[-1].floor}) if ladder else profile
    ranking = _fuse(view, profile, stages)
    found = ladder[-1].passages if ladder else len(ranking.scores)
    is_thin = found < widening.ENOUGH or widening.is_short(view.query)
    if profile.expand and is_thin and ranking.has("bm25"):
        with stages.optional("expansion", "Query expansion"):
            view = widening.expanded(view, best_first(ranking.scores)[: widening.ENOUGH])
        ranking = _fuse(view, profile, stages)
    if profile.rerank:
        with stages.optional("rerank", "Reranking"):
            ranking.reranked = rerank(view, ranking.scores, profile)
            ranking.scores |= {
                r: ranking.scores[r] + by.shift for r, by in ranking.reranked.items()
            }
    if profile.hops > 1:
        with stages.optional("chains", "Following chains"):
            _lift(view, ranking, profile)
    with stages.timed("variety"):
        _order(view, ranking, profile)
    with stages.timed("trace"):
        candidates = explain(view, ranking, profile)
    expansion = tuple(term.word for term in view.added)
    return replace(trace, ladder=ladder, expansion=expansion, candidates=candidates)


def _fuse(view: View, profile: Profile, stages: Stages) -> Ranking:
    lanes: list[Lane] = []
    for name in profile.weights:
        with stages.optional(name, f"The {name} lane"):
            lanes.append(LANES[name](view, profile))
    if not lanes:
        raise SearchError(" ".join(["No lane could answer.", *stages.failures]))
    with stages.timed("fusion"):
        rows = np.unique(np.concatenate([lane.hits for lane in lanes]))
        scores = fusion.shares(lanes, rows, profile).sum(axis=0)
    return Ranking(lanes, dict(zip(rows.tolist(), scores.tolist(), strict=True)))


def _lift(view: View, ranking: Ranking, profile: Profile) -> None:
    def own(rows: Rows) -> Floats:
        shifts = np.array([ranking.shift(row) for row in rows.tolist()], dtype=np.float32)
        return np.asarray(fusion.shares(ranking.lanes, rows, profile).sum(axis=0) + shifts)

    ranking.chains = follow_chains(view, ranking.scores, own, profile)
    ranking.scores |= {row: chain.score for row, chain in ranking.chains.items()}


def _order(view: View, ranking: Ranking, profile: Profile) -> None:
    rows, vectors = best_first(ranking.scores), view.corpus.vectors
    passages = view.corpus.passages(rows)
    copies = find_duplicates(passages, vectors[rows], profile.duplicates)
    ranking.originals = {rows[copy]: rows[original] for copy, original in copies.items()}
    kept = [row for row in rows if row not in ranking.originals]
    if profile.mmr < 1:
        pool = kept[: _MMR_POOL * max(profile.top_k, 5)]
        scores = np.array([ranking.scores[row] for row in pool])
        varied = diversify(scores, vectors[pool], profile.mmr)
        ranking.redundancy = {pool[at]: likeness for at, likeness in varied.items()}
        kept = [*ranking.redundancy, *kept[len(pool) :]]
    by_row = dict(zip(rows, passages, strict=True))
    ranking.passages = {row: by_row[row] for row in (*kept, *ranking.originals)}
