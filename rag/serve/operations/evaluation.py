"""The operations that measure search and answers, and those on the stored runs."""

from typing import TYPE_CHECKING, Unpack

from rag.core.config.profile import Profile
from rag.core.config.validation import deep_merge
from rag.core.filters import FilterOptions
from rag.evaluate.metrics import checked_metric
from rag.evaluate.questions.records import QuestionSet
from rag.serve import messages as m
from rag.serve.operations.base import Operations, operation

if TYPE_CHECKING:
    from rag.evaluate.answers import AnswerEvaluation
    from rag.evaluate.runs import Evaluation
    from rag.evaluate.threshold_sweep import FixedSweep, Sweep
    from rag.evaluate.tuner import Tuning
    from store.evaluation_runs import RunSummary


class EvaluationService(Operations):
    """The part of the Service behind the Evaluation page."""

    TAG = "search"

    @operation("user", "POST /evaluate")
    def evaluate(self, request: m.EvaluateRequest) -> m.EvaluateReply:
        """Score a profile on a set of questions, against gates or another profile.

        Args:
            request: The questions, the profile, and what to hold it against.

        Returns:
            The mean metrics, the minimums that were missed, and any comparison.

        Raises:
            NotFoundError: There is no such question set or profile.
            SettingsError: There is no such metric.
        """
        minimums = {checked_metric(name): least for name, least in request.minimums.items()}
        metric, profile = checked_metric(request.metric), self._profile(request)
        baseline = self._workbench.profile(request.against) if request.against else None
        questions = self._checked_source(request.questions)
        run = self.run_evaluation(questions, profile, **request.filters())
        comparison, verdict = None, ""
        if baseline:
            baseline_run = self.run_evaluation(questions, baseline, **request.filters())
            comparison = run.against(baseline_run, metric)
            verdict = comparison.verdict(str(request.against), request.profile or "default")
        return m.EvaluateReply(
            run=run.id,
            questions=len(run.results),
            metrics=run.metrics,
            lanes=run.lanes,
            latency_ms=run.latency_ms,
            failed=[
                f"{name} is {run.metrics[name]:.4f}, under the minimum of {least:g}."
                for name, least in minimums.items()
                if run.metrics[name] < least - 1e-9
            ],
            comparison=m.Compared.of(comparison) if comparison else None,
            verdict=verdict,
            warnings=run.warnings,
        )

    @operation("user")
    def run_evaluation(
        self, questions: QuestionSet | str, profile: Profile | str, **filters: Unpack[FilterOptions]
    ) -> "Evaluation":
        """Score a profile, saved or not, and store the run.

        Args:
            questions: A set, or its name or path.
            profile: A profile, or its name.
            **filters: Where to search.

        Returns:
            The run, with each question's result.
        """
        return self._workbench.evaluate(
            self._checked_source(questions),
            profile=profile,
            on_progress=self.on_progress,
            **filters,
        )

    @operation("user", "POST /tune")
    def tune(self, request: m.TuneRequest) -> m.TuneReply:
        """Look for better settings on part of the questions, and check them on the rest.

        Args:
            request: The questions, the profile to start from, and a name to save the result under.

        Returns:
            The tuned profile and what it gains.

        Raises:
            NotFoundError: There is no such question set or profile.
            SettingsError: There is no such metric, or the name is taken.
        """
        profiles = self._workbench.profiles
        name = None if request.save is None else profiles.free_name(request.save)
        tuning = self.run_tuning(
            request.questions,
            self._profile(request),
            metric=request.metric,
            trials=request.trials,
            seed=request.seed,
            **request.filters(),
        )
        return m.TuneReply(
            profile=tuning.profile,
            changes=tuning.profile.changes_from(tuning.start),
            tuned_on=m.Compared.of(tuning.tuned_on),
            held_out=m.Compared.of(tuning.held_out),
            verdict=tuning.verdict,
            trials=tuning.trials,
            seconds=tuning.seconds,
            saved=profiles.save(name, tuning.profile) if name else None,
            warnings=tuning.warnings,
        )

    @operation("user")
    def run_tuning(
        self,
        questions: QuestionSet | str,
        profile: Profile,
        *,
        metric: str,
        trials: int,
        seed: int = 0,
        **filters: Unpack[FilterOptions],
    ) -> "Tuning":
        """Tune a profile, saved or not. The result is not saved.

        Args:
            questions: A set, or its name or path.
            profile: Where to start.
            metric: What to maximise.
            trials: How many settings to try.
            seed: Decides the split of the questions, and the search.
            **filters: Where to search.

        Returns:
            The tuned profile, with each question's gain or loss.
        """
        return self._workbench.tune(
            self._checked_source(questions),
            profile=profile,
            metric=metric,
            trials=trials,
            seed=seed,
            on_progress=self.on_progress,
            **filters,
        )

    @operation("user")
    def evaluate_answers(
        self,
        questions: QuestionSet,
        profile: Profile,
        *,
        model: str,
        min_faithfulness: float,
        most: int,
    ) -> "AnswerEvaluation":
        """Answer questions under the saved settings, score the answers, and store the figures.

        Args:
            questions: What to ask.
            profile: How to search.
            model: The LLM that answers, or "" to quote.
            min_faithfulness: The faithfulness that the run must reach to pass.
            most: How many of the questions to ask.

        Returns:
            The run, with its answers.

        Raises:
            ModelUnavailableError: A model cannot be used.
        """
        chosen = {"llm": {"model": model}, "answer": {"min_faithfulness": min_faithfulness}}
        return self._workbench.evaluate_answers(
            questions,
            profile=profile,
            settings=deep_merge(self._workbench.preferences.changes(), chosen),
            most=most,
            on_progress=self.on_progress,
        )

    @operation("readonly")
    def sweep_gate(self, questions: QuestionSet, profile: Profile) -> "Sweep":
        """Count the wrong answers and the wrong refusals at every value of the gate.

        Args:
            questions: Answerable and unanswerable questions.
            profile: How to search.

        Returns:
            The counts at each value.
        """
        return self._workbench.sweep_gate(questions, profile=profile, on_progress=self.on_progress)

    @operation("readonly")
    def sweep_fixed(self, questions: QuestionSet, profile: Profile) -> "FixedSweep":
        """Count the right and the wrong fixed replies at every value of their threshold.

        Args:
            questions: Questions that are labelled with FAQ entries.
            profile: How to search.

        Returns:
            The counts at each value.
        """
        return self._workbench.sweep_fixed(questions, profile=profile, on_progress=self.on_progress)

    @operation("readonly")
    def runs(self, question_set: str | None = None) -> "list[RunSummary]":
        """List the stored evaluations of search.

        Args:
            question_set: Only the runs of this set.

        Returns:
            A summary of each, newest first.
        """
        return self._workbench.runs.listing(question_set)

    @operation("readonly")
    def run(self, run_id: int) -> "Evaluation":
        """Return a stored evaluation of search.

        Args:
            run_id: Its id.

        Returns:
            The run, with each question's result.

        Raises:
            NotFoundError: There is no such run.
        """
        return self._workbench.runs.get(run_id)

    @operation("user")
    def delete_run(self, run_id: int) -> None:
        """Delete a stored evaluation of search.

        Args:
            run_id: Its id.
        """
        self._workbench.runs.delete(run_id)

    @operation("readonly")
    def answer_runs(self, question_set: str) -> "list[AnswerEvaluation]":
        """List the stored evaluations of answers.

        Args:
            question_set: The name of the set that was asked.

        Returns:
            Each run's figures without its answers, newest first.
        """
        return self._workbench.answer_runs.listing(question_set)

    @operation("user")
    def delete_answer_run(self, run_id: int) -> None:
        """Delete a stored evaluation of answers.

        Args:
            run_id: Its id.
        """
        self._workbench.answer_runs.delete(run_id)

    def _checked_source(self, source: QuestionSet | str) -> QuestionSet | str:
        """Refuse a path to questions that the caller may not read."""
        if isinstance(source, QuestionSet) or source in self._workbench.question_sets.names():
            return source
        return self.caller.checked_path(source)
