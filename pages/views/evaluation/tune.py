"""Tune: look for better settings, and offer the result as a profile."""

from functools import partial

import streamlit as st

from pages.components.progress import cancellable
from pages.components.sliders import apply_profile, save_form
from pages.components.text import note, small
from pages.views.evaluation.common import choose_metric, show_changes
from pages.views.evaluation.compare import show_verdict
from rag import Tuning
from rag.core.config.profile import Profile
from rag.evaluate.metrics import metric_name
from rag.evaluate.questions.records import QuestionSet
from rag.serve.operations import Service

state = st.session_state


def show(service: Service, questions: QuestionSet, profile: Profile) -> None:
    """Tune the sliders' profile."""
    st.write(
        "Starting from the sliders, try settings on 60% of the questions, "
        "and check the best on the rest."
    )
    left, middle, right = st.columns(3, vertical_alignment="bottom")
    with left:
        metric = choose_metric("tune_by")
    trials = middle.number_input("Trials", 10, 2000, 200, 50)
    if right.button("Start tuning", type="primary"):
        work = partial(
            Service.run_tuning, questions=questions, profile=profile, metric=metric, trials=trials
        )
        state.tuning = questions.name, cancellable(work)
    if state.get("tuning", [None])[0] == questions.name:
        _show_result(service, state.tuning[1], profile)


def _show_result(service: Service, tuning: Tuning, profile: Profile) -> None:
    show_verdict(tuning.verdict, tuning.held_out)
    parts = {"tuned on": tuning.tuned_on, "held out": tuning.held_out}
    scores = (
        f"{p.a:.3f} → {p.b:.3f} on the {p.questions} questions {name}" for name, p in parts.items()
    )
    small(
        f"{metric_name(tuning.held_out.metric)}: {', and '.join(scores)}. "
        f"{tuning.trials} trials took {tuning.seconds:.0f} s."
    )
    for warning in tuning.warnings:
        small(warning)
    if tuning.profile == tuning.start:
        return
    show_changes(tuning.profile.changes_from(tuning.start), "Before", "Tuned")
    with st.container(horizontal=True):
        st.button(
            "Move the sliders there",
            on_click=apply_profile,
            args=[tuning.profile],
            disabled=profile == tuning.profile,
        )
        with st.popover("Save as a profile"):
            save_form(service, tuning.profile, "save_tuned", suggested="tuned")
    profiles = service.profiles().profiles
    if name := next((name for name, each in profiles.items() if each == tuning.profile), None):
        note(f"These are the settings of the profile {name}.", "success")
