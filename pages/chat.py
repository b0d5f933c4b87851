"""Chat: ask, read the answer and its sources, and see why each passage was found."""

from functools import partial

import streamlit as st

from pages.shell.answers import show_answer, show_text
from pages.shell.filters import choose_filters
from pages.shell.inspector import Inspector
from pages.shell.progress import until_done
from pages.shell.sliders import apply_profile, profile_sliders
from pages.shell.text import distinct, plain, small
from pages.shell.welcome import DEMO_COLLECTION, welcome_if_empty
from rag.answer.result import Answer
from rag.core.filters import Filters
from rag.core.profile import Profile
from rag.evaluate.question_sets import FROM_CHAT
from rag.evaluate.ratings import rating_of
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
    oldest_first = reversed(workbench.conversations())
    titles = dict(reversed(distinct({c.id: excerpt(c.title, 60) for c in oldest_first}).items()))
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


def _show_turn(answer: Answer, key: str, profile: Profile, filters: Filters) -> None:
    with st.chat_message("user"):
        plain(answer.question)
    with st.chat_message("assistant"):
        show_answer(answer)
        with st.container(horizontal=True, vertical_alignment="center"):
            state[f"inspect{key}"] = state.get("inspected") == key
            st.toggle("Why these passages", key=f"inspect{key}", on_change=_inspect, args=[key])
            if answer.layer != "searched":
                _thumbs(answer, f"thumb{key}")
        _show_labels(answer, key)
        if state.get("inspected") == key:
            _show_inspector(answer, key, profile, filters)


def _inspect(key: str) -> None:
    state.update(inspected=key if state[f"inspect{key}"] else None, is_live=False)


def _show_inspector(answer: Answer, key: str, profile: Profile, filters: Filters) -> None:
    """Show the turn as it was, until a slider moves or the user asks to see it under them."""
    own = (answer.trace.profile, answer.trace.filters)
    is_live = state.get("is_live", False)
    with st.container(border=True):
        Inspector(workbench, answer, key, *((profile, filters) if is_live else own)).show()
    if (profile, filters) != own:
        with st.container(horizontal=True):
            label = "Show it as it was" if is_live else "Rank it under the sidebar's settings"
            st.button(label, on_click=state.update, kwargs={"is_live": not is_live})
            st.button(
                "Ask again with the sidebar's settings", on_click=_queue, args=[answer.question]
            )
            if profile != own[0]:
                st.button("Move the sliders to this turn's", on_click=apply_profile, args=[own[0]])


def _thumbs(answer: Answer, key: str) -> None:
    def rate() -> None:
        workbench.question_sets.rate(answer, None if state[key] is None else bool(state[key]))

    rating = rating_of(workbench.question_sets.from_chat(answer.question), answer)
    state[key] = int(rating.thumb) if rating else None
    st.feedback("thumbs", key=key, on_change=rate)


def _show_labels(answer: Answer, key: str) -> None:
    """Under a rated answer, show its question's labels, so that a wrong one can be taken off."""
    sets = workbench.question_sets
    question = sets.from_chat(answer.question)
    if not rating_of(question, answer):
        return
    otherwise = "for you to mark its evidence." if question.answerable else "as unanswerable."
    how = "with this evidence:" if question.labels else otherwise
    small(f"Kept in the question set {FROM_CHAT}, {how}")
    for number, label in enumerate(question.labels):
        text, button = st.columns([4, 1], vertical_alignment="center")
        with text:
            small(f"{label.document}: “{excerpt(label.quote, 120)}”")
        remove = partial(sets.unlabel, answer.question, [label])
        button.button("Not evidence", f"unlabel{key}-{number}", on_click=remove, width="stretch")


def _answer(question: str, number: int, profile: Profile, filters: Filters) -> None:
    with st.chat_message("user"):
        plain(question)
    with st.chat_message("assistant"):
        slot, pieces = st.empty(), []

        def show(piece: str) -> None:
            pieces.append(piece)
            with slot:
                show_text("".join(pieces))

        options = {"profile": profile, **dict(filters)}
        with st.spinner("Reading your documents"), until_done("queued"):
            if state.search_only:
                answer = Answer.of_search(workbench.search(question, **options))
            else:
                answer = workbench.ask(question, on_text=show, **options)
            state.conversation = workbench.record(answer, conversation=state.conversation)
    state.inspected = f"{state.conversation}-{number}" if state.search_only else None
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
    st.sidebar.toggle("Search only, with no answer", key="search_only")
    filters = choose_filters(workbench)
    idle = {"gate": "No effect on a search: only an answer can be refused."}
    profile = profile_sliders(workbench, idle if state.search_only else {})
    if typed := st.chat_input("Ask your documents"):
        _queue(typed)
    answers = workbench.answers(state.conversation) if state.conversation else []
    keys = [f"{state.conversation}-{number}" for number in range(len(answers))]
    # Moving a slider opens the latest turn, unless another is open, so that its effect is seen.
    if state.get("shown_under", (profile, filters)) != (profile, filters) and keys:
        state.inspected = state.inspected if state.get("inspected") in keys else keys[-1]
        state.is_live = True
    state.shown_under = (profile, filters)
    for answer, key in zip(answers, keys, strict=True):
        _show_turn(answer, key, profile, filters)
    if question := state.get("queued"):
        _answer(question, len(answers), profile, filters)
    elif not answers:
        _show_start()


_page()
