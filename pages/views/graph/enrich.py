"""Enrich: have models read the documents, and see how well they do."""

import pandas as pd
import streamlit as st

from pages.components.job_status import in_background
from pages.components.tables import show_table
from pages.components.text import callback, distinct, note, plain, problem, shown_errors, small
from pages.views.chat.model_panel import installed_models
from rag.core.filters import GraphFilterOptions
from rag.core.jobs import ENRICH
from rag.serve.messages.graph import EnrichRequest, HealthsReply
from rag.serve.operations import Service

_RAW_REPLIES = 200


def show(service: Service, _filters: GraphFilterOptions) -> None:
    """Offer the jobs, and show each model's health."""
    st.write(
        "An LLM reads each chunk for entities and relations. Only what stands in the text is kept."
    )
    models = installed_models(service, service.enrichment_model())
    paths = distinct({file.location: file.path for file in service.files().files})
    left, right = st.columns(2)
    model = left.selectbox("Model", models, placeholder="None is installed")
    documents = tuple(
        right.multiselect("Read", paths, format_func=paths.__getitem__, placeholder="All documents")
    )
    health = service.extraction_health()
    failures = [each for each in health.failures if each.model == model]
    with shown_errors(), st.container(horizontal=True):
        if st.button("Enrich in the background", type="primary", disabled=not model):
            _start(EnrichRequest(documents=documents, model=model))
        if st.button("Retry only the failures", disabled=not failures):
            _start(EnrichRequest(documents=documents, model=model, only_failed=True))
        help_ = "Tells people, organisations and places apart. It downloads a model on first use."
        if st.button("Type entities with no LLM", help=help_):
            _start(EnrichRequest(documents=documents, ner=True))
    _show_last_job(service)
    if health.models:
        st.subheader("Extraction health", anchor=False)
        _show_health(health, "extractions")
    if failures:
        labels = {
            n: f"Chunk {f.chunk_id} of {f.document}: {f.status}"
            for n, f in enumerate(failures[:_RAW_REPLIES])
        }
        chosen = st.selectbox("The raw reply of a failure", labels, format_func=labels.__getitem__)
        plain(failures[chosen].reply or "(nothing)", "tl-prompt")
    _offer_trial(service, models)
    help_ = "Their replies stay cached, so enriching again is quick."
    st.button(
        "Take out what models added",
        on_click=callback(service.withdraw_enrichment),
        type="tertiary",
        help=help_,
    )


def _start(request: EnrichRequest) -> None:
    with in_background() as queue:
        queue.enrich(request)


def _show_last_job(service: Service) -> None:
    jobs = [each for each in service.jobs().jobs if each.name == ENRICH]
    for job in (each for each in jobs if each.state == "paused" or each is jobs[0]):
        said = f"{job.title}: {job.state}, at {job.done:,} of {job.items:,}. {job.message}"
        if job.is_active:
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            problem(said) if job.state == "failed" else note(said)
            if job.done < job.items:
                st.button(
                    "Resume", f"resume{job.id}", on_click=callback(service.resume_job, job.id)
                )


def _offer_trial(service: Service, models: list[str]) -> None:
    with st.expander("Compare two models on the same sample"):
        left, right = st.columns([3, 1])
        chosen = left.multiselect("Models", models, models[:2], max_selections=2)
        sample = right.number_input("Chunks", 1, 200, 10)
        with shown_errors():
            if st.button("Compare them", disabled=len(chosen) < 2):
                _start(EnrichRequest(compare=tuple(chosen), sample=sample))
        small("A comparison adds nothing to the graph.")
        if (health := service.compared_health(chosen, sample)).models:
            _show_health(health, "comparison")


def _show_health(health: HealthsReply, name: str) -> None:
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
        for each in health.models
    ]
    show_table(pd.DataFrame(rows), name)
    for advice in health.warnings:
        note(advice, "warning")
