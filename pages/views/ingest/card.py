"""A file's card: what it was read as, and a form to correct that."""

from html import escape

import streamlit as st

from pages.components.text import shown_errors
from rag.core.cards import Card
from rag.serve.messages.cards import CardRequest, CorrectCardRequest
from rag.serve.operations import Service

_HINTS = {
    "title": "",
    "type": "agreement, annual report, earnings release, policy…",
    "parties": "Names, with ; between them",
    "date": "2024-06-03",
    "period": "2023, or Q2 2023",
}


def show_card(service: Service, card: Card) -> None:
    """Show each field with where it was read."""
    rows = (
        f'<div><div class="tl-small">{field.capitalize()}</div>{escape(fact.value or "–")}'
        f'<div class="tl-small">{fact.source}</div></div>'
        for field, fact in card.facts().items()
    )
    with st.container(border=True):
        st.html(f'<div class="tl-card">{"".join(rows)}</div>')
        with st.expander("Correct its card"), shown_errors():
            _offer_correcting(service, card)


def _offer_correcting(service: Service, card: Card) -> None:
    facts, place = card.facts(), CardRequest(name=card.location, collection=card.collection)
    with st.form(f"card{hash(card)}", border=False):
        typed = {
            field: st.text_input(field.capitalize(), fact.value, placeholder=_HINTS[field])
            for field, fact in facts.items()
        }
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save the card", type="primary")
            is_reset = st.form_submit_button("Read it from the document again")
    if is_saved:
        changes: dict[str, object] = {
            f: text for f, text in typed.items() if text != facts[f].value
        }
        if "parties" in changes:
            changes["parties"] = typed["parties"].split(";")
        service.correct_card(CorrectCardRequest.model_validate(dict(place) | changes))
    elif is_reset:
        service.reset_card(place)
    if is_saved or is_reset:
        st.rerun()
