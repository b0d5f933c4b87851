"""The sliders that make a profile. Their values last from page to page."""

from collections.abc import Collection
from typing import Any, NamedTuple

import streamlit as st

from pages.shell.text import note
from rag.core.profile import BUILT_IN, Profile
from rag.workbench import Workbench

_PROFILES = (
    "What the sliders start from. **default** follows chains from passage to passage; **classic** "
    "fuses by rank, reranks and varies; **hybrid** is dense and BM25 alone."
)


class _Slider(NamedTuple):
    field: str
    label: str
    low: Any
    high: Any
    step: Any
    help: str


_SLIDERS = (
    _Slider("top_k", "Passages (top-k)", 1, 20, 1, "How many passages an answer may draw on."),
    _Slider("dense_weight", "Dense weight", 0.0, 1.0, 0.05, "Likeness of meaning."),
    _Slider("bm25_weight", "BM25 weight", 0.0, 1.0, 0.05, "Shared words."),
    _Slider("graph_weight", "Graph weight", 0.0, 1.0, 0.05, "Entities that the question names."),
    _Slider(
        "floor",
        "Floor",
        0.0,
        1.0,
        0.01,
        "A passage whose cosine is lower gets nothing from the dense lane. Other lanes can still "
        "find it. 0 is off.",
    ),
    _Slider(
        "gate",
        "Gate",
        0.0,
        1.0,
        0.01,
        "The question is refused when the cross-encoder scores the best passages lower than this. "
        "0 never refuses.",
    ),
)


def profile_sliders(workbench: Workbench, *, idle: Collection[str] = ()) -> Profile:
    """Draw the sliders, and return their profile. Those in `idle` do nothing on this page."""
    state = st.session_state
    # Streamlit forgets a widget on a page that lacks it, so the values are kept apart.
    kept = state.setdefault("slider_values", {})
    state.setdefault("profile_name", state.get("kept_profile_name", "default"))
    default = workbench.profile(state.profile_name)

    def reset() -> None:
        chosen = workbench.profile(state.profile_name)
        state.update({slider.field: getattr(chosen, slider.field) for slider in _SLIDERS})

    with st.sidebar:
        st.subheader("Retrieval", anchor=False)
        state.kept_profile_name = st.selectbox(
            "Profile", BUILT_IN, key="profile_name", on_change=reset, help=_PROFILES
        )
        for field, label, low, high, step, explanation in _SLIDERS:
            initial = getattr(default, field)
            state.setdefault(field, kept.get(field, initial))
            kept[field] = st.slider(
                label,
                low,
                max(high, initial),
                step=step,
                key=field,
                help="This has no effect on this page." if field in idle else explanation,
                disabled=field in idle,
            )
        st.button("Reset", on_click=reset)
        if any(value for field, value in kept.items() if field.endswith("_weight")):
            return default.replace(**kept)
        note("With every weight at 0 nothing can be found, so the usual weights apply.", "warning")
    return default.replace(**{f: value for f, value in kept.items() if not f.endswith("_weight")})
