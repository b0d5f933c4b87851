"""Answers: have a model answer the questions, and compare models and profiles."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.components.answers import show_answer
from pages.components.progress import cancellable
from pages.components.tables import show_table
from pages.components.text import callback, distinct, note, shown_errors, small
from pages.views.chat.model_panel import installed_models
from rag import AnswerEvaluation
from rag.core.config.profile import Profile
from rag.evaluate.metrics import MEASURES
from rag.evaluate.questions.records import QuestionSet
from rag.serve.operations import Service
from rag.text.humanize import excerpt, list_some, pluralize

_QUOTED = "Quotes, with no model"
_MEANINGS = {
    "match": "The share of answers that hold the expected words, where the set gives them.",
    "faithfulness": "The share of an answer's sentences that its sources support.",
    "citation_accuracy": "The share of sentences that were supported as the model cited them.",
    "relevance": "The cross-encoder's score of the supported sentences against the question.",
    "completeness": "The share of the labelled evidence that an answer cites.",
    "right_refusals": "The share of the unanswerable questions that were refused.",
}

state = st.session_state


def show(service: Service, questions: QuestionSet, profile: Profile) -> None:
    """Offer a run for each of some models, and list the stored ones."""
    settings = service.settings
    names = [*installed_models(service, settings.llm.model), _QUOTED]
    left, middle, right = st.columns([3, 1, 1], vertical_alignment="bottom")
    models = left.multiselect("Models, under the sliders", names, names[0])
    count = max(1, len(questions.questions))
    most = middle.number_input("Questions", 1, count, min(count, 20), help="Evenly spaced.")
    gate = right.number_input("Faithfulness gate", 0.0, 1.0, settings.answer.min_faithfulness, 0.05)
    if st.button("Answer and score", type="primary", disabled=not models):
        for model in models:
            work = partial(
                Service.evaluate_answers,
                questions=questions,
                profile=profile,
                model="" if model == _QUOTED else model,
                min_faithfulness=gate,
                most=most,
            )
            with shown_errors():
                state.answer_run = cancellable(work)
    if not (runs := service.answer_runs(questions.name)):
        small("No run yet. A model takes some seconds for each question.")
        return
    _show_latest(runs[0])
    show_table(
        pd.DataFrame(map(_row, runs)), "answer-runs", placeholder="–", column_config=_columns()
    )
    if "answer_run" in state and state.answer_run.id == runs[0].id:
        _show_results(state.answer_run)
    st.button(
        "Delete the latest run",
        on_click=callback(service.delete_answer_run, runs[0].id),
        type="tertiary",
    )


def _show_latest(run: AnswerEvaluation) -> None:
    questions = pluralize(run.questions, "question")
    name = f"{run.model or _QUOTED}, under {run.profile_name}, on {questions}"
    if "faithfulness" in run.metrics:
        verdict = f"{'passes' if run.passed else 'fails'} the gate of {run.min_faithfulness:.2f}"
        text = f"{name}: faithfulness {run.metrics['faithfulness']:.2f} {verdict}."
        note(text, "success" if run.passed else "warning")
    else:
        note(f"{name}: no answer could be checked for faithfulness.", "warning")
    for warning in run.warnings:
        small(warning)


def _row(run: AnswerEvaluation) -> dict[str, object]:
    return {
        "Model": run.model or "Quotes",
        "Profile": run.profile_name,
        "Gate": "passed" if run.passed else "failed",
        "Asked": run.questions,
        **{label: run.metrics.get(name) for name, label in MEASURES.items()},
        "First token": run.first_token_ms["p50"] / 1000 if run.first_token_ms else None,
    }


def _columns() -> dict[str, Any]:
    number = st.column_config.NumberColumn
    columns = {label: number(format="%.2f", help=_MEANINGS[n]) for n, label in MEASURES.items()}
    return columns | {"First token": number(format="%.1f s", help="The median, from the question.")}


def _show_results(run: AnswerEvaluation) -> None:
    """The answers themselves are not stored, so only those of this visit can be read."""
    results = dict(
        enumerate(
            sorted(
                run.results, key=lambda each: sum(each.metrics.values()) / len(each.metrics or [0])
            )
        )
    )
    labels = distinct({at: excerpt(each.question.text, 100) for at, each in results.items()})
    chosen = st.selectbox("Read the answers, worst first", results, format_func=labels.__getitem__)
    result = results[chosen]
    with st.container(border=True):
        show_answer(result.answer, "scored")
        answers = result.question.answers
        expected = [f"Expected: {list_some(answers)}"] if answers else []
        small(
            " · ".join([*expected, *(f"{MEASURES[n]} {x:.2f}" for n, x in result.metrics.items())])
        )
