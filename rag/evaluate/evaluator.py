"""The Workbench's evaluations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rag.answer.result import Mode
from rag.conversation.chat import Chat
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.core.documents import (
    OnProgress,
    ignore_progress,
)
from rag.core.filters import Filters
from rag.evaluate.answers import AnswerEvaluation, AnswerRuns, evaluate_answers
from rag.evaluate.questions.question_generation import Drafts, draft_questions
from rag.evaluate.questions.records import QuestionSet
from rag.evaluate.questions.saved_sets import QuestionSets
from rag.evaluate.retrieval import evaluate
from rag.evaluate.runs import Evaluation, Runs
from rag.evaluate.threshold_sweep import FixedSweep, Sweep, sweep_fixed, sweep_gate
from rag.evaluate.trial import Trial
from rag.evaluate.tuner import Tuning, tune
from rag.models.llm import Llm
from rag.retrieve.profiles import Profiles
from rag.retrieve.retriever import Retriever
from store.database import Database


class Evaluator:
    """The part of the Workbench that measures and tunes."""

    settings: Settings
    profiles: Profiles
    question_sets: QuestionSets
    runs: Runs
    answer_runs: AnswerRuns
    _database: Database
    _retriever: Retriever
    _chat: Chat

    def evaluate(
        self,
        questions: QuestionSet | str | Path,
        *,
        profile: Profile | str | None = None,
        on_progress: OnProgress = ignore_progress,
        **filters: Any,
    ) -> Evaluation:
        """Score a profile on questions, as `question_sets.get` takes them, and store the run."""
        name, chosen = self._named(profile)
        return self.runs.add(evaluate(self._trial(questions, on_progress, filters), chosen, name))

    def evaluate_answers(
        self,
        questions: QuestionSet | str | Path,
        *,
        mode: Mode = "answer",
        profile: Profile | str | None = None,
        settings: Mapping[str, Any] | None = None,
        most: int | None = None,
        on_progress: OnProgress = ignore_progress,
        **filters: Any,
    ) -> AnswerEvaluation:
        """Ask the questions, or `most` of them, score the answers, and store the figures."""
        trial, named = self._trial(questions, on_progress, filters), self._named(profile)
        run = evaluate_answers(trial, self._chat, named, mode, settings or {}, most)
        return self.answer_runs.add(run)

    def sweep_gate(
        self,
        questions: QuestionSet | str | Path,
        *,
        profile: Profile | str | None = None,
        on_progress: OnProgress = ignore_progress,
        **filters: Any,
    ) -> Sweep:
        """Count the wrong answers and the wrong refusals at every value of the gate."""
        trial = self._trial(questions, on_progress, filters)
        return sweep_gate(trial, self.profiles.resolve(profile), self._chat.models.cross_encoder)

    def sweep_fixed(
        self,
        questions: QuestionSet | str | Path,
        *,
        profile: Profile | str | None = None,
        on_progress: OnProgress = ignore_progress,
        **filters: Any,
    ) -> FixedSweep:
        """Count the right and the wrong fixed replies at every value of their threshold."""
        trial = self._trial(questions, on_progress, filters)
        return sweep_fixed(trial, self.profiles.resolve(profile))

    def tune(
        self,
        questions: QuestionSet | str | Path,
        *,
        profile: Profile | str | None = None,
        metric: str = "ndcg@10",
        trials: int = 200,
        seed: int = 0,
        on_progress: OnProgress = ignore_progress,
        **filters: Any,
    ) -> Tuning:
        """Look for better settings on part of the questions, and check them on the rest."""
        trial = self._trial(questions, on_progress, filters)
        return tune(trial, self.profiles.resolve(profile), metric, trials, seed)

    def draft_questions(
        self, count: int, *, seed: int | None = None, on_progress: OnProgress = ignore_progress
    ) -> Drafts:
        """Have the LLM write a model-labelled question on each of some passages."""
        return draft_questions(
            self._retriever.corpus(), Llm(self.settings.llm), count, seed, on_progress
        )

    def _named(self, profile: Profile | str | None) -> tuple[str, Profile]:
        chosen = self.profiles.resolve(profile)
        return profile if isinstance(profile, str) else self.profiles.name_of(chosen), chosen

    def _trial(
        self, source: QuestionSet | str | Path, on_progress: OnProgress, filters: dict[str, Any]
    ) -> Trial:
        questions, scope = self.question_sets.get(source), Filters.checked(filters)
        corpus = self._retriever.corpus()
        return Trial(questions, scope, self._database, self._retriever, corpus, on_progress)
