"""Showing text as text.

Streamlit's labels, alerts and Markdown fetch the images that a text names and read $…$ as LaTeX.
Whatever comes from a document, a user or a model is shown through these functions instead.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Literal, TypeVar, TypeVarTuple

import streamlit as st

from rag.core.documents import Passage
from rag.core.errors import ThroughlineError
from rag.text.humanize import excerpt

Key = TypeVar("Key")
Arguments = TypeVarTuple("Arguments")
Tone = Literal["info", "success", "warning"]

_TABLE = re.compile(r"^\|.*\|\n(?P<rule>\|[-:| ]+\|)(?:\n\|.*\|)+$", re.MULTILINE)
_ROW = re.compile(r".+")
_CELL = re.compile(r"(?<=\|)(?:\\\||[^|])*(?=\|)")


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


@contextmanager
def shown_errors() -> Iterator[None]:
    """Show a block's error where it arose, and go on with the page."""
    try:
        yield
    except ThroughlineError as error:
        problem(str(error))


def callback(
    operation: Callable[[*Arguments], object], *arguments: *Arguments
) -> Callable[[], None]:
    """Make a widget's callback that calls an operation, and shows its error if it fails."""

    def call() -> None:
        with shown_errors():
            operation(*arguments)

    return call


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
        start, end = max(start, position), min(end, len(text))
        if start < end:
            html += f"{escape(text[position:start])}<mark>{escape(text[start:end])}</mark>"
            position = end
    return html + escape(text[position:])


def as_passage(text: str, spans: Sequence[tuple[int, int]] = ()) -> str:
    """Return a passage as HTML, with its tables as tables and some stretches marked."""

    def part(start: int, end: int) -> str:
        return highlighted(
            text[start:end], [(first - start, last - start) for first, last in spans]
        )

    html, position = "", 0
    for table in _TABLE.finditer(text):
        rows = (r for r in _ROW.finditer(text, *table.span()) if r.span() != table.span("rule"))
        cells = ((part(*c.span()) for c in _CELL.finditer(text, *row.span())) for row in rows)
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in cells)
        html += part(position, table.start()).rstrip()
        html += f'<div class="tl-table"><table>{body}</table></div>'
        position = table.end()
    return f'<div class="tl-text tl-passage">{html}{part(position, len(text))}</div>'
