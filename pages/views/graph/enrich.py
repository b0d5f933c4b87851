"""Enrich: have models read the documents, and see how well they do."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.components.job_status import submit
from pages.components.tables import show_table
from pages.components.text import distinct, note, plain, problem, shown_errors, small
from pages.views.chat.model_panel import installed_models
from rag.core.jobs import ENRICH
from rag.graph.enrichment.tasks import Health
from rag.workbench import Workbench

_RAW_REPLIES = 200


def show(workbench: Workbench, _filters: dict[str, Any]) -> None:
    """Offer the jobs, and show each model's health."""
    enrichment, settings = workbench.enrichment, workbench.settings
    st.write(
        "An LLM reads each chunk for entities and relations. Only what stands in the text is kept."
    )
    models = installed_models(
        workbench, settings.enrich.model or workbench.preferences.applied().llm.model
    )
    paths = distinct({file.location: file.path for file in workbench.files()})
    left, right = st.columns(2)
    model = left.selectbox("Model", models, placeholder="None is installed")
    documents = right.multiselect(
        "Read", paths, format_func=paths.__getitem__, placeholder="All documents"
    )
    failures = enrichment.failures(model) if model else []
    with shown_errors(), st.container(horizontal=True):
        if st.button("Enrich in the background", type="primary", disabled=not model):
            submit(enrichment.task(documents, model=model))
        if st.button("Retry only the failures", disabled=not failures):
            submit(enrichment.task(documents, model=model, only_failed=True))
        help_ = "Tells people, organisations and places apart. It downloads a model on first use."
        if st.button("Type entities with no LLM", help=help_):
            submit(enrichment.typing_task(documents))
    _show_last_job(workbench)
    if health := enrichment.health():
        st.subheader("Extraction health", anchor=False)
        _show_health(health, "extractions")
    if failures:
        labels = {
            n: f"Chunk {f.chunk_id} of {f.document}: {f.status}"
            for n, f in enumerate(failures[:_RAW_REPLIES])
        }
        chosen = st.selectbox("The raw reply of a failure", labels, format_func=labels.__getitem__)
        plain(failures[chosen].reply or "(nothing)", "tl-prompt")
    _offer_trial(workbench, models)
    help_ = "Their replies stay cached, so enriching again is quick."
    st.button(
        "Take out what models added", on_click=enrichment.withdraw, type="tertiary", help=help_
    )


def _show_last_job(workbench: Workbench) -> None:
    jobs = [each for each in workbench.jobs.listing() if each.name == ENRICH]
    for job in (each for each in jobs if each.state == "paused" or each is jobs[0]):
        said = f"{job.title}: {job.state}, at {job.done:,} of {job.items:,}. {job.message}"
        if job.is_active:
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            problem(said) if job.state == "failed" else note(said)
            if job.done < job.items:
                st.button(
                    "Resume", f"resume{job.id}", on_click=workbench.jobs.resume, args=[job.id]
                )


def _offer_trial(workbench: Workbench, models: list[str]) -> None:
    with st.expander("Compare two models on the same sample"):
        left, right = st.columns([3, 1])
        chosen = left.multiselect("Models", models, models[:2], max_selections=2)
        sample = right.number_input("Chunks", 1, 200, 10)
        with shown_errors():
            if st.button("Compare them", disabled=len(chosen) < 2):
                submit(workbench.enrichment.trial_task(chosen, sample=sample))
        small("A comparison adds nothing to the graph.")
        if health := [
            each for each in workbench.enrichment.health(sample=sample) if each.model in chosen
        ]:
            _show_health(health, "comparison")


def _show_health(health: list[Health], name: str) -> None:
    rows = [
        {
            "Model": each.model,
            "Success": f"{each.success:.0%}",
            **{status.capitalize(): count for status, count in each.counts.items()},
            "Repaired": each.repaired,
            "Items dropped": each.dropped,
            "Entities a chunk": round(each.entities_a_chunk, 1),
            "Links a chunk": round(each.triples_a_chunk, 1),
            "Seconds a chunk": round(each.seconds_a_chunk, 1),
        }
        for each in health
    ]
    show_table(pd.DataFrame(rows), name)
    for advice in filter(None, (each.advice for each in health)):
        note(advice, "warning")
