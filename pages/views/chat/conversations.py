"""Choosing a conversation, and what can be done with the open one."""

from functools import partial
from typing import Literal

import streamlit as st

from pages.components.text import callback, distinct, note, shown_errors, small
from pages.views.chat.pending_turns import unfinished
from rag.core.conversations import Conversation
from rag.serve.messages.chat import ConversationRequest, ConversationsRequest, TranscriptRequest
from rag.serve.operations import Service
from rag.text.humanize import excerpt, pluralize

_DOWNLOADS: dict[Literal["md", "pdf"], str] = {
    "md": "Download as Markdown",
    "pdf": "Download as PDF",
}

state = st.session_state


def choose_conversation(service: Service) -> Conversation | None:
    """Return the open conversation: the one that a link names, or that the sidebar has."""
    known = {each.id: each for each in _listing(service)}
    if (linked := st.query_params.get("conversation")) not in (None, state.get("linked")):
        state.conversation = next((id_ for id_ in known if str(id_) == linked), None)
        if state.conversation is None:
            note("That link's conversation is not here. It may have been deleted.", "warning")
    current = known.get(state.get("conversation") or 0)
    state.chosen = state.conversation = current and current.id
    _link(state.conversation)
    with st.sidebar:
        slot = st.container()
        with st.container(horizontal=True, vertical_alignment="center", gap="small", wrap=False):
            st.button("New", on_click=state.update, kwargs={"conversation": None})
            text = st.text_input(
                "Search conversations", placeholder="Search them", label_visibility="collapsed"
            )
        found = [each.id for each in _listing(service, text)] if text else list(known)
        with st.container():
            if text:
                small(f"{pluralize(len(found), 'conversation')} found, and listed above.")
    labels = distinct({id_: _label(each) for id_, each in reversed(known.items())})
    slot.selectbox(
        "Conversation",
        [id_ for id_ in known if id_ in found or id_ == state.conversation],
        None,
        labels.__getitem__,
        key="chosen",
        on_change=lambda: state.update(conversation=state.chosen),
        placeholder="New conversation",
    )
    return current


def _listing(service: Service, text: str = "") -> list[Conversation]:
    return service.conversations(ConversationsRequest(text=text)).conversations


def _transcript(service: Service, conversation: int, to: Literal["md", "pdf"]) -> bytes:
    return service.transcript(TranscriptRequest(conversation=conversation, format=to)).content


def _link(conversation: int | None) -> None:
    """Have the browser's address name a conversation."""
    state.linked = conversation and str(conversation)
    if state.linked != st.query_params.get("conversation"):
        st.query_params.from_dict({"conversation": state.linked} if state.linked else {})


def show_menu(service: Service, conversation: Conversation) -> None:
    """Offer to rename, tag, share, export, clear and delete a conversation."""
    id_ = conversation.id
    with st.popover("Rename or tag"), st.form(f"naming{id_}", border=False):
        title = st.text_input("Title", excerpt(conversation.title, 80), max_chars=80)
        tags = st.text_input("Tags, with commas between", ", ".join(conversation.tags))
        if st.form_submit_button("Save the changes", type="primary"):
            with shown_errors():
                service.rename_conversation(
                    id_, title, filter(None, map(str.strip, tags.split(",")))
                )
                st.rerun()
    with st.popover("Export"):
        for to, label in _DOWNLOADS.items():
            content = partial(_transcript, service, id_, to)
            st.download_button(
                label, content, f"conversation-{id_}.{to}", on_click="ignore", width="stretch"
            )
        small("This link reopens it on this computer:")
        st.code(f"{st.context.url or ''}?conversation={id_}", None, wrap_lines=True)
    with st.popover("Remove", key=f"removing{id_}"):
        small("Neither can be undone. Thumbs stay in their question set.")
        for label, remove in (("Clear its turns", False), ("Delete the conversation", True)):
            st.button(label, on_click=callback(_remove, service, id_, remove), width="stretch")


def _remove(service: Service, conversation: int, is_whole: bool) -> None:
    for turn in unfinished(conversation):
        turn.stop.set()
        turn.ended.wait()
        turn.error = ""
    if is_whole:
        service.delete_conversation(ConversationRequest(conversation=conversation))
    else:
        service.clear_conversation(conversation)


def _label(conversation: Conversation) -> str:
    marks = [f"#{tag}" for tag in conversation.tags]
    if conversation.flags:
        marks.append("(flagged)")
    return " ".join([excerpt(conversation.title, 60) or "Untitled", *marks])
