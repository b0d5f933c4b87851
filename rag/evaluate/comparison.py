"""A against B on the same questions, with a paired confidence interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # its modules load on first use

from rag.core.errors import NotFoundError
from rag.evaluate.metrics import checked_metric, metric_name
from rag.evaluate.questions.records import Question
from rag.evaluate.relevance import QuestionResult


@dataclass(frozen=True)
class Outcome:
    """One question's metric under A and under B."""

    question: Question
    a: float
    b: float


@dataclass(frozen=True)
class Comparison:
    """A metric's means under A and B, and a 95% interval for B - A (paired Student's t).

    `wins` are the questions on which B is better, and `losses` those on which A is; largest first.
    """

    metric: str
    questions: int
    a: float
    b: float
    low: float
    high: float
    wins: tuple[Outcome, ...]
    losses: tuple[Outcome, ...]

    @property
    def is_within_noise(self) -> bool:
        """Whether the interval contains 0, so that the difference is not significant."""
        return self.low <= 0 <= self.high

    def verdict(self, a: str = "A", b: str = "B") -> str:
        """Say in a sentence which is better, and how surely."""
        if not self.wins and not self.losses:
            return f"{b} and {a} score the same on every question."
        gain, low, high = (f"{each:+.3f}" for each in (self.b - self.a, self.low, self.high))
        interval = f"{gain} in {metric_name(self.metric)}, 95% interval {low} to {high}"
        if self.is_within_noise:
            return f"The difference is within noise: {interval}."
        return f"{b} is {'better' if self.low > 0 else 'worse'} than {a}: {interval}."


def compare(a: Sequence[QuestionResult], b: Sequence[QuestionResult], metric: str) -> Comparison:
    """Compare two runs on the questions that they share, with the same labels."""
    metric = checked_metric(metric)
    before = {_identity(each.question): each.metrics[metric] for each in a}
    paired = [
        Outcome(each.question, before[key], each.metrics[metric])
        for each in b
        if (key := _identity(each.question)) in before
    ]
    if not paired:
        raise NotFoundError("The two runs share no question with the same labels.")
    gains, count = np.array([each.b - each.a for each in paired]), len(paired)
    margin = (
        scipy.special.stdtrit(count - 1, 0.975) * gains.std(ddof=1) / count**0.5 if count > 1 else 2
    )
    low, high = np.clip([gains.mean() - margin, gains.mean() + margin], -1, 1).tolist()
    means = np.mean([(each.a, each.b) for each in paired], axis=0).tolist()
    paired.sort(key=lambda each: -abs(each.b - each.a))
    wins = tuple(each for each in paired if each.b - each.a > 1e-9)
    losses = tuple(each for each in paired if each.a - each.b > 1e-9)
    return Comparison(metric, count, means[0], means[1], low, high, wins, losses)


def _identity(question: Question) -> object:
    return question.id, question.text, frozenset(question.evidence)
