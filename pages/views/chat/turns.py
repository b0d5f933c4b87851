"""A stored turn, and what can be done with it."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, get_args

import streamlit as st

from pages.components.answers import show_answer
from pages.components.inspector.panel import Inspector
from pages.components.sliders import apply_profile
from pages.components.text import callback, note, plain, small
from pages.views.chat.ask import Asker
from pages.views.chat.scope import show_scope
from rag.answer.result import STOPPED, Answer, DeskLayer
from rag.conversation.transcript import memo_of
from rag.serve.messages.chat import FeedbackRequest
from rag.serve.operations import Service
from rag.text.humanize import excerpt, pluralize

_THUMBS: dict[int, Literal["down", "up"]] = {0: "down", 1: "up"}  # as st.feedback numbers them

state = st.session_state


def show_turn(versions: Sequence[Answer], asker: Asker, *, is_last: bool) -> None:
    """Show a question and its latest answer, with the earlier ones folded away."""
    *earlier, answer = versions
    if answer.question:
        with st.chat_message("user"):
            plain(answer.question)
    with st.chat_message("assistant"):
        if answer.layer in get_args(DeskLayer) or (
            answer.layer == "clarify" and not answer.choices and not answer.parts
        ):
            show_answer(answer, str(answer.id))
            return
        if answer.rewrite:
            small("Understood as: " + " · ".join(answer.rewrite.splitlines()))
        show_scope(answer, asker)
        show_answer(answer, str(answer.id), is_last=is_last)
        if is_last:
            _offer_choices(answer, asker)
        if answer.flag is not None:
            note(f"Flagged. {answer.flag}", "warning")
        _show_actions(answer, asker)
        _show_labels(answer, asker.service)
        if earlier:
            with st.expander(pluralize(len(earlier), "earlier answer")):
                for each in reversed(earlier):
                    with st.container(border=True):
                        show_answer(each, str(each.id))
                        if each.flag is not None:
                            note(f"Flagged. {each.flag}", "warning")
        if state.get("inspected") == answer.id:
            _show_inspector(answer, asker)


def _offer_choices(answer: Answer, asker: Asker) -> None:
    if choices := next((part.choices for part in answer.leaves if part.choices), ()):
        with st.container(horizontal=True):
            for number, choice in enumerate(choices, start=1):
                st.button(f"Use {number}", on_click=asker.ask, args=[choice.document])


def _show_actions(answer: Answer, asker: Asker) -> None:
    key = answer.id
    with st.container(horizontal=True, vertical_alignment="center"):
        state[f"inspect{key}"] = state.get("inspected") == key
        st.toggle("Why these passages", key=f"inspect{key}", on_change=_inspect, args=[key])
        if answer.sources and st.button("Show in graph", f"graph{key}", type="tertiary"):
            state.update(graph_turn=key, graph_pane="Explore", selected=[])
            st.switch_page("../graph_explorer.py")
        if answer.layer == "searched":
            return
        _thumbs(answer, asker.service)
        has_failed = STOPPED in answer.notes or (
            answer.layer == "quoted" and answer.mode != "quote"
        )
        st.button(
            "Retry" if has_failed else "Regenerate",
            f"redo{key}",
            "Answers again under the present mode, model and sliders. This answer is kept.",
            on_click=asker.redo,
            args=[answer, answer.rewrite],
            type="tertiary",
        )
        with (
            st.popover("Edit", type="tertiary", key=f"edit{key}"),
            st.form(f"rewrite{key}", border=False),
        ):
            st.text_area(
                "What to search for, a line for each part",
                answer.standalone,
                key=f"meant{key}",
                width=420,
            )
            st.form_submit_button(
                "Answer this",
                on_click=lambda: asker.redo(answer, state[f"meant{key}"]),
                type="primary",
            )
        with st.popover("Copy", type="tertiary", key=f"copy{key}"):
            st.code(memo_of(answer), None, wrap_lines=True, width=520)
        _offer_flag(answer, asker)


def _offer_flag(answer: Answer, asker: Asker) -> None:
    key, flag = answer.id, partial(asker.service.flag_turn, answer.id or 0)
    with (
        st.popover("Flag", type="tertiary", key=f"flag{key}"),
        st.form(f"flagging{key}", border=False),
    ):
        st.text_area("What is wrong with it?", answer.flag or "", key=f"comment{key}", width=420)
        with st.container(horizontal=True):
            st.form_submit_button(
                "Save the flag", on_click=lambda: flag(state[f"comment{key}"]), type="primary"
            )
            if answer.flag is not None:
                st.form_submit_button("Take it off", on_click=callback(flag, None))


def _inspect(key: int) -> None:
    state.update(inspected=key if state[f"inspect{key}"] else None, is_live=False)


def _show_inspector(answer: Answer, asker: Asker) -> None:
    """Show the turn as it was, until a slider moves or the user asks to see it under them."""
    parts = {f"{n}. {part.question}": part for n, part in enumerate(answer.leaves, start=1)}
    is_live, now = state.get("is_live", False), (asker.profile, asker.filters)
    with st.container(border=True, key="inspector"):
        name = st.selectbox("Part", parts, key=f"part{answer.id}") if answer.parts else min(parts)
        own = (parts[name].trace.profile, parts[name].trace.filters)
        key = f"{answer.id}-{name[0]}"
        Inspector(asker.service, parts[name], key, *(now if is_live else own)).show()
    if now != own:
        with st.container(horizontal=True):
            label = "Show it as it was" if is_live else "Rank it under the sidebar's settings"
            st.button(label, on_click=state.update, kwargs={"is_live": not is_live})
            st.button(
                "Ask again with the sidebar's settings", on_click=asker.ask, args=[answer.topic]
            )
            if asker.profile != own[0]:
                st.button("Move the sliders to this turn's", on_click=apply_profile, args=[own[0]])


def _thumbs(answer: Answer, service: Service) -> None:
    key = f"thumb{answer.id}"

    def rate() -> None:
        service.feedback(FeedbackRequest(turn=answer.id or 0, thumb=_THUMBS.get(state[key])))

    thumb = service.chat_labels(answer).thumb
    state[key] = None if thumb is None else int(thumb)
    st.feedback("thumbs", key=key, on_change=rate)


def _show_labels(answer: Answer, service: Service) -> None:
    """Under a rated answer, show its question's labels, so that a wrong one can be taken off."""
    question_set, question, thumb = service.chat_labels(answer)
    if thumb is None:
        return
    otherwise = "for you to mark its evidence." if question.answerable else "as unanswerable."
    how = "with this evidence:" if question.labels else otherwise
    small(f"Kept in the question set {question_set}, {how}")
    for number, label in enumerate(question.labels):
        text, button = st.columns([4, 1], vertical_alignment="center")
        with text:
            small(f"{label.document}: “{excerpt(label.quote, 120)}”")
        remove = callback(service.remove_label, answer, label)
        button.button(
            "Not evidence", f"unlabel{answer.id}-{number}", on_click=remove, width="stretch"
        )
