"""Showing text as text.

Streamlit's labels, alerts and Markdown fetch the images that a text names and read $…$ as LaTeX.
Whatever comes from a document, a user or a model is shown through these functions instead.
"""

from collections.abc import Iterable
from html import escape
from typing import Literal

import streamlit as st

from rag.core.documents import Passage
from rag.text.phrasing import excerpt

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


def passage_label(passage: Passage) -> str:
    """Name a passage in a list of options, which Streamlit shows as text."""
    return f"{excerpt(passage.context or passage.document, 60)}: {excerpt(passage.text, 60)}"


def highlighted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Return a text as HTML, with some stretches marked."""
    html, position = "", 0
    for start, end in sorted(spans):
        html += f"{escape(text[position:start])}<mark>{escape(text[start:end])}</mark>"
        position = end
    return html + escape(text[position:])
