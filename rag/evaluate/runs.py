"""The result of a retrieval evaluation, and the stored runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import TypeAdapter

from rag.core.config.profile import Profile
from rag.core.errors import NotFoundError
from rag.core.filters import Filters
from rag.evaluate.comparison import Comparison, compare
from rag.evaluate.relevance import QuestionResult
from store import evaluation_runs
from store.database import Database, new_ids


@dataclass(frozen=True)
class Evaluation:
    """Mean metrics over the labelled questions, for the profile and for each lane alone.

    `latency_ms` has percentiles of uncached times: of the whole search under "search", and of
    each lane under its name.
    """

    id: int
    question_set: str
    profile_name: str
    profile: Profile
    filters: Filters
    corpus_version: int
    created_at: datetime
    metrics: dict[str, float]
    lanes: dict[str, dict[str, float]]
    latency_ms: dict[str, dict[str, float]]
    results: tuple[QuestionResult, ...]
    warnings: tuple[str, ...]

    def against(self, baseline: "Evaluation", metric: str = "ndcg@10") -> Comparison:
        """Compare this run with a baseline, question by question.

        Args:
            baseline: The other run. It is A in the comparison, and this run is B.
            metric: What to compare, such as "ndcg@10", "recall@5" or "mrr".

        Returns:
            Both means, a 95% interval for their difference, and the questions that changed.

        Raises:
            NotFoundError: The runs share no question with the same labels.
            SettingsError: The metric is unknown.
        """
        return compare(baseline.results, self.results, metric)


_EVALUATION = TypeAdapter(Evaluation)


@dataclass(frozen=True)
class Runs:
    """The stored retrieval evaluations."""

    _database: Database

    def add(self, run: Evaluation) -> Evaluation:
        """Store a run, and return it with its id."""
        with self._database.record() as cursor:
            run = replace(run, id=new_ids(cursor, 1)[0])
            summary = evaluation_runs.RunSummary(
                run.id, run.question_set, run.profile_name, run.created_at
            )
            evaluation_runs.add(cursor, summary, _EVALUATION.dump_json(run).decode())
        return run

    def listing(self, question_set: str | None = None) -> list[evaluation_runs.RunSummary]:
        """List the stored runs.

        Args:
            question_set: Only the runs of this set. By default, all.

        Returns:
            Each run's id, set, profile name and time, newest first.
        """
        with self._database.read() as cursor:
            return evaluation_runs.listing(cursor, question_set)

    def get(self, run_id: int) -> Evaluation:
        """Load a stored run.

        Args:
            run_id: The run's id.

        Returns:
            The run, with the result of each question.

        Raises:
            NotFoundError: There is no such run.
        """
        with self._database.read() as cursor:
            detail = evaluation_runs.detail(cursor, run_id)
        if detail is None:
            raise NotFoundError(f"There is no run {run_id}.")
        return _EVALUATION.validate_json(detail)

    def rewrite(self, change: Callable[[Evaluation], Evaluation]) -> None:
        """Apply a change to every stored run."""
        for summary in self.listing():
            before = self.get(summary.id)
            if (after := change(before)) != before:
                with self._database.record() as cursor:
                    evaluation_runs.replace_detail(
                        cursor, after.id, _EVALUATION.dump_json(after).decode()
                    )

    def delete(self, run_id: int) -> None:
        """Delete a stored run.

        Args:
            run_id: The run's id.

        Raises:
            NotFoundError: There is no such run.
        """
        self.get(run_id)
        with self._database.record() as cursor:
            evaluation_runs.remove(cursor, run_id)
