"""The gate's trade: questions answered that should not be, against those wrongly refused."""

from dataclasses import dataclass

import numpy as np

from rag.answer.gate import read_at_gate
from rag.core.errors import NotFoundError
from rag.core.knobs import KNOBS
from rag.core.profile import Profile
from rag.evaluate.trial import Trial
from rag.models.cross_encoder import CrossEncoder
from rag.retrieve.tracing import rank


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


def sweep_gate(trial: Trial, profile: Profile, cross_encoder: CrossEncoder) -> Sweep:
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
        trace = rank(view, profile) if view else None
        trial.warnings.extend(trace.warnings if trace else ())
        # A search that finds nothing is refused at any gate.
        found.append(read_at_gate(trace, cross_encoder).score if trace and trace.results else -1)
    scores = np.array(found)
    points = tuple(
        GatePoint(
            gate, int((scores[~answerable] >= gate).sum()), int((scores[answerable] < gate).sum())
        )
        for gate in KNOBS["gate"].values
    )
    counts = int((~answerable).sum()), int(answerable.sum())
    return Sweep(points, *counts, tuple(dict.fromkeys(trial.warnings)))
