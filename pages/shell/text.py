"""Showing text as text.

Streamlit's labels, alerts and Markdown fetch the images that a text names and read $…$ as LaTeX.
Whatever comes from a document, a user or a model is shown through these functions instead.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from html import escape
from typing import Literal, TypeVar

import streamlit as st

from rag.core.documents import Passage
from rag.text.phrasing import excerpt

Key = TypeVar("Key")
Tone = Literal["info", "success", "warning"]


def plain(text: str, style: str = "") -> None:
    """Show text as it is."""
    st.html(f'<div class="tl-text {style}">{escape(text)}</div>')


def small(text: str) -> None:
    """Show a caption."""
    plain(text, "tl-small")


def note(text: str, tone: Tone = "info") -> None:
    """Show a boxed remark."""
    st.html(f'<div class="tl-text tl-note tl-{tone}" role="status">{escape(text)}</div>')


def problem(text: str) -> None:
    """Show an error."""
    st.html(f'<div class="tl-text tl-note tl-error" role="alert">{escape(text)}</div>')


def distinct(labels: Mapping[Key, str]) -> dict[Key, str]:
    """Number the labels that repeat, since Streamlit tells a list's options apart by label."""
    seen: Counter[str] = Counter()
    numbered = {}
    for key, label in labels.items():
        seen[label] += 1
        numbered[key] = f"{label} ({seen[label]})" if seen[label] > 1 else label
    return numbered


def choose_passage(label: str, passages: Iterable[Passage], key: str) -> Passage | None:
    """Let the user choose a passage, if there are any."""
    by_id = {passage.id: passage for passage in passages}
    names = distinct({id_: _label(passage) for id_, passage in by_id.items()})
    chosen = st.selectbox(label, list(by_id), format_func=names.__getitem__, key=key)
    return None if chosen is None else by_id[chosen]


def _label(passage: Passage) -> str:
    return f"{excerpt(passage.context or passage.document, 60)}: {excerpt(passage.text, 60)}"


def highlighted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Return a text as HTML, with some stretches marked."""
    html, position = "", 0
    for start, end in sorted(spans):
        html += f"{escape(text[position:start])}<mark>{escape(text[start:end])}</mark>"
        position = end
    return html + escape(text[position:])
