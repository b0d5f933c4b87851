"""Choosing a conversation, and what can be done with the open one."""

from functools import partial

import streamlit as st

from pages.components.text import distinct, note, shown_errors, small
from pages.views.chat.pending_turns import unfinished
from rag.conversation.history import History
from rag.core.conversations import Conversation
from rag.text.humanize import excerpt, pluralize

state = st.session_state


def choose_conversation(history: History) -> Conversation | None:
    """Return the open conversation: the one that a link names, or that the sidebar has."""
    known = {each.id: each for each in history.listing()}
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
        found = [each.id for each in history.listing(text)] if text else list(known)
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


def _link(conversation: int | None) -> None:
    """Have the browser's address name a conversation."""
    state.linked = conversation and str(conversation)
    if state.linked != st.query_params.get("conversation"):
        st.query_params.from_dict({"conversation": state.linked} if state.linked else {})


def show_menu(history: History, conversation: Conversation) -> None:
    """Offer to rename, tag, share, export, clear and delete a conversation."""
    id_ = conversation.id
    with st.popover("Rename or tag"), st.form(f"naming{id_}", border=False):
        title = st.text_input("Title", excerpt(conversation.title, 80), max_chars=80)
        tags = st.text_input("Tags, with commas between", ", ".join(conversation.tags))
        if st.form_submit_button("Save the changes", type="primary"):
            with shown_errors():
                history.rename(id_, title)
                history.tag(id_, filter(None, map(str.strip, tags.split(","))))
                st.rerun()
    with st.popover("Export"):
        for label, to in (("Download as Markdown", "md"), ("Download as PDF", "pdf")):
            content = partial(history.export, id_, to)
            st.download_button(
                label, content, f"conversation-{id_}.{to}", on_click="ignore", width="stretch"
            )
        small("This link reopens it on this computer:")
        st.code(f"{st.context.url or ''}?conversation={id_}", None, wrap_lines=True)
    with st.popover("Remove", key=f"removing{id_}"):
        small("Neither can be undone. Thumbs stay in their question set.")
        for label, remove in (("Clear its turns", False), ("Delete the conversation", True)):
            st.button(label, on_click=_remove, args=[history, id_, remove], width="stretch")


def _remove(history: History, conversation: int, is_whole: bool) -> None:
    for turn in unfinished(conversation):
        turn.stop.set()
        turn.ended.wait()
        turn.error = ""
    history.delete(conversation) if is_whole else history.clear(conversation)


def _label(conversation: Conversation) -> str:
    marks = [*(f"#{tag}" for tag in conversation.tags), *["(flagged)"] * bool(conversation.flags)]
    return " ".join([excerpt(conversation.title, 60) or "Untitled", *marks])
