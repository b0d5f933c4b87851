"""Handoffs: the queue of conversations that wait for a person, and when one is handed off."""

from contextlib import suppress

import streamlit as st

from pages.components.text import plain, shown_errors, small
from pages.views.review.common import conclude, one_page
from rag.core.review import Handoff
from rag.serve.messages.review import ItemRequest, PersonRequest
from rag.serve.messages.system import SaveSettingsRequest
from rag.serve.operations import Service

_IMAGES = {"ask": "Ask for words", "handoff": "Hand it off", "ignore": "Ignore it"}
_TURNS = 8


def show(service: Service) -> None:
    """Show the queue, longest waiting first, and the desk's settings."""
    queue, is_on = service.handoffs().handoffs, service.settings.desk.handoff
    if not queue:
        st.write("Nobody is waiting." if is_on else "Handoff is off. Switch it on below.")
    for handoff in one_page(queue, "first_handoff"):
        with st.container(border=True), shown_errors():
            _show_handoff(service, handoff)
    with st.expander("Desk settings", expanded=not is_on), shown_errors():
        _show_settings(service)


def _show_handoff(service: Service, handoff: Handoff) -> None:
    heading, _, rest = handoff.summary.partition("\n")
    with st.container(gap="xsmall"):
        plain(heading, "tl-lead")
        pause = (
            f"is paused until {handoff.paused_until:%H:%M}"
            if handoff.is_pausing
            else "is answering again"
        )
        small(f"Since {handoff.created_at:%d %b %H:%M}. The assistant {pause}.")
        plain(rest)
        if handoff.reasoning:
            small(f"The reasoning: {handoff.reasoning}")
    if handoff.has_image and (image := service.handoff_image(handoff.id)):
        with suppress(OSError, ValueError):  # whatever was sent as one
            st.image(image, width=320)
    for *_, turn in service.turns(handoff.conversation)[-_TURNS:]:
        if turn.layer in ("paused", "person") and turn.handoff == handoff.id:
            plain(f"User: {turn.question}" if turn.question else f"You: {turn.text}", "tl-quoted")
    with st.form(f"reply{handoff.id}", clear_on_submit=True, border=False):
        text = st.text_area("Your reply")
        with st.container(horizontal=True, vertical_alignment="center"):
            is_sent = st.form_submit_button("Send", type="primary")
            is_resumed = st.form_submit_button("Resume the assistant", help="Sends any reply first")
            link = {"conversation": str(handoff.conversation)}
            st.page_link("../chat.py", label="Open the conversation", query_params=link)
    if is_sent or (is_resumed and text.strip()):
        service.reply_handoff(PersonRequest(id=handoff.id, text=text))
    if is_resumed:
        service.resume_handoff(ItemRequest(id=handoff.id))
    if is_sent or is_resumed:
        conclude("The assistant answers again." if is_resumed else "Sent.")


def _show_settings(service: Service) -> None:
    desk = service.settings.desk
    with st.form("desk", border=False):
        handoff = st.toggle("Hand conversations to a person", desk.handoff)
        first, second = st.columns(2)
        intents = first.text_input(
            "Intents that always go to a person, with commas between",
            ", ".join(desk.intents),
            placeholder="complaint, refund request",
        )
        chosen = {
            "handoff": handoff,
            "intents": [each.strip() for each in intents.split(",") if each.strip()],
            "code_word": second.text_input("Code word", desk.code_word),
            "fallbacks": first.number_input("Fallbacks in 24 hours", 1, 10, desk.fallbacks),
            "pause_minutes": second.number_input(
                "Pause, in minutes", 0.0, None, float(desk.pause_minutes), 5.0, "%g"
            ),
            "images": first.selectbox(
                "An image from the user",
                _IMAGES,
                list(_IMAGES).index(desk.images),
                _IMAGES.__getitem__,
            ),
            "fallback": second.text_input(
                "The fallback reply", desk.fallback, placeholder="The built-in refusal"
            ),
        }
        if st.form_submit_button("Save the settings"):
            service.save_settings(SaveSettingsRequest(desk=chosen))
            conclude("Saved. They hold in Chat, on the command line and in the API.")
