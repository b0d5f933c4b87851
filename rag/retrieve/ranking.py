"""A ranking in the making: what the stages read and change. Passages are rows of the corpus."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import tee
from typing import Any

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Passage, Rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.retrievers.lane import Lane
from rag.retrieve.stage_log import StageLog
from rag.retrieve.stages.base import Stage
from rag.retrieve.top_k import best_first
from rag.retrieve.trace import Adjustment, Rung, first_results


@dataclass
class Ranking:
    """The state of one search.

    Attributes:
        context: The question, as the stages so far have corrected or expanded it.
        profile: The settings, with the floor that the ladder came to.
        stages: Those that are switched on.
        scores: Each candidate's score. It may pass 1 here, so that rules keep their order.
        adjustments: What each stage after fusion added to each row's score.
        findings: Whatever a stage keeps, under its name, to explain itself later.
        duplicates: Each row that was left out as a copy, with the row that stands for it.
        feedback_terms: The index terms that similar documents use for the subject, by weight.
    """

    context: QueryContext
    profile: Profile
    log: StageLog
    stages: Sequence[Stage] = ()
    ladder: tuple[Rung, ...] = ()
    lanes: list[Lane] = field(default_factory=list)
    scores: dict[int, float] = field(default_factory=dict)
    adjustments: dict[str, dict[int, Adjustment]] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)
    duplicates: dict[int, int] = field(default_factory=dict)
    feedback_terms: dict[str, float] = field(default_factory=dict)

    def has_lane(self, name: str) -> bool:
        """Tell whether a lane ran."""
        return any(lane.name == name for lane in self.lanes)

    def candidates(self) -> dict[int, Passage]:
        """Return the passage in each row that has a score."""
        return dict(zip(self.scores, self.context.passages(list(self.scores)), strict=True))

    def admit(self, rows: Rows) -> None:
        """Make candidates of passages that no lane put forward, at the score that they have."""
        for row, score in zip(rows.tolist(), self.score_so_far(rows).tolist(), strict=True):
            self.scores.setdefault(row, score)

    def add(self, stage: Stage, row: int, amount: float, reason: str = "") -> None:
        """Change a candidate's score, once for each stage, and keep the reason for the trace."""
        self.scores[row] += amount
        self.adjustments.setdefault(stage.name, {})[row] = Adjustment(stage.name, amount, reason)

    def added_by(self, stage: str, rows: Sequence[int]) -> list[float]:
        """Return what a stage added to the score of each of some rows."""
        added = self.adjustments.get(stage, {})
        return [added[row].amount if row in added else 0.0 for row in rows]

    def lane_shares(self, rows: Rows) -> Floats:
        """Return each lane's share of each passage's score: a row a lane, a column a passage."""
        profile = self.profile
        weights = np.array([profile.weights[lane.name] for lane in self.lanes], dtype=np.float32)
        if profile.fusion == "sum":
            scores: list[Any] = [lane.normalized(rows) for lane in self.lanes]
        else:
            scores = [lane.reciprocal_ranks(rows, profile.rrf_k) for lane in self.lanes]
        return np.asarray(scores * (weights / weights.sum())[:, None], dtype=np.float32)

    def score_so_far(self, rows: Rows) -> Floats:
        """Score any passages, candidates or not, by the stages that have run."""
        scores: Floats = self.lane_shares(rows).sum(axis=0)
        for stage in self.adjustments:
            scores += self.added_by(stage, rows.tolist())
        return scores

    def ordered(self) -> Iterator[int]:
        """Yield the rows in their final order, less duplicates, working only as far as is read."""
        return copy(self._order)

    @cached_property
    def _order(self) -> Iterator[int]:
        """Copies of this iterator share its work."""
        rows = iter(best_first(self.scores))
        for stage in self.stages:
            rows = stage.reorder(self, rows)
        return tee(rows, 1)[0]

    def passages(self) -> Iterator[Passage]:
        """Yield the passages in their final order, less duplicates."""
        return (self.context.passages([row])[0] for row in self.ordered())

    def results(self) -> list[Passage]:
        """Return what a search returns."""
        return list(first_results(self.passages(), self.profile))
