"""Ranking with the reasons: turning what the stages did to rows into a trace."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Rows
from rag.core.scope import Scope
from rag.retrieve import federated_search
from rag.retrieve.explain.bulk_records import from_columns
from rag.retrieve.explain.detected_entities import detect_entities
from rag.retrieve.pipeline import rank_rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stage_log import StageLog
from rag.retrieve.trace import SCORE_FIELDS, Candidate, LaneScore, Trace


def rank(context: QueryContext, profile: Profile, log: StageLog | None = None) -> Trace:
    """Rank a context, and explain every candidate."""
    log = log or StageLog(dict(context.timings_ms), profile.strict)
    shared = None
    if profile.is_paired:
        with log.optional("shared", "The shared collection"):
            alone = profile.model_copy(update={"private": "", "shared": "", "shared_file": ""})
            shared = rank(context.services.gather_shared(context, profile), alone)
    trace = _traced(context, profile, log)
    return federated_search.merge_by_rank(trace, shared) if shared else trace


def _traced(context: QueryContext, profile: Profile, log: StageLog) -> Trace:
    ranking = rank_rows(context, profile, log)
    with log.timed("trace"):
        candidates = _candidates(ranking) if ranking.scores else ()
        entities = detect_entities(ranking.context)
    scope = ranking.context.scope
    return Trace(
        query=context.query,
        profile=profile,
        filters=context.filters,
        corpus_version=context.corpus.version,
        entities=tuple(each.name for each in entities),
        detected=entities,
        feedback_terms=ranking.feedback_terms,
        word_weights=ranking.context.word_weights if ranking.has_lane("bm25") else {},
        scope=scope if profile.scope and scope != Scope(context.query) else None,
        vector_search=(
            ranking.context.nearest_method(profile.lane_size) if ranking.has_lane("dense") else ""
        ),
        ladder=ranking.ladder,
        expansion=tuple(term.word for term in ranking.context.added),
        candidates=candidates,
        timings_ms=log.timings_ms | {"total": sum(log.timings_ms.values())},
        warnings=tuple(dict.fromkeys([*context.warnings, *log.failures])),
    )


def _candidates(ranking: Ranking) -> tuple[Candidate, ...]:
    ranking.context.passages(list(ranking.scores))  # at once, and not as each stage comes to them
    order = [*ranking.ordered(), *ranking.duplicates]
    columns: dict[str, Iterable[Any]] = {
        "passage": ranking.context.passages(order),
        "rank": range(1, len(order) + 1),
        "score": [ranking.scores[row] for row in order],
        **_lane_columns(ranking, np.array(order, dtype=np.intp)),
        **_adjustment_columns(ranking, order),
    }
    for stage in ranking.stages:
        columns |= stage.trace_columns(ranking, order)
    return tuple(from_columns(Candidate, len(order), columns))


def _lane_columns(ranking: Ranking, rows: Rows) -> dict[str, Iterable[Any]]:
    context, lanes = ranking.context, ranking.lanes
    by_lane = [
        from_columns(
            LaneScore,
            len(rows),
            {"raw": lane.raw(rows).tolist(), "rank": lane.ranks(rows), "share": shares},
        )
        for lane, shares in zip(lanes, ranking.lane_shares(rows).tolist(), strict=True)
    ]
    names = [lane.name for lane in lanes]
    columns: dict[str, Iterable[Any]] = {
        "lanes": [dict(zip(names, each, strict=True)) for each in zip(*by_lane, strict=True)]
    }
    if not isinstance(context.vector, Exception):
        columns["cosine"] = context.cosines(rows).tolist()
    if ranking.has_lane("bm25"):
        words, has_words = [term.word for term in context.terms], context.term_scores(rows) > 0
        columns["matched_terms"] = [tuple(compress(words, has)) for has in has_words.tolist()]
    for lane in lanes:
        if lane.paths:
            columns["graph_path"] = lane.paths(rows)
    return columns


def _adjustment_columns(ranking: Ranking, rows: list[int]) -> dict[str, Iterable[Any]]:
    columns: dict[str, Iterable[Any]] = {
        field: ranking.added_by(stage, rows) for stage, field in SCORE_FIELDS.items()
    }
    if others := [its for stage, its in ranking.adjustments.items() if stage not in SCORE_FIELDS]:
        own = [tuple(its[row] for its in others if row in its) for row in rows]
        pairs = zip(columns["boost"], own, strict=True)
        columns["boost"] = [boost + sum(x.amount for x in each) for boost, each in pairs]
        columns["adjustments"] = own
    return columns
