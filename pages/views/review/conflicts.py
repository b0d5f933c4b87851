"""Conflicts: two passages side by side, and which of them prevails."""

import streamlit as st

from pages.components.tables import one_page
from pages.components.text import as_passage, callback, plain, small
from pages.views.review.common import offer_review
from rag.core.review import Conflict, Ruling, Side
from rag.serve.messages.review import RulingRequest
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_FINDERS = {"numbers": "comparing numbers", "entailment": "the entailment model"}


def show(service: Service) -> None:
    """Show the open conflicts, and then those that have a ruling."""
    found, states = service.conflicts_in_full()
    with st.container(horizontal=True, vertical_alignment="center"):
        offer_review(service, "Check now")
        small(
            f"Passages: {states['conflict']:,} in conflict, {states['clear']:,} clear, "
            f"{states['not checked']:,} not checked. Catalogues are not compared."
        )
    if not (still_open := [each for each in found if not each.ruling]):
        st.write("There are no open conflicts.")
    for conflict in one_page(still_open, "first_conflict"):
        _show_conflict(service, conflict)
    if settled := [each for each in found if each.ruling]:
        with st.expander(pluralize(len(settled), "ruling")):
            for conflict in one_page(settled, "first_ruling"):
                _show_conflict(service, conflict)


def _show_conflict(service: Service, conflict: Conflict) -> None:
    def offer(label: str, ruling: Ruling | None) -> None:
        request = RulingRequest(id=conflict.id, ruling=ruling)
        st.button(
            label, f"rule{conflict.id}{ruling}", on_click=callback(service.rule_conflict, request)
        )

    with st.container(border=True):
        with st.container(gap="xsmall"):
            plain(conflict.reason, "tl-lead")
            small(f"Found by {_FINDERS.get(conflict.found_by, conflict.found_by)}.")
        sides: dict[Ruling, Side] = {"first": conflict.first, "second": conflict.second}
        for column, (ruling, side) in zip(st.columns(2), sides.items(), strict=True):
            with column.container(height="stretch", vertical_alignment="distribute"):
                with st.container(gap=None):
                    plain(side.passage.context)
                    small(f"{side.passage.place}, in {side.passage.collection}")
                    st.html(as_passage(side.passage.text, [(side.start, side.end)]))
                if not conflict.ruling:
                    offer("This one prevails", ruling)
                else:
                    outcomes = {"both": "Both hold.", ruling: "This one prevails."}
                    plain(outcomes.get(conflict.ruling, "Left out of answers."), "tl-lead")
        offer(*(("Reopen", None) if conflict.ruling else ("They do not conflict", "both")))
