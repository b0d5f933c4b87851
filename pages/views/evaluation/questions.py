"""Questions: look through a set, and add to it by hand, from a file or from the LLM."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from pages.components.progress import cancellable
from pages.components.tables import show_table
from pages.components.text import callback, distinct, note, problem, small
from rag.core.config.profile import Profile
from rag.core.errors import ThroughlineError
from rag.evaluate.questions.records import Label, Question, QuestionSet
from rag.serve.operations import Service
from rag.text.humanize import list_some, pluralize

DEMO = "The demo's questions"
_DRAFTED = "Drafted by the model"
_ORIGINS = {"file": "From a file", "person": "By a person", "model": "Model-labelled"}
_FORMAT = (
    "A CSV has the columns `question` and `document`, and perhaps `quote`, `grade` and "
    "`answerable`. Repeat a question for each piece of its evidence. A document is a record's id, "
    "or a file's path as the Ingest page lists it."
)

state = st.session_state


def show(service: Service, questions: QuestionSet, _: Profile) -> None:
    """List a set's questions, and the ways to get more."""
    name, is_saved = questions.name, questions.name in service.question_set_names()
    if message := state.pop("questions_added", None):
        note(message, "success")
        if unmatched := service.unmatched_labels(questions.questions):
            named = list_some(unmatched)
            note(f"These labels match nothing, and will count as misses: {named}.", "warning")
    event = show_table(
        pd.DataFrame(map(_row, questions.questions), columns=["Question", "Evidence", "Labelled"]),
        "questions",
        on_select="rerun",
        row_height=72,  # from 65 on, long cells wrap
        column_config={
            "Question": st.column_config.TextColumn(width=300),
            "Evidence": st.column_config.TextColumn(width=460),
        },
        key=f"questions{hash(questions)}",
    )
    ticked = [questions.questions[row].id for row in event["selection"]["rows"]]
    with st.container(horizontal=True):
        st.download_button(
            "Export as JSONL", service.export_questions(questions), "questions.jsonl"
        )
        if is_saved:
            st.button(
                "Remove the ticked",
                on_click=callback(service.remove_questions, name, ticked),
                disabled=not ticked,
            )
            with st.popover("Delete the set"):
                st.button(
                    "Yes, delete its questions",
                    on_click=callback(service.delete_question_set, name),
                    type="primary",
                )
    st.subheader("Add questions", anchor=False)
    offer_sources(service, name if is_saved else "My questions")


def offer_sources(service: Service, name: str = "My questions") -> None:
    """Offer each way to add questions. `name` is the set that a typed question joins."""
    sources: dict[str, Callable[[Service], None]] = {
        "From a file": _upload,
        "From a folder": _folder,
        "By hand": partial(_typed, name=name),
        "By the model": _draft,
    }
    for tab, source in zip(st.tabs(list(sources)), sources.values(), strict=True):
        with tab:
            try:
                source(service)
            except ThroughlineError as error:
                problem(str(error))


def _row(question: Question) -> tuple[str, str, str]:
    labels = (f"{x.document}: “{x.quote}”" if x.quote else x.document for x in question.evidence)
    evidence = "; ".join(labels) or (
        "Waiting for labels" if question.answerable else "Unanswerable"
    )
    return question.text, evidence, _ORIGINS[question.origin]


def _show_set(name: str, questions: Sequence[Question], remark: str = "") -> None:
    state.question_set = name
    state.questions_added = f"Added {pluralize(len(questions), 'question')} to {name}. {remark}"
    st.rerun()


def _upload(service: Service) -> None:
    file = st.file_uploader("A CSV or JSONL file", help=_FORMAT)
    name = st.text_input(
        "Name of the new set",
        PurePath(file.name).stem if file else "",
        key=f"name{file and file.file_id}",
    )
    if st.button("Import the file", disabled=not file) and file:
        saved = service.import_question_file(name, file.name, file.getvalue())
        _show_set(saved.name, saved.questions)


def _folder(service: Service) -> None:
    with st.form("beir", border=False):
        path = st.text_input("A BEIR folder, with queries.jsonl and qrels/test.tsv")
        name = st.text_input("Name of the new set", placeholder="The folder's name")
        if st.form_submit_button("Import the folder"):
            saved = service.import_question_folder(name, path.strip().strip("\"'"))
            _show_set(saved.name, saved.questions)


def _typed(service: Service, name: str) -> None:
    with st.form("typed", border=False):
        text = st.text_input("Question").strip()
        paths = {file.location: file.path for file in service.files().files}
        location = st.selectbox(
            "The file that answers it",
            paths,
            None,
            distinct(paths).__getitem__,
            placeholder="None does: it should be refused",
        )
        quote = st.text_input(
            "The words in it that do", placeholder="Leave empty for the whole file"
        )
        name = st.text_input(
            "Add to the set", name, help="Add a question again to give it more evidence."
        )
        if not st.form_submit_button("Add the question"):
            return
        if not text or (quote.strip() and not location):
            problem("Choose the file that the words are in." if text else "Type the question.")
            return
        is_unique = list(paths.values()).count(paths.get(location or "", "")) == 1
        labels = (
            (Label(paths[location] if is_unique else location, quote.strip()),) if location else ()
        )
        question = Question(text, text, labels, answerable=bool(labels), origin="person")
        service.add_question(name, question)
        _show_set(name.strip(), [question])


def _draft(_: Service) -> None:
    small(
        "The model writes a question on a sentence, and that sentence is its label. "
        "Read them before you rely on them."
    )
    count = st.number_input("Passages to ask about", 1, 500, 10)
    if st.button("Draft questions"):
        questions, unusable = cancellable(lambda service: service.draft_questions(_DRAFTED, count))
        remark = f"{unusable} of the model's replies held no new question." if unusable else ""
        if not questions:
            problem(remark)
            return
        _show_set(_DRAFTED, questions, remark)
