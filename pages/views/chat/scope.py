"""The documents that a question was taken to mean, and a way to choose others."""

from dataclasses import replace

import streamlit as st

from pages.components.text import distinct, small
from pages.views.chat.ask import Asker
from rag.answer.result import Answer
from rag.serve.messages.cards import CardsRequest


def show_scope(answer: Answer, asker: Asker) -> None:
    """Show the scope above an answer. A change answers the turn again."""
    scopes = [scope for part in answer.leaves if (scope := part.trace.scope) and scope.documents]
    if not scopes or (answer.layer == "refused" and not any(each.is_firm for each in scopes)):
        return
    with st.container(horizontal=True, vertical_alignment="center", key=f"scope{answer.id}"):
        small(" ".join(dict.fromkeys(scope.in_words for scope in scopes)))
        if answer.layer == "searched":
            return
        popover = st.popover(
            "Change", type="tertiary", key=f"rescope{answer.id}", on_change="rerun"
        )
        if popover.open:
            with popover:
                best = {each.passage.location for scope in scopes for each in scope.best}
                _offer_documents(answer, asker, best)


def _offer_documents(answer: Answer, asker: Asker, best: set[str]) -> None:
    cards = asker.service.cards(CardsRequest(collection=asker.filters.collection)).cards
    labels, key = distinct({card.location: card.label for card in cards}), f"within{answer.id}"

    def answer_within() -> None:
        filters = asker.filters.replace(document=st.session_state[key])
        replace(asker, filters=filters).redo(answer, answer.rewrite)

    everywhere = replace(asker, profile=asker.profile.replace(scope=0))
    with st.form(f"scoping{answer.id}", border=False, width=520):
        chosen = [location for location in labels if location in best]
        st.multiselect("Documents", labels, chosen, labels.__getitem__, key=key)
        with st.container(horizontal=True):
            st.form_submit_button("Answer from these", on_click=answer_within, type="primary")
            st.form_submit_button(
                "Search all documents", on_click=everywhere.redo, args=[answer, answer.rewrite]
            )
