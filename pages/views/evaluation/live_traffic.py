"""Live traffic: a shop's visitors are split between two profiles, and their rates compared."""

import streamlit as st

from pages.components.text import callback, note, plain, shown_errors, small
from rag.serve.messages.experiments import ExperimentRequest, StartExperimentRequest
from rag.serve.messages.records import Difference, ExperimentResult, Rate
from rag.serve.operations import Service


def show(service: Service) -> None:
    """List the experiments, and offer to start one unless one is running."""
    results = service.experiments().experiments
    if all(each.experiment.stopped_at for each in results):
        _offer_to_start(service)
    for each in results:
        with st.container(border=True):
            _show_result(service, each)


def _offer_to_start(service: Service) -> None:
    st.write(
        "Split your shop's visitors between two profiles. The shop names a `visitor` in each "
        "search, and reports what follows to `/api/clicks` and `/api/conversions`."
    )
    names = list(service.profiles().profiles)
    with st.form("experiment"), shown_errors():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("The experiment's name")
            a = st.selectbox("Profile A", names, names.index("catalogue"))
            b = st.selectbox("Profile B", names, names.index("shop"))
            share = st.number_input("Visitors who get B, %", 1, 99, 50)
        if st.form_submit_button("Start the split", type="primary"):
            service.start_experiment(StartExperimentRequest(name=name, a=a, b=b, share=share / 100))
            st.rerun()


def _show_result(service: Service, result: ExperimentResult) -> None:
    experiment, named = result.experiment, ExperimentRequest(name=result.experiment.name)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            plain(experiment.name, "tl-lead")
            end = (
                f"to {experiment.stopped_at:%d %b %H:%M}"
                if experiment.stopped_at
                else "and running"
            )
            small(f"From {experiment.started_at:%d %b %H:%M} {end}")
        if not experiment.stopped_at:
            st.button("Stop the split", on_click=callback(service.stop_experiment, named))
        else:
            with st.popover("Delete", key=f"deleting{experiment.id}"):
                remove = callback(service.delete_experiment, named)
                st.button("Yes, with its searches", f"delete{experiment.id}", on_click=remove)
    clicks, conversions = result.clicks, result.conversions
    st.dataframe(
        {
            "Profile": [f"A: {experiment.a}", f"B: {experiment.b}"],
            "Visitors": [clicks.a.visitors, clicks.b.visitors],
            "Searches": result.searches,
            "Clicked (95% interval)": [_rate(clicks.a), _rate(clicks.b)],
            "Converted (95% interval)": [_rate(conversions.a), _rate(conversions.b)],
        },
        hide_index=True,
    )
    for name, each in (("Clicks", clicks), ("Conversions", conversions)):
        note(f"{name}: {_verdict(each)}", "success" if each.is_real else "info")
    small("A rate is a share of visitors. A verdict holds however often you look at it.")


def _rate(rate: Rate) -> str:
    return f"{rate.rate:.1%} ({rate.low:.1%} to {rate.high:.1%})" if rate.visitors else "–"


def _verdict(found: Difference) -> str:
    if not (found.a.visitors and found.b.visitors):
        return "both sides need visitors first."
    points = (
        f"{100 * found.difference:+.1f} points ({100 * found.low:+.1f} to {100 * found.high:+.1f})"
    )
    if found.is_real:
        return f"{'B' if found.difference > 0 else 'A'} is really better. B differs by {points}."
    return f"B differs by {points}, which may still be chance."
