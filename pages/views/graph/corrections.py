"""Corrections: suggested merges, and the edits so far."""

from typing import Any

import streamlit as st

from pages.components.text import plain, small
from pages.views.graph.common import make_edit
from rag.text.humanize import pluralize
from rag.workbench import Workbench

_LISTED = 100


def show(workbench: Workbench, _filters: dict[str, Any]) -> None:
    """List what may be merged, and what can be undone."""
    edits, (left, right) = workbench.edits, st.columns(2, gap="large")
    with right:
        st.subheader("Your edits", anchor=False)
        listed = edits.listing()[::-1]
        small(
            "They hold through re-ingestion, and searches follow them."
            if listed
            else "None yet. Click an entity or a link to correct it."
        )
        for edit in listed if listed[_LISTED:] and st.toggle("Show all") else listed[:_LISTED]:
            with st.container(horizontal=True, vertical_alignment="center"):
                plain(str(edit))
                st.button("Undo", f"undo{edit.id}", on_click=make_edit, args=[edits.undo, edit.id])
    with left:
        st.subheader("Suggested merges", anchor=False)
        with st.spinner("Comparing names"):
            suggestions = edits.suggestions(limit=12)
        if not suggestions:
            small("No two names seem to mean the same.")
        for each in suggestions:
            pair = (each.entity.key, each.into.key)
            with st.container(border=True, gap="xsmall"):
                plain(f"{each.entity.name} → {each.into.name}")
                sizes = f"{each.entity.passages} and {pluralize(each.into.passages, 'passage')}"
                small(f"{each.reason} Cosine {each.cosine:.2f}; in {sizes}.")
                with st.container(horizontal=True):
                    for label, action in (("Merge", edits.merge), ("Keep apart", edits.keep_apart)):
                        st.button(label, f"{label}{pair}", on_click=make_edit, args=[action, *pair])
