"""Evaluation: measure profiles on labelled questions, score answers, set the gate, and tune."""

import streamlit as st

from pages.components.progress import say_if_cancelled
from pages.components.sliders import profile_sliders
from pages.components.text import note, small
from pages.components.welcome import DEMO_COLLECTION, welcome_if_empty
from pages.shell.access import open_service
from pages.views.evaluation import (
    answers,
    compare,
    fixed_replies,
    live_traffic,
    measure,
    questions,
    refusals,
    tune,
)
from rag.core.config.profile import Profile
from rag.core.errors import NotFoundError, UnreadableFileError
from rag.evaluate.questions.records import QuestionSet
from rag.retrieve.controls import ANSWER_SLIDERS, SLIDERS
from rag.serve.messages import ProfileRequest
from rag.text.humanize import pluralize

_PANES = {
    "Measure": measure.show,
    "Compare": compare.show,
    "Answers": answers.show,
    "Refusals": refusals.show,
    "Fixed replies": fixed_replies.show,
    "Tune": tune.show,
    "Questions": questions.show,
}

service = open_service()
state = st.session_state


def _idle(profile: Profile) -> dict[str, str]:
    if state.get("task") == "Answers":
        return {}
    idle = dict.fromkeys(ANSWER_SLIDERS, "No effect on these figures.")
    idle |= {"gate": "No effect on these figures. Set it under Refusals."}
    # Top-k also sizes MMR's pool, and lanes that are smaller than it.
    if profile.mmr == 1 and profile.lane_size >= SLIDERS["top_k"].high:
        idle["top_k"] = "No effect here. Choose k on the page."
    return idle


def _choose_set() -> QuestionSet | None:
    saved = service.question_set_names()
    has_demo = DEMO_COLLECTION in service.stats().collections
    with_runs = [run.question_set for run in service.runs()]
    demo = [questions.DEMO] if has_demo else []
    names = list(dict.fromkeys([*demo, *saved, *with_runs]))
    if not names:
        return None
    state.chosen_set = state.question_set if state.get("question_set") in names else names[0]
    name = st.selectbox(
        "Question set",
        names,
        key="chosen_set",
        on_change=lambda: state.update(question_set=state.chosen_set),
    )
    if name in saved or name != questions.DEMO:
        try:
            return service.question_set(name)
        except (NotFoundError, UnreadableFileError) as error:
            note(f"Only this set's runs can be shown. {error}", "warning")
            return QuestionSet(name, ())
    return QuestionSet(name, service.demo_questions())


def _describe(chosen: QuestionSet) -> str:
    counts = {
        "unanswerable": sum(not each.answerable for each in chosen.questions),
        "waiting for labels": sum(
            each.answerable and not each.evidence for each in chosen.questions
        ),
        "model-labelled": sum(each.origin == "model" for each in chosen.questions),
    }
    parts = (f"{count:,} {kind}" for kind, count in counts.items() if count)
    return ", ".join([pluralize(len(chosen.questions), "question"), *parts]) + "."


def _page() -> None:
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Evaluation", anchor=False)
    if welcome_if_empty(service):
        return
    has_shop = service.has_catalogue()
    if (has_shop or service.experiments().experiments) and header.toggle("Live traffic"):
        live_traffic.show(service)
        return
    profile = profile_sliders(
        service, _idle(state.get("profile") or service.profile(ProfileRequest(name="default")))
    )
    chosen = _choose_set()
    if chosen is None:
        st.write(
            "To measure search you need questions with known evidence. "
            "Add some here, or rate answers in Chat."
        )
        say_if_cancelled()
        questions.offer_sources(service)
        return
    small(_describe(chosen))
    pane = st.pills(
        "Task", _PANES, default="Measure", required=True, key="task", label_visibility="collapsed"
    )
    say_if_cancelled()
    _PANES[pane](service, chosen, profile)


_page()
