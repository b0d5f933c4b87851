"""Refusals: the gate's wrong answers against its wrong refusals, and a point to apply."""

import streamlit as st

from pages.components import charts
from pages.components.progress import cancellable
from pages.components.sliders import apply_setting
from pages.components.text import note, small
from rag import Sweep
from rag.core.config.profile import Profile
from rag.evaluate.questions.records import QuestionSet
from rag.serve.messages.records import GatePoint
from rag.serve.operations import Service

state = st.session_state


def show(_: Service, questions: QuestionSet, profile: Profile) -> None:
    """Sweep the gate, and let the user take a point."""
    st.write(
        "A higher gate refuses more of what the documents do not answer, and more of what they do."
    )
    swept = (questions, profile.replace(gate=0))
    if st.button("Sweep the gate", type="primary"):
        state.sweep = swept, cancellable(lambda service: service.sweep_gate(questions, profile))
    if "sweep" not in state or state.sweep[0][0].name != questions.name:
        return
    if state.sweep[0] != swept:
        note("The sliders or the questions have changed since this sweep. Run it again.", "warning")
    sweep: Sweep = state.sweep[1]
    points = {point.gate: point for point in sweep.points}
    chart = st.container()
    gate = st.select_slider(
        "Try a gate", list(points), sweep.balanced.gate, format_func="{:.2f}".format
    )
    with chart:
        charts.gate_errors(sweep, gate)
    note(f"At {gate:.2f}: {_errors(points[gate], sweep)}")
    is_applied = gate == profile.gate
    label = f"The gate is {gate:.2f}" if is_applied else f"Set the gate to {gate:.2f}"
    st.button(label, on_click=apply_setting, args=["gate", gate], disabled=is_applied)
    now = min(sweep.points, key=lambda point: abs(point.gate - profile.gate))
    small(
        f"The two error rates add up to least at {sweep.balanced.gate:.2f}. That is fitted "
        "to these very questions, so expect more errors on others. "
        + ("" if is_applied else f"At the present {profile.gate:.2f}: {_errors(now, sweep)} ")
        + "To keep a gate, save the profile."
    )
    for warning in sweep.warnings:
        small(warning)


def _errors(point: GatePoint, sweep: Sweep) -> str:
    return (
        f"{point.wrong_answers} of {sweep.unanswerable} unanswerable questions get an answer, and "
        f"{point.wrong_refusals} of {sweep.answerable} answerable ones are refused."
    )
