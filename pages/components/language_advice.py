"""Saying that a collection is mostly not English, and offering the models for it."""

import streamlit as st

from pages.components.job_status import in_background
from pages.components.text import note, small
from rag.answer.translations import LANGUAGES
from rag.core.jobs import SWITCH_MODEL
from rag.serve.operations import Service
from rag.text.humanize import list_some


def advise_on_language(service: Service) -> None:
    """Show nothing if the models fit, or are being switched."""
    if not (languages := service.collections_not_in_english()):
        return
    if any(job.name == SWITCH_MODEL and job.is_active for job in service.jobs().jobs):
        return
    named = [
        f"“{name}” is mostly in {LANGUAGES.get(code, code)}" for name, code in languages.items()
    ]
    note(f"{list_some(named, most=4)}, but the models in use know only English.", "warning")
    if not service.caller.has("admin"):
        small("An admin can switch to the multilingual ones on the Ingest page.")
    elif st.button(
        "Use the multilingual models",
        help="Downloads about 1 GB, and embeds every collection again in the background. Searches "
        "go on meanwhile. Answers in other languages take about three times as long.",
    ):
        with in_background() as queue:
            queue.use_multilingual_models()
