"""Scoring a model's answers to a set of questions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from rag.answer.result import Answer, Mode
from rag.answer.verify.citations import without_citations
from rag.conversation.chat import Chat
from rag.conversation.saved_settings import apply_overrides
from rag.core.config.profile import Profile
from rag.core.documents import Progress
from rag.core.errors import NotFoundError
from rag.evaluate.metrics import MEASURES
from rag.evaluate.questions.records import Question, evenly_spaced
from rag.evaluate.relevance import Anchors
from rag.evaluate.trial import Trial
from rag.models.cross_encoder import CrossEncoder
from rag.models.llm import Llm
from rag.text.humanize import pluralize
from rag.text.words import is_unspaced, key_of, words
from store.database import Database, new_ids
from store.key_value import ANSWER_RUNS

_ARTICLES = ("the ", "a ", "an ")


@dataclass(frozen=True)
class Scored:
    """A question, its answer, and the measures that apply to it."""

    question: Question
    answer: Answer
    metrics: dict[str, float]


@dataclass(frozen=True)
class AnswerEvaluation:
    """Each metric's mean over the questions that it applies to.

    `model` is empty in Quote mode. `first_token_ms` has percentiles. A stored run has no `results`.
    """

    id: int
    question_set: str
    model: str
    profile_name: str
    mode: Mode
    created_at: datetime
    questions: int
    metrics: dict[str, float]
    first_token_ms: dict[str, float]
    min_faithfulness: float
    warnings: tuple[str, ...]
    results: tuple[Scored, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether faithfulness was measured and is at least `min_faithfulness`."""
        return self.metrics.get("faithfulness", -1) >= self.min_faithfulness - 1e-9


_RUN = TypeAdapter(AnswerEvaluation)


@dataclass(frozen=True)
class AnswerRuns:
    """The stored answer evaluations."""

    _database: Database

    def add(self, run: AnswerEvaluation) -> AnswerEvaluation:
        """Store a run's figures, and return it with its id."""
        with self._database.record() as cursor:
            run = replace(run, id=new_ids(cursor, 1)[0])
            ANSWER_RUNS.put(cursor, str(run.id), _RUN.dump_json(replace(run, results=())).decode())
        return run

    def listing(self, question_set: str | None = None) -> list[AnswerEvaluation]:
        """List the stored runs.

        Args:
            question_set: Only the runs of this set. By default, all.

        Returns:
            The runs, newest first, without their `results`.
        """
        with self._database.read() as cursor:
            names = sorted(ANSWER_RUNS.names(cursor), key=int, reverse=True)
            runs = [_RUN.validate_json(ANSWER_RUNS.get(cursor, name) or "") for name in names]
        return [run for run in runs if question_set in (None, run.question_set)]

    def delete(self, run_id: int) -> None:
        """Delete a stored run.

        Args:
            run_id: The run's id.

        Raises:
            NotFoundError: There is no such run.
        """
        if all(run.id != run_id for run in self.listing()):
            raise NotFoundError(f"There is no run {run_id}.")
        with self._database.record() as cursor:
            ANSWER_RUNS.remove(cursor, str(run_id))


def contains_answer(text: str, answers: Sequence[str]) -> bool:
    """Tell whether a text contains any expected answer, ignoring case and a leading article."""
    text_key, keys = key_of(without_citations(text)), [key_of(each) for each in answers]
    keys = [key.partition(" ")[2] if key.startswith(_ARTICLES) else key for key in keys]
    return any(
        key.replace(" ", "") in text_key.replace(" ", "")
        if any(map(is_unspaced, key))
        else f" {key} " in f" {text_key} "
        for key in keys
        if key
    )


def evaluate_answers(
    trial: Trial,
    chat: Chat,
    named_profile: tuple[str, Profile],
    mode: Mode,
    changes: Mapping[str, Any],
    most: int | None,
) -> AnswerEvaluation:
    """Ask each question, or `most` of them evenly spaced, under a named profile."""
    profile_name, profile = named_profile
    settings = apply_overrides(chat.settings, changes).replace(answer={"recall": False})
    model = "" if mode == "quote" else settings.llm.model
    if model:
        Llm(settings.llm).check()
    chat = replace(chat, settings=settings)
    ask = partial(chat.ask, mode=mode, profile=profile, filters=trial.filters, is_trial=True)
    results = list(_ask_and_score(trial, most, ask, chat.models.cross_encoder))
    if not results:
        raise NotFoundError(f"{trial.questions.name} has no question to ask.")
    counted = [each for each in results if not (model and each.answer.layer == "quoted")]
    values = {name: [r.metrics[name] for r in counted if name in r.metrics] for name in MEASURES}
    times = [r.answer.first_token_ms for r in counted if r.answer.first_token_ms is not None]
    left_out = {
        "Left out, since the model failed on them": len(results) - len(counted),
        "Left out of faithfulness, since their meaning could not be checked": sum(
            bool(each.answer.claims) and each.answer.faithfulness is None for each in counted
        ),
    }
    return AnswerEvaluation(
        id=0,
        question_set=trial.questions.name,
        model=model,
        profile_name=profile_name,
        mode=mode,
        created_at=datetime.now(),
        questions=len(counted),
        metrics={name: float(np.mean(each)) for name, each in values.items() if each},
        first_token_ms={f"p{n}": float(np.percentile(times, n)) for n in (50, 95) if times},
        min_faithfulness=settings.answer.min_faithfulness,
        warnings=tuple(f"{why}: {pluralize(n, 'question')}." for why, n in left_out.items() if n),
        results=tuple(results),
    )


def _ask_and_score(
    trial: Trial, most: int | None, ask: Callable[[str], Answer], cross_encoder: CrossEncoder
) -> Iterator[Scored]:
    questions = evenly_spaced(
        [each for each in trial.questions.questions if words(each.text)], most
    )
    if any(each.evidence for each in questions):
        trial.judges()  # refuses questions that are about another corpus
    anchors = Anchors(trial.corpus, trial.database)
    for done, question in enumerate(questions):
        trial.on_progress(
            Progress(f"Question {done + 1} of {len(questions)}", done / len(questions))
        )
        answer = ask(question.text)
        yield Scored(question, answer, dict(_measures(question, answer, anchors, cross_encoder)))


def _measures(
    question: Question, answer: Answer, anchors: Anchors, cross_encoder: CrossEncoder
) -> Iterator[tuple[str, float]]:
    if answer.faithfulness is not None:
        yield "faithfulness", answer.faithfulness
        supported = [claim.verdict == "supported" for claim in answer.claims] or [True]
        yield "citation_accuracy", sum(supported) / len(supported)
    if not question.answerable:
        yield "right_refusals", float(answer.layer == "refused")
        return
    answer_text = without_citations(answer.trusted) if answer.sources else ""
    yield (
        "relevance",
        float(cross_encoder.score(question.text, [answer_text])[0]) if answer_text else 0.0,
    )
    if question.answers:
        yield "match", float(contains_answer(answer_text, question.answers))
    if question.evidence:
        cited = {source.passage.id for source in answer.sources if source.cited}
        targets = [anchors.target(label) for label in question.evidence]
        found = [isinstance(each, frozenset) and bool(each & cited) for each in targets]
        yield "completeness", sum(found) / len(found)
