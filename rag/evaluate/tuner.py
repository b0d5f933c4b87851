"""Searching a profile's settings on some questions, and reporting the gain on the others."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rag.core.config.profile import BUILT_IN, Profile
from rag.core.documents import Progress
from rag.core.errors import NotFoundError, SettingsError
from rag.evaluate.comparison import Comparison, compare
from rag.evaluate.metrics import CUTOFFS, checked_metric
from rag.evaluate.relevance import Judge, QuestionResult
from rag.evaluate.trial import Trial
from rag.retrieve.controls import SLIDERS, why_disabled
from rag.retrieve.pipeline import rank_rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.stage_log import StageLog

_CHOICES: dict[str, list[Any]] = {
    "dense_weight": SLIDERS["dense_weight"].values,
    "bm25_weight": SLIDERS["bm25_weight"].values,
    "graph_weight": SLIDERS["graph_weight"].values,
    "coverage": [0.0, 0.2, 0.4, 0.6, 0.8, 1.0],
    "graph_depth": [0, 1, 2],
    "hops": [1, 2, 3],
    "fusion": ["sum", "rrf"],
    "rerank_weight": [0.0, 0.25, 0.5, 0.75, 1.0],
    "mmr": [0.7, 0.85, 1.0],
    "floor": [0.0, 0.1, 0.2, 0.3],
}
_FEWEST_QUESTIONS, _MOST_QUESTIONS = 10, 500
_TUNED_ON = 0.6
_SURE = 1.5  # standard errors that a change must gain, or many trials would fit the noise
_GATHERING = 0.15  # of the progress

Case = tuple[Judge, QueryContext | None]


@dataclass(frozen=True)
class Tuning:
    """The best profile found from `start`. `held_out` compares the two on unseen questions."""

    start: Profile
    profile: Profile
    tuned_on: Comparison
    held_out: Comparison
    trials: int
    seconds: float  # of the trials, once the questions were gathered
    warnings: tuple[str, ...]

    @property
    def verdict(self) -> str:
        """Whether to take the result, in a sentence."""
        if self.profile == self.start:
            return "No setting that was tried did reliably better. Keep the profile as it is."
        count = self.held_out.questions
        said = self.held_out.verdict("the starting one", "The tuned profile")
        return f"{said} That is on the {count} questions held out."


def tune(trial: Trial, start: Profile, metric: str, trials: int, seed: int) -> Tuning:
    """Try the built-in profiles' settings, then random changes to the best so far."""
    metric, chance, judges = checked_metric(metric), random.Random(seed), trial.judges()
    if trials < 1:
        raise SettingsError("Tuning needs at least one trial.")
    if len(judges) < _FEWEST_QUESTIONS:
        raise NotFoundError(
            f"Tuning needs {_FEWEST_QUESTIONS} labelled questions or more, to hold some out. "
            f"This set has {len(judges)}."
        )
    if len(judges) > _MOST_QUESTIONS:
        trial.warnings.append(f"{_MOST_QUESTIONS} of the {len(judges):,} questions were drawn.")
    judges = chance.sample(judges, min(len(judges), _MOST_QUESTIONS))
    views = trial.views([judge.question for judge in judges], share=_GATHERING)
    cases, cut = list(zip(judges, views, strict=True)), round(len(judges) * _TUNED_ON)

    def score(profile: Profile) -> np.ndarray:
        return np.array([each.metrics[metric] for each in _results(cases[:cut], profile)])

    def report(done: int, best: float) -> None:
        message = f"Trial {done + 1} of {trials}; the best {metric} so far is {best:.3f}"
        trial.on_progress(Progress(message, _GATHERING + (1 - _GATHERING) * done / trials))

    started = time.perf_counter()
    best = _climb(start, score, trials, chance, report)
    tuned_on, held_out = (
        compare(_results(part, start), _results(part, best), metric)
        for part in (cases[:cut], cases[cut:])
    )
    seconds = time.perf_counter() - started
    return Tuning(start, best, tuned_on, held_out, trials, seconds, tuple(trial.warnings))


def _climb(
    best: Profile,
    score: Callable[[Profile], np.ndarray],
    trials: int,
    chance: random.Random,
    report: Callable[[int, float], None],
) -> Profile:
    start, scores = best, score(best)
    known = (Profile().replace(**changes) for changes in BUILT_IN.values())
    settings = (each.model_dump(include=set(_CHOICES)) for each in known)
    presets = list(dict.fromkeys(start.replace(**each) for each in settings))
    for number in range(trials):
        report(number, float(scores.mean()))
        tried = presets[number] if number < len(presets) else _changed(best, chance)
        gains = (its_scores := score(tried)) - scores
        # The first preset is the project's default, which is a fair guess on any corpus.
        doubt = _SURE * gains.std(ddof=1) / len(gains) ** 0.5 if number else 0
        if gains.mean() > doubt + 1e-9:
            best, scores = tried, its_scores
    return best


def _changed(profile: Profile, chance: random.Random) -> Profile:
    """Change one to three of the settings that matter under a profile."""
    live = [name for name in _CHOICES if name not in SLIDERS or not why_disabled(name, profile)]
    while True:
        names = chance.sample(live, chance.randint(1, 3))
        tried = profile.model_copy(update={name: chance.choice(_CHOICES[name]) for name in names})
        if tried.weights and tried != profile:
            return tried


def _results(cases: Sequence[Case], profile: Profile) -> list[QuestionResult]:
    # A lane that is down would be tuned away, so here that is an error.
    return [
        judge(
            rank_rows(view, profile, StageLog(strict=True)).passages() if view else [], max(CUTOFFS)
        )
        for judge, view in cases
    ]
