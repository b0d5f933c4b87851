"""Why is that missing? Pick any passage, and see where it was lost and what brings it in."""

from typing import Any

import streamlit as st

from pages.components.sliders import apply_profile
from pages.components.text import choose_passage, note, plain, small
from rag.core.config.profile import Profile
from rag.core.documents import Passage
from rag.retrieve.controls import setting_label
from rag.serve.messages.records import Remedy
from rag.serve.operations import Service
from rag.serve.operations.search import GatheredSearch

_OFFERED = 50
_OTHER_REMEDIES = 3


def pick_passage(service: Service, first: list[Passage], key: str) -> Passage | None:
    """Let the user choose among some passages, or look up any other."""
    text = st.text_input(
        "Look up a passage", key=f"lookup{key}", placeholder="Words in it, or its file's name"
    )
    found = service.passages(text, limit=_OFFERED) if text.strip() else first[:_OFFERED]
    if not found:
        small("No passage has all those words." if text.strip() else "Type some of its words.")
        return None
    label = "Passage" if text.strip() else "Or pick a near miss"
    return choose_passage(label, found, f"passage{key}{text}")


def show_diagnosis(search: GatheredSearch, profile: Profile, passage: Passage) -> None:
    """Say where a passage was lost, and offer the changes that were seen to bring it in."""
    plain(passage.text, "tl-passage tl-quoted")
    diagnosis = search.why_missing(passage, profile)
    is_in = diagnosis.stage == "none"
    note(f"{diagnosis.headline} {diagnosis.reason}", "success" if is_in else "warning")
    if not diagnosis.remedies and diagnosis.stage not in ("none", "filter"):
        small("No change of one setting brings it in. Reranking more passages was not tried.")
    for number, remedy in enumerate(diagnosis.remedies[: 1 + _OTHER_REMEDIES]):
        if number < 2:
            small(
                "Or:"
                if number
                else "The smallest change that brings it in, checked by ranking again:"
            )
        st.button(
            _wording(remedy),
            type="secondary" if number else "primary",
            on_click=apply_profile,
            args=[profile.replace(**{remedy.setting: remedy.value})],
        )


def _wording(remedy: Remedy) -> str:
    def shown(value: Any) -> str:
        return {"True": "on", "False": "off", "()": "none"}.get(str(value), str(value))

    change = f"{setting_label(remedy.setting)} from {shown(remedy.now)} to {shown(remedy.value)}"
    return f"{change}: makes it number {remedy.place}"
