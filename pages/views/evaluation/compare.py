"""Compare: run A against run B, question by question; and any two profiles' settings."""

import pandas as pd
import streamlit as st

from pages.components import charts
from pages.components.tables import show_table
from pages.components.text import Tone, note, plain, small
from pages.views.evaluation.common import choose_metric, choose_run, show_changes, show_trace
from rag import Comparison, Evaluation
from rag.core.config.profile import Profile
from rag.evaluate.metrics import metric_name
from rag.evaluate.questions.records import QuestionSet
from rag.serve.operations import Service
from rag.text.humanize import pluralize


def show(service: Service, questions: QuestionSet, _: Profile) -> None:
    """Compare two stored runs of a question set."""
    if len(runs := service.runs(questions.name)) < 2:
        note("A comparison needs two runs. Under Measure, run once, move a slider, and run again.")
    else:
        left, middle, right = st.columns([3, 3, 2])
        with left:
            a = choose_run(service, "A, the baseline", runs, 1)
        with middle:
            b = choose_run(service, "B, the change", runs, 0)
        with right:
            metric = choose_metric("compare_by")
        _show_comparison(service, a, b, b.against(a, metric))
    with st.expander("Compare the settings of two profiles"):
        profiles = service.profiles().profiles
        names, (left, right) = list(profiles), st.columns(2)
        first, second = (
            left.selectbox("First", names),
            right.selectbox("Second", names, len(names) - 1),
        )
        show_changes(profiles[second].changes_from(profiles[first]), "First", "Second")


def show_verdict(text: str, comparison: Comparison) -> None:
    """Say and draw whether B is better."""
    tone: Tone = "success" if comparison.low > 0 else "warning" if comparison.high < 0 else "info"
    note(text, tone)
    if comparison.wins or comparison.losses:
        charts.interval(comparison)


def _show_comparison(
    service: Service, a: Evaluation, b: Evaluation, comparison: Comparison
) -> None:
    show_verdict(comparison.verdict(), comparison)
    wins, losses = comparison.wins, comparison.losses
    small(
        f"{metric_name(comparison.metric)} is {comparison.a:.3f} under A and "
        f"{comparison.b:.3f} under B, on {pluralize(comparison.questions, 'question')}. "
        f"B wins {len(wins)} and loses {len(losses)}."
    )
    if a.corpus_version != b.corpus_version:
        note("The documents changed between the two runs.", "warning")
    with st.expander("How their settings differ"):
        show_changes(b.profile.changes_from(a.profile), "A", "B")
    if not (outcomes := [*wins, *losses]):
        return
    st.subheader("Wins and losses", anchor=False)
    small("Click a row to open both of its traces.")
    rows = [
        ("Win" if each.b > each.a else "Loss", each.a, each.b, each.question.text)
        for each in outcomes
    ]
    event = show_table(
        pd.DataFrame(rows, columns=["For B", "A", "B", "Question"]),
        "comparison",
        height=min(250, 38 + 35 * len(rows)),
        on_select="rerun",
        selection_mode="single-cell",
        key=f"outcomes{a.id}-{b.id}-{comparison.metric}",
        column_config=dict.fromkeys("AB", st.column_config.NumberColumn(format="%.2f", width=60)),
    )
    for row, _ in event["selection"]["cells"]:
        plain(outcomes[row].question.text, "tl-answer")
        for column, name, run in zip(st.columns(2, border=True), "AB", (a, b), strict=True):
            with column:
                st.subheader(f"Under {name}", anchor=False)
                show_trace(service, run, outcomes[row].question, name)
