"""A threshold's trade: the gate's wrong answers and refusals, and wrong and right fixed replies."""

from dataclasses import dataclass

import numpy as np

from rag.answer.verify.answerability_gate import score_answerability
from rag.answer.verify.evidence import Judges
from rag.core.config.profile import Profile
from rag.core.documents import Progress
from rag.core.errors import NotFoundError
from rag.core.records import FAQ
from rag.evaluate.trial import Trial
from rag.retrieve.controls import SLIDERS
from rag.retrieve.explain.trace_builder import rank
from rag.retrieve.federated_search import reachable_filters
from rag.support.faq_match import best_match
from rag.text.words import words

_LEAST_FIXED = 0.5


@dataclass(frozen=True)
class GatePoint:
    """At one gate, how many unanswerable questions get through and answerable ones do not."""

    gate: float
    wrong_answers: int
    wrong_refusals: int


@dataclass(frozen=True)
class Sweep:
    """A point for each step of the gate, and how many questions there are of each kind."""

    points: tuple[GatePoint, ...]
    unanswerable: int
    answerable: int
    warnings: tuple[str, ...]

    @property
    def balanced(self) -> GatePoint:
        """The point where the two error rates add up to least; the middle one, if several do."""
        costs = [
            p.wrong_answers * self.answerable + p.wrong_refusals * self.unanswerable
            for p in self.points
        ]
        best = [point for point, cost in zip(self.points, costs, strict=True) if cost == min(costs)]
        return best[len(best) // 2]


@dataclass(frozen=True)
class FixedPoint:
    """At one threshold, how many questions get the fixed reply of their entry, and of another."""

    threshold: float
    right: int
    wrong: int

    @property
    def precision(self) -> float:
        """The share of its fixed replies that are right."""
        return self.right / (self.right + self.wrong) if self.right + self.wrong else 1.0


@dataclass(frozen=True)
class FixedSweep:
    """A point for each step of the threshold, lowest first, over some questions."""

    points: tuple[FixedPoint, ...]
    questions: int

    def lowest(self, precision: float = 0.99) -> FixedPoint:
        """Return the lowest point from which on every one has a precision."""
        failing = [at for at, point in enumerate(self.points[:-1]) if point.precision < precision]
        return self.points[max(failing, default=-1) + 1]


def sweep_fixed(trial: Trial, profile: Profile) -> FixedSweep:
    """Match each question once, as `ask` would. Any fixed reply to an unanswerable one is wrong."""
    questions = [q for q in trial.questions.questions if q.evidence or not q.answerable]
    if FAQ not in trial.corpus.kinds and not profile.shared_file:
        raise NotFoundError("There are no FAQ entries. Add some to a collection of the kind faq.")
    filters, matches = reachable_filters(trial.filters, profile), []
    for done, each in enumerate(questions):
        trial.on_progress(
            Progress(f"Question {done + 1} of {len(questions)}", done / len(questions))
        )
        if words(each.text) and (found := best_match(trial.retriever, each.text, filters, profile)):
            is_right = found[0].passage.document in {label.document for label in each.evidence}
            matches.append((found[0].similarity, is_right))
    points = []
    for threshold in (value for value in SLIDERS["fixed_reply"].values if value >= _LEAST_FIXED):
        given = [is_right for similarity, is_right in matches if similarity >= threshold - 1e-6]
        points.append(FixedPoint(threshold, sum(given), len(given) - sum(given)))
    return FixedSweep(tuple(points), len(questions))


def sweep_gate(trial: Trial, profile: Profile, judges: Judges) -> Sweep:
    """Score each question once, as `ask` would, and count the errors at every gate."""
    questions = [q for q in trial.questions.questions if q.evidence or not q.answerable]
    answerable = np.array([each.answerable for each in questions], dtype=np.bool_)
    if answerable.all() or not answerable.any():
        raise NotFoundError(
            "A sweep needs both labelled questions and unanswerable ones. Add some that the "
            "documents do not answer, and mark them so."
        )
    trial.judges()  # refuses questions that are about another corpus
    found = []
    for view in trial.views(questions):
        trace = rank(view, profile.for_answers()) if view else None
        trial.warnings.extend(trace.warnings if trace else ())
        # A search that finds nothing is refused at any gate.
        found.append(score_answerability(trace, judges).score if trace and trace.results else -1)
    scores = np.array(found)
    points = tuple(
        GatePoint(
            gate, int((scores[~answerable] >= gate).sum()), int((scores[answerable] < gate).sum())
        )
        for gate in SLIDERS["gate"].values
    )
    counts = int((~answerable).sum()), int(answerable.sum())
    return Sweep(points, *counts, tuple(dict.fromkeys(trial.warnings)))
