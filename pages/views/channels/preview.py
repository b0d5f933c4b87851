"""A message's reply, as each platform would get it."""

import streamlit as st

from pages.components.text import note, small
from pages.views.channels.deliveries import show_messages
from rag.core.channels import PLATFORMS, Bot
from rag.serve.messages.channels import PreviewReplyRequest
from rag.serve.operations import Service
from rag.text.humanize import pluralize


def show(service: Service, bot: Bot) -> None:
    """Take a message, and show the reply in a column for each platform."""
    with (
        st.form("preview", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        message = st.text_input("A customer's message")
        st.form_submit_button("Show the reply", type="primary")
    if not message:
        small("It needs no account. Nothing is stored, sent or queued for a person.")
        return
    with st.spinner("Answering"):
        request = PreviewReplyRequest(merchant=bot.merchant, bot=bot.name, message=message)
        reply = service.preview_reply(request)
    for column, (name, messages) in zip(st.columns(3), reply.messages.items(), strict=True):
        with column:
            small(f"{PLATFORMS[name]}: {pluralize(len(messages), 'message')}")
            show_messages(messages)
            with st.expander("As JSON"):
                st.json(messages)
    for warning in reply.warnings:
        note(f"The customer is not told: {warning}")
