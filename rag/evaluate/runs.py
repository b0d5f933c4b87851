"""An evaluation's outcome, and the stored ones."""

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
        """Compare this run, as B, with a baseline, as A."""
        return compare(baseline.results, self.results, metric)


_EVALUATION = TypeAdapter(Evaluation)


@dataclass(frozen=True)
class Runs:
    """Every evaluation that ran to its end."""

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
        """List the runs of a question set, or all, newest first."""
        with self._database.read() as cursor:
            return evaluation_runs.listing(cursor, question_set)

    def get(self, run_id: int) -> Evaluation:
        """Return a stored run."""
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
        """Forget a run."""
        self.get(run_id)
        with self._database.record() as cursor:
            evaluation_runs.remove(cursor, run_id)
