"""Gaps: the questions that went unanswered, and the ways to close them."""

import streamlit as st

from pages.components.tables import one_page
from pages.components.text import plain, shown_errors, small
from pages.views.review.common import conclude
from rag.core.records import DOCUMENTS, FAQ
from rag.core.review import CAUSES, Gap
from rag.serve.messages.review import AnswerGapRequest, ItemRequest
from rag.serve.operations import Service
from rag.text.humanize import excerpt, list_some, pluralize


def show(service: Service) -> None:
    """List the gaps, most often asked first."""
    gaps = service.gaps().gaps
    if not gaps:
        st.write(
            "There are no open gaps. Refusals, failed checks, missed parts of questions, "
            "thumbs-down and handoffs gather here."
        )
        return
    small(f"{pluralize(len(gaps), 'gap')}. Write the answer, or add documents and ask again.")
    for gap in one_page(gaps, "first_gap"):
        with st.container(border=True), shown_errors():
            _show_gap(service, gap)


def _show_gap(service: Service, gap: Gap) -> None:
    with st.container(gap="xsmall"):
        plain(gap.question, "tl-lead")
        causes = ", ".join(f"{count} {CAUSES[cause]}" for cause, count in gap.causes.items())
        place = f" in {gap.collection}" if gap.collection else ""
        last = f"{gap.last_asked:%d %b %H:%M}"
        small(f"Asked {pluralize(gap.count, 'time')}{place}, last on {last}: {causes}.")
        if others := [f"“{excerpt(each, 90)}”" for each in gap.wordings[1:]]:
            small(f"Also asked as {list_some(others, most=4)}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        is_writing = st.toggle("Write the answer", key=f"writing{gap.id}")
        is_rerun = st.button("Ask again", f"rerun{gap.id}", type="tertiary")
        if st.button("Dismiss", f"dismiss{gap.id}", type="tertiary"):
            service.dismiss_gap(ItemRequest(id=gap.id))
            conclude("Dismissed. If it is asked again, it comes back.", "info")
    if is_rerun:
        with st.spinner("Asking again"):
            rerun = service.rerun_gap(ItemRequest(id=gap.id))
        asked, said = rerun.reply.question, excerpt(rerun.reply.answer, 400)
        if rerun.closed:
            conclude(f"The gap is closed. The answer is now: {said}")
        conclude(f"The gap is still open. To “{asked}” the reply is: {said}", "warning")
    if is_writing:
        _write(service, gap)


def _write(service: Service, gap: Gap) -> None:
    kinds = service.collection_kinds()
    homes = [name for name, kind in kinds.items() if kind == FAQ]
    own = [gap.collection] if kinds.get(gap.collection) in (FAQ, DOCUMENTS) else []
    with st.form(f"entry{gap.id}", border=False):
        question = st.text_input("Question", gap.question)
        text = st.text_area("Answer", help="Given word for word, as a fixed reply.")
        wordings = gap.wordings
        if wordings[1:]:
            wordings = (*st.multiselect("It answers these wordings", wordings, wordings),)
        first, second, third = st.columns(3)
        names = list(dict.fromkeys([*own, *homes, *(service.viewer.own_collections or [FAQ])]))
        names = [each for each in names if each not in service.viewer.shared]
        collection = first.selectbox("Collection", names, accept_new_options=True)
        links, images = second.text_input("Links"), third.text_input("Addresses of images")
        if st.form_submit_button("Save as an FAQ entry", type="primary"):
            request = AnswerGapRequest(
                id=gap.id,
                text=text,
                question=question,
                wordings=wordings,
                collection=collection,
                links=tuple(links.split()),
                images=tuple(images.split()),
            )
            with st.spinner("Saving"):
                saved = service.answer_gap(request).record_id
            is_whole = set(gap.wordings) <= {question, *wordings}
            outcome = "The gap is closed." if is_whole else "The other wordings stay open."
            conclude(f"{outcome} The entry {saved} in {collection} is the fixed reply.")
