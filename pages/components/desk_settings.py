"""The fields of a desk's settings: the file's own, or a bot's."""

from typing import Any

import streamlit as st

from rag.core.config.settings import DeskSettings

_IMAGES = {"ask": "Ask for words", "handoff": "Hand it off", "ignore": "Ignore it"}


def choose_desk_settings(desk: DeskSettings) -> dict[str, Any]:
    """Ask for each, within a form."""
    handoff = st.toggle("Hand conversations to a person", desk.handoff)
    first, second = st.columns(2)
    return {
        "handoff": handoff,
        "intents": first.text_input(
            "Intents that always go to a person, with commas between",
            ", ".join(desk.intents),
            placeholder="complaint, refund request",
        ),
        "code_word": second.text_input("Code word", desk.code_word),
        "fallbacks": first.number_input("Fallbacks in 24 hours", 1, 10, desk.fallbacks),
        "pause_minutes": second.number_input(
            "Pause, in minutes", 0.0, None, float(desk.pause_minutes), 5.0, "%g"
        ),
        "images": first.selectbox(
            "An image from the user", _IMAGES, list(_IMAGES).index(desk.images), _IMAGES.__getitem__
        ),
        "image_scenarios": second.text_input(
            "Except where the talk is of",
            ", ".join(desk.image_scenarios),
            placeholder="damaged: handoff, opening hours: ignore",
            help="A scenario's words, or an FAQ category, and then handoff, ask or ignore.",
        ),
        "fallback": st.text_input(
            "The fallback reply", desk.fallback, placeholder="The built-in refusal"
        ),
    }
