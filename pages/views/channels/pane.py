"""Channels: choosing a merchant and a bot, and then what to do with it."""

import streamlit as st

from pages.components.language_advice import advise_on_language
from pages.components.text import shown_errors
from pages.views.channels import bot_settings, deliveries, platforms, preview
from pages.views.channels.merchants import offer_merchants
from rag.core.access import DEFAULT
from rag.core.channels import Bot
from rag.serve.messages.channels import OfMerchant, SaveBotRequest
from rag.serve.operations import Service

_TASKS = {
    "Bot": bot_settings.show,
    "Preview": preview.show,
    "Platforms": platforms.show,
    "Deliveries": deliveries.show_recent,
}

state = st.session_state


def show(service: Service) -> None:
    """Show a bot's settings, preview, platforms or deliveries."""
    advise_on_language(service)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        merchant = _choose_merchant(service)
        bot = _choose_bot(service, merchant)
        if service.caller.has("admin"):
            with st.popover("Merchants"):
                offer_merchants(service)
    if bot is None:
        st.write("A bot answers your customers from your collections. Add the first one.")
        return
    state.setdefault("channel_task", "Bot")
    task = st.segmented_control(
        "Step", _TASKS, required=True, key="channel_task", label_visibility="collapsed"
    )
    _TASKS[task or "Bot"](service, bot)


def _choose_merchant(service: Service) -> str:
    if not service.caller.has("admin"):
        return service.caller.merchant
    names = [DEFAULT, *(each.name for each in service.merchants().merchants)]
    if "open_merchant" in state:
        state.merchant = state.pop("open_merchant")
    return st.selectbox("Merchant", names, key="merchant") if names[1:] else DEFAULT


def _choose_bot(service: Service, merchant: str) -> Bot | None:
    bots = {each.name: each for each in service.bots(OfMerchant(merchant=merchant)).bots}
    if "open_bot" in state:
        state[f"bot of {merchant}"] = state.pop("open_bot")
    name = st.selectbox("Bot", bots, key=f"bot of {merchant}") if bots else None
    with st.popover("New bot"), st.form("new_bot", border=False), shown_errors():
        new = st.text_input("The bot's name", placeholder="help").strip()
        if st.form_submit_button("Add the bot", type="primary"):
            state.open_bot = service.save_bot(SaveBotRequest(merchant=merchant, bot=new)).name
            st.rerun()
    return bots.get(name or "")
