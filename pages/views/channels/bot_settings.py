"""A bot's settings: what it answers from, in which language, and when a person takes over."""

from typing import Any

import streamlit as st

from pages.components.desk_settings import choose_desk_settings
from pages.components.text import shown_errors
from pages.views.review.common import conclude
from rag.answer.translations import LANGUAGES
from rag.core.access import DEFAULT
from rag.core.channels import Bot
from rag.serve.messages.channels import BotRequest, SaveBotRequest
from rag.serve.operations import Service

_THRESHOLDS = {
    "fixed_reply": (
        "Fixed reply from",
        "How like an FAQ entry a question must be to get its answer.",
    ),
    "gate": ("Answer from", "How sure it must be that the documents hold the answer."),
    "media": ("Images and links from", "How well an entry must fit for those to be sent."),
}


def show(service: Service, bot: Bot) -> None:
    """Show the form."""
    named = BotRequest(merchant=bot.merchant, bot=bot.name)
    choices = service.bot_choices(named)
    with st.form(f"bot {bot}", border=False), shown_errors():
        first, second, third = st.columns(3)
        collections = ["", *choices.collections]
        search: dict[str, Any] = {
            key: column.selectbox(
                label,
                collections,
                collections.index(own)
                if (own := getattr(choices.profile, key)) in collections
                else 0,
                lambda name: name or "None",
                help="Anybody who writes to this bot's channels can read it.",
            )
            for key, label, column in (
                ("private", "Answers from", first),
                ("shared", "And from", second),
            )
        }
        languages = {bot.language: bot.language, "": "The customer's", **LANGUAGES}
        language = third.selectbox(
            "Language", languages, list(languages).index(bot.language), languages.__getitem__
        )
        desk = choose_desk_settings(bot.desk)
        with st.expander("Profile and thresholds"):
            names = list(dict.fromkeys([bot.profile, *choices.profiles]))
            profile = st.selectbox("Start from the profile", names)
            search |= _changed_thresholds(dict(choices.profile))
        with st.container(horizontal=True):
            if st.form_submit_button("Save the bot", type="primary"):
                changes = {"profile": profile, "language": language, "search": search, "desk": desk}
                service.save_bot(SaveBotRequest.model_validate(dict(named) | changes))
                conclude("Saved. Try it under Preview.")
            if not bot.merchant == bot.name == DEFAULT and st.form_submit_button("Delete the bot"):
                service.delete_bot(named)
                conclude(f"{bot.name} is deleted.")


def _changed_thresholds(before: dict[str, Any]) -> dict[str, float]:
    """Return only what was moved, so that the rest goes on following the profile."""
    *columns, last = st.columns(len(_THRESHOLDS) + 1)
    chosen = {
        key: column.slider(label, 0.0, 1.0, before[key], 0.01, help=hint)
        for (key, (label, hint)), column in zip(_THRESHOLDS.items(), columns, strict=True)
    }
    both = before["dense_weight"] + before["bm25_weight"] or 1
    share = round(before["dense_weight"] / both, 2)
    moved = last.slider("Meaning against words", 0.0, 1.0, share, 0.01, help="The hybrid weight.")
    if moved != share:
        chosen |= {"dense_weight": both * moved, "bm25_weight": both * (1 - moved)}
    return {key: value for key, value in chosen.items() if value != before[key]}
