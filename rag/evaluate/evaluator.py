"""The Workbench's evaluations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from rag.answer.result import Mode
from rag.conversation.chat import Chat
from rag.conversation.saved_settings import apply_overrides
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.core.documents import OnProgress, ignore_progress
from rag.core.filters import FilterOptions, Filters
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
        **filters: Unpack[FilterOptions],
    ) -> Evaluation:
        """Measure retrieval quality on labelled questions, and store the run.

        Args:
            questions: A question set, a saved set's name, a BEIR folder, or a JSONL or CSV file.
            profile: A profile or its name. By default, the default profile.
            on_progress: Called before each question. Raise from it to cancel.
            **filters: Which passages to search, as for `search`.

        Returns:
            Mean metrics for the profile and for each lane alone, latencies, and each result.

        Raises:
            NotFoundError: The set is unknown, or none of its evidence is in the knowledge base.
            UnreadableFileError: The question file is malformed.
            SettingsError: A filter is invalid.
        """
        name, chosen = self._named_profile(profile)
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
        **filters: Unpack[FilterOptions],
    ) -> AnswerEvaluation:
        """Answer questions, score the answers, and store the scores.

        Args:
            questions: As for `evaluate`.
            mode: How to answer, as for `ask`. "quote" needs no LLM.
            profile: A profile or its name. By default, the default profile.
            settings: Changes for this run only, such as `{"llm": {"model": "qwen3:4b"}}`.
            most: Ask only this many questions, evenly spaced. By default, all.
            on_progress: Called before each question. Raise from it to cancel.
            **filters: Which passages to search, as for `search`.

        Returns:
            Mean metrics, times to the first token, and each answer.

        Raises:
            NotFoundError: The set is unknown or empty, or none of its evidence is stored.
            UnreadableFileError: The question file is malformed.
            ModelUnavailableError: The model server cannot be reached, or lacks the model.
            SettingsError: A setting or a filter is invalid.
        """
        trial, named = self._trial(questions, on_progress, filters), self._named_profile(profile)
        run = evaluate_answers(trial, self._chat, named, mode, settings or {}, most)
        return self.answer_runs.add(run)

    def sweep_gate(
        self,
        questions: QuestionSet | str | Path,
        *,
        profile: Profile | str | None = None,
        on_progress: OnProgress = ignore_progress,
        **filters: Unpack[FilterOptions],
    ) -> Sweep:
        """Count wrong answers and wrong refusals at every value of the answerability gate.

        Args:
            questions: As for `evaluate`. It needs both labelled and unanswerable questions.
            profile: A profile or its name. By default, the default profile.
            on_progress: Called before each question. Raise from it to cancel.
            **filters: Which passages to search, as for `search`.

        Returns:
            The errors at each value. `balanced` is the value with the lowest total error rate.

        Raises:
            NotFoundError: The set is unknown, or lacks one of the two kinds of question.
            UnreadableFileError: The question file is malformed.
        """
        trial = self._trial(questions, on_progress, filters)
        return sweep_gate(trial, self.profiles.resolve(profile), self._chat.models.judges)

    def sweep_fixed(
        self,
        questions: QuestionSet | str | Path,
        *,
        profile: Profile | str | None = None,
        on_progress: OnProgress = ignore_progress,
        **filters: Unpack[FilterOptions],
    ) -> FixedSweep:
        """Count right and wrong fixed FAQ replies at every value of their similarity threshold.

        Args:
            questions: As for `evaluate`, labelled with the FAQ entries that answer them.
            profile: A profile or its name. By default, the default profile.
            on_progress: Called before each question. Raise from it to cancel.
            **filters: Which entries to match, as for `search`.

        Returns:
            The counts at each threshold, lowest threshold first.

        Raises:
            NotFoundError: The set is unknown, or there are no FAQ entries.
            UnreadableFileError: The question file is malformed.
        """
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
        **filters: Unpack[FilterOptions],
    ) -> Tuning:
        """Search for a better profile on 60% of the questions, and test it on the rest.

        Args:
            questions: As for `evaluate`. It needs 10 labelled questions; at most 500 are used.
            profile: The profile to start from, or its name. By default, the default profile.
            metric: What to maximise, such as "ndcg@10", "recall@5" or "mrr".
            trials: How many profiles to try.
            seed: Seeds the split of the questions and the random search.
            on_progress: Called before each question and trial. Raise from it to cancel.
            **filters: Which passages to search, as for `search`.

        Returns:
            The best profile, compared with the starting one. It is not saved.

        Raises:
            NotFoundError: The set is unknown, or has too few labelled questions.
            UnreadableFileError: The question file is malformed.
            SettingsError: The metric is unknown, or `trials` is below 1.
        """
        trial = self._trial(questions, on_progress, filters)
        return tune(trial, self.profiles.resolve(profile), metric, trials, seed)

    def draft_questions(
        self,
        count: int,
        *,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> Drafts:
        """Have the LLM write test questions, one for each of some random passages.

        Args:
            count: How many passages to draw.
            seed: Seeds the choice of passages. By default it differs each time.
            settings: Changes for this call, such as {"llm": {"model": "gemma3"}}.
            on_progress: Called before each question. Raise from it to cancel.

        Returns:
            The model-labelled questions, not yet saved, and how many replies were unusable.

        Raises:
            NotFoundError: The knowledge base is empty.
            ModelUnavailableError: The model server cannot be reached, or lacks the model.
        """
        llm = Llm(apply_overrides(self.settings, settings or {}).llm)
        return draft_questions(self._retriever.corpus(), llm, count, seed, on_progress)

    def _named_profile(self, profile: Profile | str | None) -> tuple[str, Profile]:
        chosen = self.profiles.resolve(profile)
        return profile if isinstance(profile, str) else self.profiles.name_of(chosen), chosen

    def _trial(
        self, source: QuestionSet | str | Path, on_progress: OnProgress, filters: FilterOptions
    ) -> Trial:
        questions, scope = self.question_sets.get(source), Filters.checked(filters)
        corpus = self._retriever.corpus()
        return Trial(questions, scope, self._database, self._retriever, corpus, on_progress)
