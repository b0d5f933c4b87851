"""Topics: the summary entries."""

import streamlit as st

from pages.components.text import plain, small
from pages.views.review.common import offer_review, one_page
from rag.retrieve.stages.business_rules import SUMMARY_BOOST
from rag.text.humanize import list_some, pluralize
from rag.workbench import Workbench


def show(workbench: Workbench) -> None:
    """Show each summary with the entries that it cites."""
    with st.container(horizontal=True, vertical_alignment="center"):
        offer_review(workbench, "Refresh now")
        small(
            f"{workbench.settings.review.topic_entries} or more FAQ entries or articles on a topic "
            f"get a summary, which counts {SUMMARY_BOOST} times for an overview question."
        )
    if not (topics := workbench.topics.listing()):
        st.write("No topic has a summary.")
    for topic in one_page(topics, "first_topic"):
        with st.container(border=True, gap="xsmall"):
            plain(topic.title, "tl-lead")
            plain(topic.text, "tl-passage")
            how = f"Written by {topic.model}, and checked" if topic.model else "Quoted"
            entries = pluralize(len(topic.cites), "record")
            small(f"{how}. From {entries} of {topic.collection}: {list_some(topic.cites)}.")
