"""The sidebar's filters."""

from typing import Any

import streamlit as st

from pages.components.text import distinct, note
from rag.core.errors import QueryError
from rag.core.filters import Filters, read_conditions
from rag.core.records import FAQ
from rag.serve.messages.cards import CardsRequest
from rag.serve.operations import Service


def choose_filters(service: Service) -> Filters:
    """Let the user narrow the search to some collections or files."""
    files = service.files().files
    with st.sidebar.expander("Where to search"):
        collections = st.multiselect(
            "Collections", sorted({f.collection for f in files}), **kept("collections")
        )
        kinds = st.multiselect("Kinds", sorted({f.kind for f in files}), **kept("kinds"))
        paths = {
            f.location: f.path for f in files if not collections or f.collection in collections
        }
        locations = st.multiselect(
            "Files", paths, format_func=distinct(paths).__getitem__, **kept("files")
        )
        fields = choose_card_fields(service, Filters(), is_kept=True) | _type_conditions()
        has_entries = any(each.kind == FAQ for each in files)
        drafts = has_entries and st.checkbox(
            "Answer from draft entries too", key="where_drafts", persist_state="session"
        )
    with st.sidebar.container():
        if collections or kinds or locations or fields:
            note("Only part of the knowledge base is searched.")
    return Filters(
        collection=tuple(collections),
        kind=tuple(kinds),
        document=tuple(locations),
        metadata=fields,
        drafts=drafts or None,
    )


def kept(name: str, placeholder: str = "All") -> dict[str, Any]:
    """Return the options of a filter whose value lasts while other pages are visited."""
    return {"key": f"where_{name}", "persist_state": "session", "placeholder": placeholder}


def choose_card_fields(
    service: Service, earlier: Filters, *, is_kept: bool = False
) -> dict[str, tuple[str | bool | int | float, ...]]:
    """Let the user choose documents by their cards."""
    cards = service.cards(CardsRequest()).cards
    options = {
        ("type", "Types"): {card.type.value for card in cards},
        ("parties", "Parties"): {party.name for card in cards for party in card.parties},
        ("period", "Periods"): {card.period.value for card in cards},
    }
    chosen = {
        f"card.{field}": st.multiselect(
            label,
            sorted(values - {""}),
            [x for x in earlier.metadata.get(f"card.{field}", ()) if x in values],
            **(kept(field) if is_kept else {"placeholder": "All"}),
        )
        for (field, label), values in options.items()
        if values - {""}
    }
    return {field: tuple(values) for field, values in chosen.items() if values}


def _type_conditions() -> dict[str, tuple[str | bool | int | float, ...]]:
    typed = st.text_input(
        "Fields and ranges",
        **kept("fields", "price<100; brand=Acme"),
        help="Conditions on records' fields, between semicolons. A date is written 2024-06-30.",
    )
    try:
        conditions = read_conditions(filter(None, map(str.strip, typed.split(";"))))
    except QueryError as error:
        note(f"These conditions are not used: {error}.", "warning")
        return {}
    return {field: tuple(values) for field, values in conditions.items()}
