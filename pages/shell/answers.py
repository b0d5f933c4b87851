"""An answer: its text first, then its sources and how it was made."""

import re
from html import escape

import streamlit as st

from pages.shell.text import as_passage, note, small
from rag.answer.result import Answer, Source
from rag.text.phrasing import some_of

_CITATION = re.compile(r"\[\d{1,3}(?:, ?\d{1,3})*\]")
_STANDINGS = {
    "stored": "",
    "changed": ' <span class="tl-flag">source changed</span>',
    "deleted": ' <span class="tl-flag">source deleted</span>',
}
_LAYERS = {
    "generated": "Written by the model from these passages.",
    "quoted": "Quoted word for word from your documents.",
    "refused": "Not answered.",
    "searched": "A search, with no answer.",
}


def show_text(text: str) -> None:
    """Show an answer's text, or as much of it as has arrived."""
    html = _CITATION.sub(r'<span class="tl-cite">\g<0></span>', escape(text))
    st.html(f'<div class="tl-text tl-answer">{html}</div>')


def show_answer(answer: Answer) -> None:
    """Show an answer with its sources and notes."""
    if answer.text:
        show_text(answer.text)
    if answer.sources:
        also_in = {result.passage.id: result.also_in for result in answer.trace.results}
        st.html(
            "".join(
                _source(source, also_in.get(source.passage.id, ())) for source in answer.sources
            )
        )
    small(f"{_LAYERS[answer.layer]} {_gate(answer)}")
    for remark in answer.notes:
        note(remark)


def _gate(answer: Answer) -> str:
    score, needed = answer.gate_score, answer.trace.profile.gate
    if score is None:
        return ""
    if score < needed:
        return f"The best passage scored {score:.3f}, under the gate of {needed:g}."
    return f"Gate score {score:.2f}, against {needed:g} needed."


def _source(source: Source, also_in: tuple[str, ...]) -> str:
    passage = source.passage
    place = passage.document + (f", page {passage.page}" if passage.page else "")
    place += f", also in {some_of(also_in, most=3)}" if also_in else ""
    place += "" if source.cited else " (not cited)"
    return (
        f'<details class="tl-source"><summary><span class="tl-cite">[{source.number}]</span> '
        f'{escape(passage.context)} <span class="tl-small">{escape(place)}</span>'
        f"{_STANDINGS[source.standing]}</summary>"
        f"{as_passage(passage.text or 'Its text was purged.', source.quotes)}</details>"
    )
