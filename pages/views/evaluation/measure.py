"""Measure: run profiles on the questions, and chart a run by lane and by profile."""

from functools import partial

import streamlit as st

from pages.components import charts
from pages.components.progress import cancellable
from pages.components.text import callback, distinct, note, small
from pages.views.evaluation.common import choose_run, show_trace
from rag import Evaluation
from rag.core.config.profile import Profile
from rag.evaluate.metrics import CUTOFFS, FAMILIES, metric_name
from rag.evaluate.questions.records import QuestionSet
from rag.serve.messages.records import RunSummary
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_LANES = {"dense": "Dense alone", "bm25": "BM25 alone", "graph": "Graph alone"}
_TOGETHER = "All together"
_PROFILES_CHARTED = 6


def show(service: Service, questions: QuestionSet, profile: Profile) -> None:
    """Offer a run, and show the stored ones."""
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    others = left.multiselect(
        "Besides the sliders, also run", service.profiles().profiles, placeholder="No other profile"
    )
    if right.button("Run the evaluation", type="primary"):
        chosen: list[str | Profile] = [*others, profile]
        for each in chosen:
            cancellable(partial(Service.run_evaluation, questions=questions, profile=each))
    if not (runs := service.runs(questions.name)):
        small("No run yet. Each is stored, so that you can compare them later.")
        return
    left, right = st.columns([3, 2])
    with left:
        run = choose_run(service, "Showing", runs, 0)
    k = right.segmented_control("Results counted (k)", CUTOFFS, default=5, required=True)
    if run.id == runs[0].id and run.profile != profile:
        note("The sliders differ from this run's settings. Run it again to see their effect.")
    _show_headline(run, k)
    for warning in run.warnings:
        small(warning)
    metrics = [*(f"{family}@{k}" for family in FAMILIES), "mrr"]
    names = {metric.partition("@")[0]: metric for metric in metrics}
    family = st.pills(
        "Chart",
        names,
        default="recall",
        required=True,
        format_func=lambda n: FAMILIES.get(n, "MRR"),
    )
    _show_charts(run, _latest(service, runs, run), names[family])
    _show_misses(service, run, k)
    st.button("Delete this run", on_click=callback(service.delete_run, run.id), type="tertiary")


def _latest(service: Service, runs: list[RunSummary], like: Evaluation) -> dict[str, Evaluation]:
    """Return each profile's latest run under the same filters, but this one for its own."""
    latest = {like.profile_name: like}
    for summary in runs:
        if summary.profile not in latest and len(latest) < _PROFILES_CHARTED:
            run = service.run(summary.id)
            latest |= {summary.profile: run} if run.filters == like.filters else {}
    return latest


def _show_headline(run: Evaluation, k: int) -> None:
    with st.container(horizontal=True):
        for metric in (f"recall@{k}", f"all_found@{k}", f"precision@{k}", "mrr", f"ndcg@{k}"):
            st.metric(
                metric_name(metric), f"{run.metrics[metric]:.3f}", border=True, width="content"
            )


def _show_charts(run: Evaluation, latest: dict[str, Evaluation], metric: str) -> None:
    family, _, k = metric.partition("@")
    by_lane = {_TOGETHER: run.metrics} | {_LANES[name]: each for name, each in run.lanes.items()}
    groups = {"By lane": by_lane, "By profile": {n: each.metrics for n, each in latest.items()}}
    times = {
        "By lane": {_LANES.get(name, _TOGETHER): ms for name, ms in run.latency_ms.items()},
        "By profile": {
            n: each.latency_ms["search"] for n, each in latest.items() if each.latency_ms
        },
    }
    for column, (title, rows) in zip(st.columns(2, gap="large"), groups.items(), strict=True):
        with column:
            st.subheader(
                title,
                anchor=False,
                help="This run, and the latest of each other profile."
                if "profile" in title
                else None,
            )
            charts.bars(
                {name: row[metric] for name, row in rows.items()}, metric_name(metric), top=1
            )
            with st.expander("Over k, and time"):
                if k:
                    points = {
                        n: {c: row[f"{family}@{c}"] for c in CUTOFFS} for n, row in rows.items()
                    }
                    charts.curves(points, FAMILIES[family])
                if spans := {
                    f"{n}, {p}": x for n, ms in times[title].items() for p, x in ms.items()
                }:
                    charts.bars(spans, "Milliseconds, uncached", digits=1)


def _show_misses(service: Service, run: Evaluation, k: int) -> None:
    missed = {
        each.question.id: each.question
        for each in run.results
        if not each.metrics[f"all_found@{k}"]
    }
    st.subheader("What was missed", anchor=False)
    small(
        f"{len(missed)} of {pluralize(len(run.results), 'question')} lack evidence in the top {k}."
    )
    if missed:
        chosen = st.selectbox(
            "Open a question's trace",
            missed,
            None,
            distinct({id_: each.text for id_, each in missed.items()}).__getitem__,
            placeholder="Choose one",
        )
        if chosen is not None:
            show_trace(service, run, missed[chosen], "missed")
