"""Chat: ask, read the answer and its sources, and see why each passage was found."""

from typing import Literal

import streamlit as st

from pages.components.filters import choose_filters
from pages.components.sliders import profile_sliders
from pages.components.text import note, shown_errors
from pages.components.welcome import DEMO_COLLECTION, welcome_if_empty
from pages.shell.access import open_service
from pages.views.chat.ask import Asker
from pages.views.chat.conversations import choose_conversation, show_menu
from pages.views.chat.model_panel import model_panel
from pages.views.chat.pending_turns import show_interrupted, show_pending, unfinished
from pages.views.chat.turns import show_turn
from rag.answer.result import Answer, Mode
from rag.core.review import Handoff
from rag.retrieve.controls import ANSWER_SLIDERS
from rag.serve.messages.chat import ConversationsRequest

_EXAMPLES = (
    "Where did the leader of Project Kestrel earn her doctorate?",
    "Who owns the company that supplies the gearbox for Project Kestrel?",
    "What is the nightly hotel cap for field work?",
)
_IMAGES = ("png", "jpg", "jpeg", "webp", "gif")
_MODES: dict[Mode | Literal["search"], str] = {
    "answer": "Answer",
    "quote": "Quote",
    "summary": "Summary",
    "search": "Search only",
}

service = open_service()
state = st.session_state


def _choose_mode() -> Mode | Literal["search"]:
    state.chosen_mode = state.get("mode", "answer")
    return (
        st.segmented_control(
            "Mode",
            _MODES,
            format_func=_MODES.__getitem__,
            required=True,
            key="chosen_mode",
            on_change=lambda: state.update(mode=state.chosen_mode),
            label_visibility="collapsed",
        )
        or "answer"
    )


def _choose_inspected(latest: list[Answer], asker: Asker) -> None:
    """Open the last turn after a search, or when a slider moves, so that its effect is seen."""
    ids, under = [each.id for each in latest], (asker.profile, asker.filters)
    if ids and state.get("shown_under", under) != under:
        state.inspected = state.inspected if state.get("inspected") in ids else ids[-1]
        state.is_live = True
    state.shown_under = under
    if ids and not unfinished(state.conversation) and state.pop("opens_next", False):
        state.update(inspected=ids[-1], is_live=False)


def _keep_typed() -> None:
    """The box forgets its text when the run is restarted, as it is whenever a job ends."""
    state.unasked = state.typed


def _show_start(asker: Asker) -> None:
    st.write("Ask a question. Each sentence of the answer is checked against its sources.")
    if DEMO_COLLECTION in service.stats().collections:
        for example in _EXAMPLES:
            st.button(example, on_click=asker.ask, args=[example])


def _handoffs(conversation: int) -> list[Handoff]:
    return [each for each in service.handoffs().handoffs if each.conversation == conversation]


@st.fragment(run_every=2)
def _await_a_person(conversation: int, turns: int, is_pausing: bool) -> None:
    is_same = is_pausing == any(each.is_pausing for each in _handoffs(conversation))
    if not is_same or sum(map(len, service.turns(conversation))) != turns:
        st.rerun()
    if is_pausing:
        note("The assistant is paused. A person replies, and resumes it, on the Review page.")


def _page() -> None:
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Chat", anchor=False)
    if not service.conversations(ConversationsRequest()).conversations and welcome_if_empty(
        service
    ):
        return
    with st.container():
        conversation = choose_conversation(service)
    if conversation:
        with header:
            show_menu(service, conversation)
    with st.bottom:
        mode = _choose_mode()
    # Not in that block, or the page would not scroll.
    st.chat_input(
        "Ask your documents",
        key="typed",
        on_submit=_keep_typed,
        accept_file=True,
        file_type=_IMAGES,
        max_upload_size=10,
    )
    filters = choose_filters(service)
    model_panel(service)
    idle = dict.fromkeys(ANSWER_SLIDERS, "No effect on a search.")
    idle |= {"gate": "No effect on a search: only an answer can be refused."}
    profile = profile_sliders(service, idle if mode == "search" else {})
    asker = Asker(service, mode, profile, filters)
    if typed := state.pop("unasked", None):
        with st.bottom, shown_errors():
            image = typed.files[0].getvalue() if typed.files else None
            if image is None:
                service.check_question(typed.text)
            asker.ask(typed.text, image)
            st.rerun()
    # In this order: a turn that ends meanwhile is then shown twice for a moment, and never lost.
    waiting = unfinished(state.conversation)
    turns = service.turns(conversation.id) if conversation else []
    _choose_inspected([each[-1] for each in turns], asker)
    redone = {each.redo: each for each in waiting if not each.error}
    for group in turns:
        if again := redone.get(group[-1].id):
            waiting.remove(again)
            show_pending(state.conversation, again)
        else:
            show_turn(group, asker, is_last=group is turns[-1] and not waiting)
    was_interrupted = conversation and show_interrupted(conversation.id, asker.ask)
    for turn in waiting:
        show_pending(state.conversation, turn)
    if conversation and (queued := _handoffs(conversation.id)):
        _await_a_person(conversation.id, sum(map(len, turns)), queued[-1].is_pausing)
    if not (turns or waiting or was_interrupted):
        _show_start(asker)


_page()
