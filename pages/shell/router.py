"""The script that Streamlit runs for every page.

It stands apart from the pages because a `pages` folder beside it would let deep links skip it.
"""

from pathlib import Path

import streamlit as st

from pages.shell.ingesting import continue_ingest, is_ingesting
from pages.shell.text import problem
from rag.core.errors import ThroughlineError

_HERE = Path(__file__).parent

# Neither the app nor a page gets a Material icon: as a favicon, one is fetched from the internet.
st.set_page_config(page_icon=str(_HERE / "icon.svg"), layout="wide")
st.logo(str(_HERE / "icon.svg"), size="large")
st.html(_HERE / "style.css")
ingest_page = st.Page("../ingest.py", title="Ingest")
page = st.navigation(
    [
        st.Page("../chat.py", title="Chat", default=True),
        ingest_page,
        st.Page("../graph_explorer.py", title="Graph Explorer"),
        st.Page("../evaluation.py", title="Evaluation"),
    ]
)
st.set_page_config(page_title=f"{page.title} · Throughline")
top = st.container()
try:
    page.run()
    if is_ingesting():
        with top:
            report = continue_ingest()
        if report.ok or page.title == ingest_page.title:
            st.rerun()
        st.switch_page(ingest_page)
except ThroughlineError as error:
    problem(str(error))
