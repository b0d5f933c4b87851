"""Ranking: deterministic over a view and a profile. It never embeds and never calls the LLM."""

from collections.abc import Mapping, Sequence

import numpy as np

from rag.core.documents import Rows
from rag.core.profile import Profile
from rag.retrieve import fusion
from rag.retrieve.chains import Chain, Step, follow_chains
from rag.retrieve.lanes import LANES, Lane
from rag.retrieve.timing import timed
from rag.retrieve.trace import Candidate, Hop, LaneScore, Trace
from rag.retrieve.view import View
from rag.text.sentences import sentence_at


def rank(view: View, profile: Profile) -> Trace:
    """Run the lanes, fuse them, follow chains, and explain every candidate."""
    timings = dict(view.timings_ms)
    lane_size = max(profile.lane_size, profile.top_k)
    candidates = _candidates(view, profile, lane_size, timings) if view.corpus.size else ()
    # A few long documents can fill every lane; then the lanes must reach further.
    while profile.per_document and len(candidates) >= lane_size and _too_few(candidates, profile):
        lane_size *= 4
        candidates = _candidates(view, profile, lane_size, timings)
    entities = tuple(view.corpus.entities.name(entity).surface for entity in view.named)
    timings["total"] = sum(timings.values())
    return Trace(view.query, profile, entities, candidates, timings, tuple(view.warnings))


def _too_few(candidates: Sequence[Candidate], profile: Profile) -> bool:
    return len({candidate.passage.document for candidate in candidates}) < profile.top_k


def _candidates(
    view: View, profile: Profile, lane_size: int, timings: dict[str, float]
) -> tuple[Candidate, ...]:
    sized = profile.model_copy(update={"lane_size": lane_size})
    lanes = []
    for name in profile.weights:
        with timed(timings, name):
            lanes.append(LANES[name](view, sized))
    with timed(timings, "fusion"):
        pool = np.unique(np.concatenate([lane.hits for lane in lanes]))
        fused = _fused(lanes, pool, profile)
    with timed(timings, "chains"):
        chains = follow_chains(view, fused, sized)
        best = sorted(chains, key=lambda row: (-chains[row].score, row))[: sized.lane_size]
        scores = _fused(lanes, np.array(best, dtype=np.intp), profile) | fused
        chains = {row: chains[row] for row in best if chains[row].score > scores[row]}
        scores |= {row: chain.score for row, chain in chains.items()}
    with timed(timings, "trace"):
        return _explain(view, lanes, _best_first(scores), chains, profile)


def _fused(lanes: Sequence[Lane], rows: Rows, profile: Profile) -> dict[int, float]:
    scores = fusion.shares(lanes, rows, profile).sum(axis=0)
    return _best_first(dict(zip(rows.tolist(), scores.tolist(), strict=True)))


def _best_first(scores: Mapping[int, float]) -> dict[int, float]:
    return {row: scores[row] for row in sorted(scores, key=lambda row: (-scores[row], row))}


def _explain(
    view: View,
    lanes: Sequence[Lane],
    scores: Mapping[int, float],
    chains: Mapping[int, Chain],
    profile: Profile,
) -> tuple[Candidate, ...]:
    rows = np.array(list(scores), dtype=np.intp)
    by_lane = {
        lane.name: list(map(LaneScore, lane.raw(rows).tolist(), fusion.ranks(lane, rows), shares))
        for lane, shares in zip(lanes, fusion.shares(lanes, rows, profile).tolist(), strict=True)
    }
    matched = (view.term_scores(rows) > 0).tolist()
    paths = {row: path for lane in lanes for row, path in lane.paths.items()}
    hops = {step: _hop(view, step) for step in {s for c in chains.values() for s in c.steps}}
    candidates = []
    for at, (row, passage) in enumerate(zip(scores, view.corpus.passages(rows), strict=True)):
        lane_scores = {name: found[at] for name, found in by_lane.items()}
        fused = sum(lane.share for lane in lane_scores.values())
        candidates.append(
            Candidate(
                passage=passage,
                rank=at + 1,
                score=scores[row],
                lanes=lane_scores,
                matched_terms=tuple(
                    t.word for t, has in zip(view.terms, matched[at], strict=True) if has
                ),
                graph_path=paths.get(row, ()),
                chain=tuple(hops[step] for step in chains[row].steps) if row in chains else (),
                lift=scores[row] - fused if row in chains else 0.0,
            )
        )
    return tuple(candidates)


def _hop(view: View, step: Step) -> Hop:
    [passage] = view.corpus.passages([step.row])
    index = view.corpus.entities
    start, end = sentence_at(passage.text, index.in_passage(step.row)[step.entity])
    return Hop(
        passage.id, passage.document, index.name(step.entity).surface, passage.text[start:end]
    )
