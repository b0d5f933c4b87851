"""The replies that went to customers, and those that could not be delivered."""

from collections.abc import Sequence

import streamlit as st

from pages.components.tables import one_page
from pages.components.text import callback, plain, problem, shown_errors, small
from pages.views.review.common import conclude
from rag.core.channels import PLATFORMS, Bot, ChannelAddress, Message, text_and_image
from rag.serve.messages.channels import DeliveriesRequest, DeliveryReply
from rag.serve.messages.chat import ConversationRequest
from rag.serve.messages.review import ItemRequest
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_RECENT, _MOST_FAILED = 20, 1000
_REFRESH_SECONDS = 3


def failed_deliveries(service: Service) -> list[DeliveryReply]:
    """List those that await a person."""
    return service.deliveries(DeliveriesRequest(state="failed", limit=_MOST_FAILED)).deliveries


@st.fragment(run_every=_REFRESH_SECONDS)
def show_failed(service: Service) -> None:
    """List what could not be delivered, oldest first."""
    if not (failed := failed_deliveries(service)):
        st.write("No reply is left undelivered.")
    for each in one_page(failed[::-1], "first_delivery"):
        show_delivery(service, each)


@st.fragment(run_every=_REFRESH_SECONDS)
def show_recent(service: Service, bot: Bot) -> None:
    """List a bot's latest deliveries."""
    addresses = (ChannelAddress(name, bot.merchant, bot.name) for name in PLATFORMS)
    requests = (DeliveriesRequest(channel=str(each), limit=_RECENT) for each in addresses)
    found = [each for request in requests for each in service.deliveries(request).deliveries]
    if not found:
        st.write("This bot has sent nothing yet.")
    for each in sorted(found, key=lambda each: -each.id)[:_RECENT]:
        show_delivery(service, each)


def show_messages(messages: Sequence[Message]) -> None:
    """Show each message as a bubble. An image is named, and not fetched."""
    for text, image in map(text_and_image, messages):
        plain(text or f"Image: {image}", "tl-bubble")


def show_delivery(service: Service, delivery: DeliveryReply, *, in_queue: bool = False) -> None:
    """Show how one stands, and what can be done. One shown `in_queue` is taken over already."""
    with st.container(border=True, gap="xsmall"):
        who, tries = "a person" if delivery.is_by_person else "the bot", delivery.attempts
        where = f"{ChannelAddress.of(delivery.channel).in_words}, {delivery.created_at:%d %b %H:%M}"
        after = f" after {pluralize(tries, 'attempt')}" if tries > 1 else ""
        small(f"{delivery.state.capitalize()}{after} · from {who} to {delivery.customer} · {where}")
        show_messages(delivery.messages)
        if delivery.cause:
            (problem if delivery.state == "failed" else small)(delivery.cause)
        with st.container(horizontal=True, vertical_alignment="center"):
            actions = {"Retry": service.retry_delivery, "Dismiss": service.dismiss_delivery}
            for label, act in actions.items() if delivery.state == "failed" else ():
                st.button(
                    label,
                    f"{label}{delivery.id}",
                    on_click=callback(act, ItemRequest(id=delivery.id)),
                )
            if in_queue:
                return
            hint = "Pause the bot for this customer, and reply to them yourself."
            if st.button("Take over", f"take{delivery.id}", hint):
                with shown_errors():
                    service.take_over(ConversationRequest(conversation=delivery.conversation))
                    conclude("The bot is paused for this customer. Reply under Handoffs.")
            link = {"conversation": str(delivery.conversation)}
            st.page_link("../chat.py", label="Open the conversation", query_params=link)
