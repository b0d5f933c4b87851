"""Corrections: suggested merges, and the edits so far."""

import streamlit as st

from pages.components.text import plain, small
from pages.views.graph.common import make_edit
from rag.core.filters import GraphFilterOptions
from rag.serve.messages import graph as m
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_LISTED = 100


def show(service: Service, _filters: GraphFilterOptions) -> None:
    """List what may be merged, and what can be undone."""
    left, right = st.columns(2, gap="large")
    with right:
        st.subheader("Your edits", anchor=False)
        listed = service.graph_edits().edits[::-1]
        small(
            "They hold through re-ingestion, and searches follow them."
            if listed
            else "None yet. Click an entity or a link to correct it."
        )
        for edit in listed if listed[_LISTED:] and st.toggle("Show all") else listed[:_LISTED]:
            with st.container(horizontal=True, vertical_alignment="center"):
                plain(str(edit))
                st.button(
                    "Undo",
                    f"undo{edit.id}",
                    on_click=make_edit,
                    args=[service.undo_edit, m.UndoRequest(id=edit.id)],
                )
    with left:
        st.subheader("Suggested merges", anchor=False)
        with st.spinner("Comparing names"):
            suggestions = service.suggest_merges(m.SuggestionsRequest(limit=12)).suggestions
        if not suggestions:
            small("No two names seem to mean the same.")
        for each in suggestions:
            pair = entity, into = each.entity.key, each.into.key
            actions = {
                "Merge": (service.merge_entities, m.MergeRequest(entity=entity, into=into)),
                "Keep apart": (
                    service.keep_entities_apart,
                    m.KeepApartRequest(entity=entity, other=into),
                ),
            }
            with st.container(border=True, gap="xsmall"):
                plain(f"{each.entity.name} → {each.into.name}")
                sizes = f"{each.entity.passages} and {pluralize(each.into.passages, 'passage')}"
                small(f"{each.reason} Cosine {each.cosine:.2f}; in {sizes}.")
                with st.container(horizontal=True):
                    for label, action in actions.items():
                        st.button(label, f"{label}{pair}", on_click=make_edit, args=action)
