"""An answer: its text first, then its sources and how it was made."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from pages.components.text import as_passage, note, small
from rag.answer.render import as_html, findings, provenance
from rag.answer.result import LOW_CONFIDENCE, Answer, Claim, Media, NearMiss, Source
from rag.core.errors import LEAVING
from rag.core.review import OPEN_CONFLICT
from rag.text.humanize import list_some
from rag.text.prices import price_of

_STANDINGS = {
    "stored": "",
    "changed": ' <span class="tl-flag">source changed</span>',
    "deleted": ' <span class="tl-flag">source deleted</span>',
}


def show_text(text: str, sources: Sequence[Source], key: str, claims: Sequence[Claim] = ()) -> None:
    """Show an answer's text, or as much as has arrived. A citation opens its source."""
    numbers = {source.number for source in sources}

    def cite(number: int) -> str:
        link = f'<a class="tl-cite" href="#source-{key}-{number}">[{number}]</a>'
        return link if number in numbers else f"[{number}]"

    st.html(f'<div class="tl-answer" dir="auto">{as_html(text, cite, claims)}</div>')


def show_sources(sources: Sequence[Source], key: str, answer: Answer | None = None) -> None:
    """List sources that open at a click. Those of a finished `answer` say if they were cited."""
    rows = {source: _source(source, key, answer) for source in sources}
    unused = [rows.pop(each) for each in sources if answer and not each.cited]
    if unused and rows:
        summary = f"{len(unused)} more that the model read and did not cite"
        unused = [f'<details class="tl-more"><summary>{summary}</summary>', *unused, "</details>"]
    if sources:
        st.html("".join([*rows.values(), *unused]))


def show_answer(answer: Answer, key: str, *, is_last: bool = False) -> None:
    """Show an answer with its sources, checks and notes. Only the last tells of a missing LLM."""
    if answer.text:
        text = f"## {answer.text}" if answer.short_answer else answer.text  # its first line
        show_text(text, answer.sources, key, answer.claims)
    if answer.media:
        st.html("".join(map(_media, answer.media)))
    show_sources(answer.sources, key, answer)
    if misses := [miss for part in answer.leaves for miss in part.near_misses]:
        st.html("".join(map(_near_miss, misses)))
    small(provenance(answer))
    if found := findings(answer):
        is_whole = all(claim.verdict != "unsupported" for claim in answer.claims)
        note("\n".join(found), "info" if is_whole else "warning")
    for remark in answer.notes if is_last else answer.own_notes:
        is_warning = remark.startswith((OPEN_CONFLICT, LOW_CONFIDENCE, LEAVING))
        note(remark, "warning" if is_warning else "info")


def _media(media: Media) -> str:
    """An image is fetched only once it is opened, since its host would learn of the question."""
    address = escape(media.address)
    if not media.address.lower().startswith(("http://", "https://")):
        return f'<div class="tl-media">{media.kind.capitalize()}: {address}</div>'
    if media.kind == "url":
        link = f'<a href="{address}" target="_blank" rel="noreferrer">{address}</a>'
        return f'<div class="tl-media">{link}</div>'
    return (
        f'<details class="tl-media"><summary>Show the image {address}</summary><img loading="lazy" '
        f'referrerpolicy="no-referrer" src="{address}" alt="It could not be loaded."></details>'
    )


def _source(source: Source, key: str, answer: Answer | None) -> str:
    passage, place, page = source.passage, source.passage.place, ""
    if price := price_of(passage.metadata):
        place = f"{price} · {place}"
    if passage.is_shared:
        place += f", in {passage.store}"
    if answer:
        results = (result for part in answer.leaves for result in part.trace.results)
        also_in = next((each.also_in for each in results if each.passage.id == passage.id), ())
        place += f", also in {list_some(also_in, most=3)}" if also_in else ""
        place += "" if source.cited else " (not cited)"
    if answer and answer.id and passage.is_in_pdf and source.standing == "stored":
        address = f"/api/turns/{answer.id}/sources/{source.number}/page"
        page = (
            f'<a href="{address}" target="_blank"><img class="tl-page" loading="lazy" '
            f'src="{address}" alt="Page {passage.page}. If it is not drawn, click for why."></a>'
        )
    text = as_passage(passage.text or "Its text was purged.", source.quotes)
    return (
        f'<details class="tl-source"><summary><span class="tl-cite">[{source.number}]</span> '
        f'{escape(passage.context)} <span class="tl-small">{escape(place)}</span>'
        f'{_STANDINGS[source.standing]}</summary><div class="tl-opened" '
        f'id="source-{key}-{source.number}">{text}{page}</div></details>'
    )


def _near_miss(miss: NearMiss) -> str:
    passage = miss.passage
    return (
        f'<details class="tl-source tl-miss"><summary>Near miss, {miss.score:.3f}: '
        f'{escape(passage.context)} <span class="tl-small">{escape(passage.place)}</span></summary>'
        f"{as_passage(passage.text or 'Its text was purged.')}</details>"
    )
