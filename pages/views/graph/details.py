"""An entity or a link, up close, with the ways to correct it."""

from collections.abc import Callable, Sequence
from html import escape

import streamlit as st

from pages.components.text import small
from pages.views.graph.common import centre_on, find_entity, make_edit, show_edge
from rag.core.graph import TYPES, Edge, Entity
from rag.serve.messages import graph as m
from rag.serve.messages.records import Facts
from rag.serve.operations import Service
from rag.text.humanize import excerpt, list_some, pluralize

_LISTED = 6

state = st.session_state


def show_entity(service: Service, entity: Entity, expand: Callable[[str], None] | None) -> None:
    """Describe an entity."""
    facts = service.graph.about(entity.key)
    st.html(f'<h3 class="tl-entity">{escape(entity.name)}</h3>')
    aliases = f"\nAlso called {list_some(facts.aliases, most=5)}." if facts.aliases else ""
    places = (
        f"{pluralize(entity.passages, 'passage')} of {pluralize(len(facts.documents), 'document')}"
    )
    small(f"{entity.type.capitalize()}, in {places}.{aliases}")
    with st.container(horizontal=True, gap="small"):
        if expand and entity.more:
            st.button(
                f"Show {entity.more:,} more"
                if entity.more <= 15
                else f"Show 15 of {entity.more:,} more",
                on_click=expand,
                args=[entity.name],
            )
        if entity.distance or not expand:
            st.button("Centre on it", on_click=centre_on, args=[entity.name])
    with st.expander("Correct it"):
        _offer_edits(service, facts)
    for document, sentence in list(facts.documents.items())[:3]:
        quote, place = escape(excerpt(sentence, 220)), escape(document)
        st.html(
            f'<div class="tl-text tl-quoted tl-edge">{quote}'
            f'<div class="tl-small">{place}</div></div>'
        )


def show_links(service: Service, edges: Sequence[Edge]) -> None:
    """Give the evidence for each link between two entities."""
    reject, source, target = service.reject_link, edges[0].source, edges[0].target
    for number, edge in enumerate(edges[:_LISTED]):
        show_edge(edge)
        if len({each.label for each in edges}) > 1:
            st.button(
                "Reject this one",
                f"reject{number}",
                on_click=make_edit,
                args=[reject, m.RejectRequest(source=source, target=target, label=edge.label)],
                type="tertiary",
            )
    if edges[_LISTED:]:
        small(f"And {len(edges) - _LISTED} more, which the table below has.")
    st.button(
        "Reject: they are not linked",
        on_click=make_edit,
        args=[reject, m.RejectRequest(source=source, target=target)],
    )


def _offer_edits(service: Service, facts: Facts) -> None:
    offers = {
        "Merge": _merge,
        "Split": _split,
        "Rename": _rename,
        "Retype": _retype,
        "Add a link": _link,
        "Hide": _hide,
    }
    chosen = st.pills(
        "Correction", offers, default="Merge", required=True, label_visibility="collapsed"
    )
    offers[chosen](service, facts)


def _merge(service: Service, facts: Facts) -> None:
    if other := find_entity(service, "Merge it into", f"into{facts.entity.key}"):
        st.button(
            "Merge them",
            on_click=make_edit,
            args=[service.merge_entities, m.MergeRequest(entity=facts.entity.key, into=other.key)],
            type="primary",
        )


def _split(service: Service, facts: Facts) -> None:
    key = facts.entity.key
    if facts.aliases:
        alias = st.selectbox("A name that means something else", facts.aliases)
        st.button(
            "Split the name off",
            on_click=make_edit,
            args=[service.split_entity, m.SplitRequest(entity=alias)],
        )
    if len(facts.documents) > 1:
        document = st.selectbox("A document that means a namesake", facts.documents)
        st.text_input("The namesake's name", f"{facts.entity.name} (2)", key=f"namesake{key}")
        st.button(
            "Split the namesake off",
            on_click=lambda: make_edit(
                service.split_entity,
                m.SplitRequest(entity=key, document=document, name=state[f"namesake{key}"]),
            ),
        )
    elif not facts.aliases:
        small("It has one name and one document, so there is nothing to split.")


def _rename(service: Service, facts: Facts) -> None:
    key = facts.entity.key
    st.text_input("New name", facts.entity.name, key=f"name{key}")
    st.button(
        "Rename it",
        on_click=lambda: make_edit(
            service.rename_entity, m.RenameRequest(entity=key, name=state[f"name{key}"])
        ),
        type="primary",
    )


def _retype(service: Service, facts: Facts) -> None:
    types = list(dict.fromkeys([facts.entity.type, *TYPES, *service.graph.types()]))
    chosen = st.selectbox("Type", types, accept_new_options=True)
    st.button(
        "Set the type",
        on_click=make_edit,
        args=[service.retype_entity, m.RetypeRequest(entity=facts.entity.key, type=chosen)],
        type="primary",
    )


def _link(service: Service, facts: Facts) -> None:
    key = facts.entity.key
    st.text_input("Label", key=f"label{key}", placeholder="works for")
    if other := find_entity(service, "To", f"to{key}"):
        st.button(
            "Add the link",
            on_click=lambda: make_edit(
                service.link_entities,
                m.LinkRequest(source=key, label=state[f"label{key}"], target=other.key),
            ),
            type="primary",
        )


def _hide(service: Service, facts: Facts) -> None:
    small("It leaves the graph, and no search follows it. Its words are still found.")
    st.button(
        "Hide it",
        on_click=make_edit,
        args=[service.hide_entity, m.EntityRequest(entity=facts.entity.key)],
        type="primary",
    )
