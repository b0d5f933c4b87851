"""Scoring a profile, and each lane alone, on a set of questions."""

from collections import defaultdict
from datetime import datetime

import numpy as np

from rag.core.config.profile import LANES, Profile
from rag.evaluate.metrics import mean
from rag.evaluate.relevance import QuestionResult
from rag.evaluate.runs import Evaluation
from rag.evaluate.trial import Trial
from rag.retrieve.explain.trace_builder import rank
from rag.retrieve.pipeline import rank_rows
from rag.retrieve.stage_log import StageLog

_PERCENTILES = (50, 95, 99)


def evaluate(trial: Trial, profile: Profile, profile_name: str) -> Evaluation:
    """Rank each labelled question as a search would, and score the rankings."""
    judges, alone = trial.judges(), {lane: profile.only(lane) for lane in LANES}
    results: dict[str, list[QuestionResult]] = defaultdict(list)
    times: dict[str, list[float]] = defaultdict(list)
    for judge, view in zip(judges, trial.views([each.question for each in judges]), strict=True):
        if view is None:
            for name in ("search", *LANES):
                results[name].append(judge([]))
            continue
        trace = rank(view, profile)
        trial.warnings.extend(trace.warnings)
        results["search"].append(judge(candidate.passage for candidate in trace.candidates))
        times["search"].append(trace.timings_ms["total"])
        for lane, its_profile in alone.items():
            stages = StageLog()
            results[lane].append(judge(rank_rows(view, its_profile, stages).passages()))
            # The lane's first run on this view is the one that did the work.
            own = (
                trace.timings_ms[lane]
                if lane in profile.weights
                else stages.timings_ms.get(lane, 0)
            )
            times[lane].append(own + (lane == "dense") * view.timings_ms.get("embed", 0))
    means = {name: mean([each.metrics for each in found]) for name, found in results.items()}
    return Evaluation(
        id=0,
        question_set=trial.questions.name,
        profile_name=profile_name,
        profile=profile,
        filters=trial.filters,
        corpus_version=trial.corpus.version,
        created_at=datetime.now(),
        metrics=means.pop("search"),
        lanes=means,
        latency_ms={name: _percentiles(each) for name, each in times.items()},
        results=tuple(results["search"]),
        warnings=tuple(dict.fromkeys(trial.warnings)),
    )


def _percentiles(times: list[float]) -> dict[str, float]:
    return {f"p{rank}": float(np.percentile(times, rank)) for rank in _PERCENTILES}
