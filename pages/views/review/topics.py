"""Topics: the summary entries."""

import streamlit as st

from pages.components.tables import one_page
from pages.components.text import plain, small
from pages.views.review.common import offer_review
from rag.serve.operations import Service
from rag.text.humanize import list_some, pluralize


def show(service: Service) -> None:
    """Show each summary with the entries that it cites."""
    reply = service.topics()
    with st.container(horizontal=True, vertical_alignment="center"):
        offer_review(service, "Refresh now")
        small(
            f"{service.settings.review.topic_entries} or more FAQ entries or articles on a topic "
            f"get a summary, which counts {reply.boost} times for an overview question."
        )
    if not reply.topics:
        st.write("No topic has a summary.")
    for topic in one_page(reply.topics, "first_topic"):
        with st.container(border=True, gap="xsmall"):
            plain(topic.title, "tl-lead")
            plain(topic.text, "tl-passage")
            how = f"Written by {topic.model}, and checked" if topic.model else "Quoted"
            entries = pluralize(len(topic.cites), "record")
            small(f"{how}. From {entries} of {topic.collection}: {list_some(topic.cites)}.")
