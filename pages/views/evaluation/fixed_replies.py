"""Fixed replies: how many questions they answer at each threshold, and how many wrongly."""

from functools import partial

import streamlit as st

from pages.components.progress import cancellable
from pages.components.sliders import apply_setting
from pages.components.text import note, small
from rag.core.config.profile import Profile
from rag.evaluate.questions.records import QuestionSet
from rag.serve.messages.records import FixedSweep
from rag.serve.operations import Service

state = st.session_state


def show(_: Service, questions: QuestionSet, profile: Profile) -> None:
    """Sweep the threshold of fixed replies, and let the user take a point."""
    st.write(
        "A lower threshold gives more questions an FAQ entry's own answer, and more the wrong one."
    )
    if st.button("Sweep the threshold", type="primary"):
        sweep_fixed = partial(Service.sweep_fixed, questions=questions, profile=profile)
        state.fixed_sweep = questions, cancellable(sweep_fixed)
    if state.get("fixed_sweep", [None])[0] != questions:
        return
    sweep: FixedSweep = state.fixed_sweep[1]
    points, lowest = {each.threshold: each for each in sweep.points}, sweep.lowest().threshold
    counts = {"Right": [p.right for p in sweep.points], "Wrong": [p.wrong for p in sweep.points]}
    st.line_chart(
        {"Threshold": list(points), **counts},
        x="Threshold",
        color=["#14a396", "#e5484d"],
        height=260,
    )
    point = points[st.select_slider("Try a threshold", list(points), lowest, "{:.2f}".format)]
    note(
        f"At {point.threshold:.2f}, of {sweep.questions:,} questions {point.right:,} get the right "
        f"fixed reply and {point.wrong:,} a wrong one: a precision of {point.precision:.1%}."
    )
    st.button(
        f"Set the threshold to {point.threshold:.2f}",
        on_click=apply_setting,
        args=["fixed_reply", point.threshold],
        disabled=point.threshold == profile.fixed_reply,
    )
    small(
        f"From {lowest:.2f} on, the precision is 99% or more on these very questions. Expect less "
        "on others, above all on those that no entry answers. To keep it, save the profile."
    )
