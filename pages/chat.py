"""Chat: ask, read the answer and its sources, and see why each passage was found."""

import streamlit as st

from pages.shell.answers import show_answer, show_text
from pages.shell.filters import choose_filters
from pages.shell.progress import until_done
from pages.shell.scores import show_scores
from pages.shell.sliders import profile_sliders
from pages.shell.text import plain, small
from pages.shell.welcome import DEMO_COLLECTION, welcome_if_empty
from rag.answer.result import Answer
from rag.core.filters import Filters
from rag.core.profile import Profile
from rag.serve.hosting import HOST
from rag.text.phrasing import excerpt

_EXAMPLES = (
    "Where did the leader of Project Kestrel earn her doctorate?",
    "Who owns the company that supplies the gearbox for Project Kestrel?",
    "What is the nightly hotel cap for field work?",
)

workbench = HOST.workbench()
state = st.session_state


def _choose_conversation() -> None:
    titles = {each.id: excerpt(each.title, 60) for each in workbench.conversations()}
    options = [None, *titles]
    current = state.get("conversation")
    state.chosen = state.conversation = current if current in options else None
    st.sidebar.selectbox(
        "Conversation",
        options,
        key="chosen",
        on_change=lambda: state.update(conversation=state.chosen),
        format_func=lambda id_: titles.get(id_, "New conversation"),
        placeholder="New conversation",
    )


def _queue(question: str) -> None:
    state.queued = question


def _show_turn(answer: Answer, profile: Profile, filters: Filters, *, is_latest: bool) -> None:
    with st.chat_message("user"):
        plain(answer.question)
    with st.chat_message("assistant"):
        show_answer(answer)
        if is_latest and (profile, filters) != (answer.trace.profile, answer.trace.filters):
            _show_reranked(answer.question, profile, filters)
        elif answer.trace.candidates:
            with st.expander("Why these passages"):
                show_scores(answer.trace)


def _show_reranked(question: str, profile: Profile, filters: Filters) -> None:
    with st.container(border=True):
        small("The settings have changed since this answer. The passages would now rank like this.")
        show_scores(workbench.search(question, profile=profile, **dict(filters)))
        st.button("Answer again with these settings", on_click=_queue, args=[question])


def _answer(question: str, profile: Profile, filters: Filters) -> None:
    with st.chat_message("user"):
        plain(question)
    with st.chat_message("assistant"):
        slot, pieces = st.empty(), []

        def show(piece: str) -> None:
            pieces.append(piece)
            with slot:
                show_text("".join(pieces))

        with st.spinner("Reading your documents"), until_done("queued"):
            answer = workbench.ask(question, profile=profile, on_text=show, **dict(filters))
            state.conversation = workbench.record(answer, conversation=state.conversation)
    st.rerun()


def _show_start() -> None:
    st.write("Ask a question. The answer cites its sources, and every score is shown.")
    if DEMO_COLLECTION in workbench.stats().collections:
        for example in _EXAMPLES:
            st.button(example, on_click=_queue, args=[example])


def _page() -> None:
    st.title("Chat", anchor=False)
    if not workbench.conversations() and welcome_if_empty(workbench):
        return
    _choose_conversation()
    filters = choose_filters(workbench)
    profile = profile_sliders(workbench)
    if typed := st.chat_input("Ask your documents"):
        _queue(typed)
    question = state.get("queued")
    answers = workbench.answers(state.conversation) if state.conversation else []
    for answer in answers:
        _show_turn(answer, profile, filters, is_latest=answer is answers[-1] and not question)
    if question:
        _answer(question, profile, filters)
    elif not answers:
        _show_start()


_page()
