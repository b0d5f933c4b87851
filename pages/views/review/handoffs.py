"""Handoffs: the queue of conversations that wait for a person, and when one is handed off."""

from collections.abc import Sequence
from io import BytesIO

import streamlit as st

from pages.components.desk_settings import choose_desk_settings
from pages.components.tables import one_page
from pages.components.text import note, plain, shown_errors, small
from pages.views.channels.deliveries import failed_deliveries, show_delivery
from pages.views.review.common import conclude
from rag.core.channels import ChannelAddress
from rag.core.review import Handoff
from rag.serve.messages.channels import DeliveryReply
from rag.serve.messages.review import ItemRequest, PersonRequest
from rag.serve.messages.system import SaveSettingsRequest
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_REFRESH_SECONDS = 3
_LONGEST_SIDE = 1460  # Streamlit would shrink a wider image at each refresh

state = st.session_state


def show(service: Service) -> None:
    """Show the queue, longest waiting first, and the desk's settings."""
    has_bots = service.has_channels()
    is_on = service.settings.desk.handoff or has_bots
    _show_queue(service, set(), is_on=is_on)
    if service.caller.merchant:
        return  # each of its bots has its own settings
    with st.expander("Desk settings", expanded=not is_on), shown_errors():
        _show_settings(service)
        if service.caller.has("admin") and not has_bots:
            label = "Answer customers on LINE, Messenger or Instagram →"
            st.button(
                label, type="tertiary", on_click=state.update, kwargs={"review_pane": "Channels"}
            )


@st.fragment(run_every=_REFRESH_SECONDS)
def _show_queue(service: Service, drawn: set[int], *, is_on: bool) -> None:
    """One that was `drawn` stays when somebody else resumes it, since a reply may be half typed."""
    queue = [each for each in service.all_handoffs() if not each.closed_at or each.id in drawn]
    drawn.update(each.id for each in queue)
    latest = {each.conversation: each.id for each in sorted(queue, key=lambda each: each.id)}
    queue = [each for each in queue if each.id in latest.values()]
    failed = failed_deliveries(service) if any(each.channel for each in queue) else []
    if not queue:
        st.write("Nobody is waiting." if is_on else "Handoff is off. Switch it on below.")
    for handoff in one_page(queue, "first_handoff"):
        with st.container(border=True, key=f"handoff{handoff.conversation}"), shown_errors():
            _show_handoff(service, handoff, failed)


def _show_summary(service: Service, handoff: Handoff) -> None:
    heading, _, rest = handoff.summary.partition("\n")
    with st.container(gap="xsmall"):
        plain(heading, "tl-lead")
        pause = (
            f"is paused until {handoff.paused_until:%H:%M}"
            if handoff.is_pausing and not handoff.closed_at
            else "is answering again"
        )
        where = f" at {handoff.merchant}" if handoff.merchant else ""
        if handoff.channel:
            where = f" on {ChannelAddress.of(handoff.channel).in_words}, with {handoff.customer}"
        small(f"Since {handoff.created_at:%d %b %H:%M}{where}. The assistant {pause}.")
        if handoff.brief:
            note(f"The model's summary, which is not checked:\n{handoff.brief}")
        plain(rest)
        if handoff.reasoning:
            small(f"The reasoning: {handoff.reasoning}")
    with st.container(horizontal=True):
        for image in service.handoff_images(handoff.id) if handoff.has_image else ():
            if upright := _upright(image):
                st.container(width=320).image(upright, width="stretch")  # it enlarges at a click
            else:
                small(f"The user sent an image that could not be {'read' if image else 'fetched'}.")


@st.cache_data(max_entries=50, ttl=60, show_spinner=False)
def _upright(image: bytes) -> bytes | None:
    """Turn a photo as its camera noted. Return None if it is no image."""
    from PIL import Image, ImageOps

    try:
        turned = ImageOps.exif_transpose(Image.open(BytesIO(image))).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    turned.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    turned.save(saved := BytesIO(), "JPEG", quality=90)
    return saved.getvalue()


def _show_handoff(service: Service, handoff: Handoff, failed: Sequence[DeliveryReply]) -> None:
    _show_summary(service, handoff)
    turns = [each[-1] for each in service.turns(handoff.conversation)]
    turns = [each for each in turns if (each.id or 0) > handoff.id]  # ids have one sequence
    turns = turns if handoff.trigger == "taken" else turns[1:]  # which the summary has
    with st.container():
        for turn in turns:
            plain(f"User: {turn.question}" if turn.question else f"You: {turn.text}", "tl-quoted")
            if turn.question and turn.text:
                plain(f"Assistant: {turn.text}", "tl-quoted")
        for each in (x for x in failed if x.conversation == handoff.conversation):
            show_delivery(service, each, in_queue=True)
        if handoff.closed_at:
            note("Somebody else has resumed the assistant. A reply is still delivered.")
    messages = sum(bool(turn.question) for turn in turns)
    unseen = messages - state.get(f"seen{handoff.id}", messages)
    state[f"seen{handoff.id}"] = messages
    with st.form(f"reply{handoff.conversation}", clear_on_submit=True, border=False):
        text = st.text_area("Your reply")
        with st.container(horizontal=True, vertical_alignment="center"):
            is_sent = st.form_submit_button("Send", type="primary")
            is_resumed = st.form_submit_button("Resume the assistant", help="Sends any reply first")
            link = {"conversation": str(handoff.conversation)}
            st.page_link("../chat.py", label="Open the conversation", query_params=link)
    if is_sent or (is_resumed and text.strip()):
        service.reply_handoff(PersonRequest(id=handoff.id, text=text, closed_too=True))
    if is_resumed and not handoff.closed_at:
        if unseen > 0:
            conclude(f"Not resumed: {pluralize(unseen, 'message')} came in meanwhile.", "warning")
        service.resume_handoff(ItemRequest(id=handoff.id))
    if is_sent or is_resumed:
        sent = (
            "On its way. If it cannot be delivered, its card says so."
            if handoff.channel
            else "Sent."
        )
        conclude("The assistant answers again." if is_resumed else sent)


def _show_settings(service: Service) -> None:
    with st.form("desk", border=False):
        chosen = choose_desk_settings(service.settings.desk)
        if st.form_submit_button("Save the settings"):
            service.save_settings(SaveSettingsRequest(desk=chosen))
            conclude("Saved. They hold in Chat, on the command line and in the API.")
