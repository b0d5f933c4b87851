"""Ranking with the reasons: turning what the stages did to rows into a trace."""

from functools import partial
from itertools import compress

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Passage, Rows
from rag.core.graph import StatedEdge
from rag.retrieve import federated_search
from rag.retrieve.explain.bulk_records import from_columns
from rag.retrieve.explain.detected_entities import detect_entities
from rag.retrieve.pipeline import Ranking, rank_rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.stage_log import StageLog
from rag.retrieve.stages import fusion
from rag.retrieve.stages.chain_links import WEIGHTS
from rag.retrieve.stages.multi_hop_chains import Step
from rag.retrieve.trace import Candidate, Hop, LaneScore, Trace
from rag.text.sentences import sentences


def rank(view: QueryContext, profile: Profile, stages: StageLog | None = None) -> Trace:
    """Rank a view, and explain every candidate."""
    stages = stages or StageLog(dict(view.timings_ms), profile.strict)
    shared = None
    if profile.is_paired:
        with stages.optional("shared", "The shared collection"):
            alone = profile.model_copy(update={"private": "", "shared": "", "shared_file": ""})
            shared = rank(view.services.gather_shared(view, profile), alone)
    trace = _traced(view, profile, stages)
    return federated_search.merge_by_rank(trace, shared) if shared else trace


def _traced(view: QueryContext, profile: Profile, stages: StageLog) -> Trace:
    ranking = rank_rows(view, profile, stages)
    with stages.timed("trace"):
        candidates = _candidates(ranking) if ranking.scores else ()
        entities = detect_entities(ranking.view)
    return Trace(
        query=view.query,
        profile=profile,
        filters=view.filters,
        corpus_version=view.corpus.version,
        entities=tuple(each.name for each in entities),
        detected=entities,
        ladder=ranking.ladder,
        expansion=tuple(term.word for term in ranking.view.added),
        candidates=candidates,
        timings_ms=stages.timings_ms | {"total": sum(stages.timings_ms.values())},
        warnings=tuple(dict.fromkeys([*view.warnings, *stages.failures])),
    )


def _candidates(ranking: Ranking) -> tuple[Candidate, ...]:
    view, lanes = ranking.view, ranking.lanes
    passages = dict(zip(ranking.scores, view.passages(list(ranking.scores)), strict=True))
    order = [*ranking.ordered(), *ranking.originals]
    rows = np.array(order, dtype=np.intp)
    shares = fusion.shares(lanes, rows, ranking.profile)
    by_lane = [
        from_columns(
            LaneScore,
            len(order),
            raw=lane.raw(rows).tolist(),
            rank=fusion.ranks(lane, rows),
            share=its,
        )
        for lane, its in zip(lanes, shares.tolist(), strict=True)
    ]
    names, nothing = [lane.name for lane in lanes], [None] * len(order)
    scores = unboosted = np.array([ranking.scores[row] for row in order])
    boosts = [tuple(ranking.boosts.get(row, ())) for row in order]
    if ranking.boosts:
        unboosted = scores - [sum(each.amount for each in its) for its in boosts]
        scores = np.where(list(map(bool, boosts)), scores.clip(0, 1), scores)
    hops, also_in = _hops(ranking), _also_in(ranking, passages)
    is_lifted = [row in hops for row in order]
    reranked = [ranking.reranked.get(row) for row in order]
    shifts = [each.shift if each else 0.0 for each in reranked]
    originals = {copy: passages[row].id for copy, row in ranking.originals.items()}
    candidates = from_columns(
        Candidate,
        len(order),
        passage=map(passages.get, order),
        rank=range(1, len(order) + 1),
        score=scores.tolist(),
        cosine=nothing if isinstance(view.vector, Exception) else view.cosines(rows).tolist(),
        lanes=[dict(zip(names, each, strict=True)) for each in zip(*by_lane, strict=True)],
        matched_terms=_matched(view, rows) if ranking.has("bm25") else [()] * len(order),
        graph_path=next((lane.paths(rows) for lane in lanes if lane.paths), [()] * len(order)),
        rerank=[each and each.score for each in reranked],
        rerank_shift=shifts,
        chain=[hops.get(row, ()) for row in order],
        lift=np.where(is_lifted, unboosted - shares.sum(axis=0) - shifts, 0).tolist(),
        redundancy=[ranking.redundancy.get(row, 0.0) for row in order],
        duplicate_of=map(originals.get, order),
        also_in=[tuple(also_in.get(row, ())) for row in order],
        rules=boosts,
        boost=(scores - unboosted).tolist(),
    )
    return tuple(candidates)


def _matched(view: QueryContext, rows: Rows) -> list[tuple[str, ...]]:
    words = [term.word for term in view.terms]
    return [tuple(compress(words, has)) for has in (view.term_scores(rows) > 0).tolist()]


def _also_in(ranking: Ranking, passages: dict[int, Passage]) -> dict[int, dict[str, None]]:
    names: dict[int, dict[str, None]] = {}
    for copy, original in ranking.originals.items():
        if passages[copy].document_id != passages[original].document_id:
            names.setdefault(original, {})[passages[copy].document] = None
    return names


def _hops(ranking: Ranking) -> dict[int, tuple[Hop, ...]]:
    view = ranking.view
    known: dict[tuple[int, ...], Hop] = view.remembered("hops", dict)
    hops = {}
    for row, (rows, steps, _) in ranking.chains.items():
        ways = [rows[:end] for end in range(2, len(rows) + 1)]
        for way, step in zip(ways, steps, strict=True):
            if way not in known:
                known[way] = _hop(view, way[-2], step)
        hops[row] = tuple([known[way] for way in ways])
    return hops


def _hop(view: QueryContext, row: int, step: Step) -> Hop:
    mention, edge = step.mention, step.edge
    leaving = view.remembered(("leaving", mention), partial(_leaving, view, row, mention))
    cues = {cue: x for cue, x in zip(WEIGHTS, step.evidence, strict=True) if x}
    return Hop(*leaving, _spelt(view, edge) if edge else "", step.strength, cues)


def _leaving(view: QueryContext, row: int, mention: int) -> tuple[int, str, str, str]:
    """Return the passage's id and document, the entity, and the sentence that names it."""
    index, [passage] = view.corpus.entities, view.passages([row])
    offset, sentence = int(index.offset[mention]), passage.context
    if offset >= 0:
        spans = view.remembered(("sentences", row), partial(sentences, passage.text))
        sentence = passage.text[slice(*next((x for x in spans if offset < x[1]), (0, None)))]
    return passage.id, passage.document, index.names.surfaces[index.entity[mention]], sentence


def _spelt(view: QueryContext, edge: StatedEdge) -> str:
    names = view.corpus.entities.names.matcher([edge.source, edge.target]).names
    return f"{names[edge.source].surface} {edge.label} {names[edge.target].surface}"
