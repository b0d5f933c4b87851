"""What the panes share: finding an entity, the filters, making an edit, and where to go next."""

from collections.abc import Callable
from html import escape
from typing import TypeVar

import streamlit as st

from pages.components.filters import kept
from pages.components.text import distinct, note, problem, small
from rag.core.errors import NotFoundError, ThroughlineError
from rag.core.filters import GraphFilterOptions
from rag.core.graph import ORIGINS, Edge, Edit, Entity
from rag.serve.messages import Request
from rag.serve.messages.graph import UndoRequest
from rag.serve.operations import Service
from rag.text.humanize import pluralize

EditRequest = TypeVar("EditRequest", bound=Request)

state = st.session_state


def centre_on(name: str) -> None:
    """Explore from an entity. Call it from a widget's callback."""
    state.update(graph_pane="Explore", centre=name, centre_pick=None)
    state.update(selected=[], expanded={}, graph_turn=None)


def as_it_is_now(service: Service, name: str | None) -> Entity | None:
    """Return what an entity has become after any edits, unless it has left the graph."""
    try:
        return service.graph.about(name).entity if name else None
    except NotFoundError:
        return None


def find_entity(service: Service, label: str, key: str, *, default: bool = False) -> Entity | None:
    """Let the user type a name and pick among the matches; by `default`, the most mentioned."""
    match, pick = f"{key}_match", f"{key}_pick"  # the pick outlasts edits, and the list itself
    text = st.text_input(
        label,
        key=key,
        placeholder="A name, or part of one",
        on_change=lambda: state.update({pick: None}),
        persist_state="session",
    )
    if not (text or default):
        return None
    if not (found := {each.key: each for each in service.graph.search(text, limit=40)}):
        small(f"No entity's name is like “{text}”." if text else "No names were found in the text.")
        return None
    if picked := found.get(state.get(pick, "")) or as_it_is_now(service, state.get(pick)):
        found.setdefault(picked.key, picked)
    state[match] = picked.key if picked else next(iter(found))
    labels = {k: f"{e.name} ({pluralize(e.passages, 'passage')})" for k, e in found.items()}
    title = f"{label}: matches" if text else "Most mentioned"
    return found[
        st.selectbox(
            title,
            found,
            format_func=labels.__getitem__,
            key=match,
            on_change=lambda: state.update({pick: state[match]}),
            label_visibility="hidden",
        )
    ]


def choose_graph_filters(service: Service) -> GraphFilterOptions:
    """Draw the sidebar's filters."""
    paths = distinct({file.location: file.path for file in service.files().files})
    choices = service.graph_filters()
    with st.sidebar:
        st.subheader("Show only", anchor=False)
        return {
            "type": st.multiselect("Types", choices.types, **kept("graph_types")),
            "relation": st.multiselect(
                "Relations",
                choices.categories,
                accept_new_options=True,
                **kept("relations", "Any; type words of a label"),
                help="Words that a label must have, or a category of an LLM's links.",
            ),
            "origin": st.multiselect(
                "Links from", ORIGINS, format_func=ORIGINS.__getitem__, **kept("origins")
            ),
            "document": st.multiselect(
                "Documents", paths, format_func=paths.__getitem__, **kept("graph_files")
            ),
            "confidence": st.slider(
                "Least confidence",
                0.0,
                1.0,
                0.0,
                0.05,
                key="graph_confidence",
                persist_state="session",
            ),
        }


def under_filters(filters: GraphFilterOptions) -> str:
    """Return the words that end a sentence about an empty result, if any filter is set."""
    return " under these filters" if any(filters.values()) else ""


def make_edit(edit: Callable[[EditRequest], Edit], request: EditRequest) -> None:
    """Make or undo an edit from a widget's callback, and keep the outcome to be shown."""
    try:
        state.edited = edit(request)
    except ThroughlineError as error:
        state.edit_error = str(error)


def show_last_edit(service: Service) -> None:
    """Say what the last edit of this visit did, and offer to undo it."""
    if error := state.pop("edit_error", None):
        problem(error)
    elif (edit := state.get("edited")) and edit in service.graph_edits().edits:
        with st.container(horizontal=True, vertical_alignment="center"):
            note(f"{edit}.", "success")
            st.button(
                "Undo",
                "undo_last",
                on_click=make_edit,
                args=[service.undo_edit, UndoRequest(id=edit.id)],
            )
    elif edit:
        note(f"Undone: {state.pop('edited')}.")


def show_edge(edge: Edge) -> None:
    """Show an edge, its sentence, and where it came from."""
    quote = f'<div class="tl-quoted">{escape(" ".join(edge.evidence.split()))}</div>'
    if not edge.evidence:
        quote = ""
    st.html(
        f'<div class="tl-text tl-edge"><strong>{escape(str(edge))}</strong>'
        f'{quote}<div class="tl-small">{escape(edge.provenance)}</div></div>'
    )
