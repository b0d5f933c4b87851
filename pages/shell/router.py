"""The script that Streamlit runs for every page.

It stands apart from the pages because a `pages` folder beside it would let deep links skip it.
"""

import logging
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from pages.components.job_status import show_jobs
from pages.components.text import note, problem
from pages.shell.access import caller, open_service
from rag.core.config.server import Role
from rag.core.errors import ModelMismatchError, ThroughlineError
from rag.serve.api.sign_in import OUT
from rag.serve.auth.access import OWNER
from rag.serve.host import HOST

_HERE = Path(__file__).parent

# Neither the app nor a page gets a Material icon: as a favicon, one is fetched from the internet.
st.set_page_config(page_icon=str(_HERE / "icon.svg"), layout="wide")
st.logo(str(_HERE / "icon.svg"), size="large")
st.html(_HERE / "style.css")
with st.container(key="guards"):
    script = (_HERE / "guards.js").read_text(encoding="utf-8")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
ingest_page = st.Page("../ingest.py", title="Ingest")
pages_and_roles: list[tuple[StreamlitPage, Role]] = [
    (st.Page("../chat.py", title="Chat", default=True), "readonly"),
    (ingest_page, "user"),
    (st.Page("../compare.py", title="Compare"), "readonly"),
    (st.Page("../graph_explorer.py", title="Graph Explorer"), "readonly"),
    (st.Page("../evaluation.py", title="Evaluation"), "user"),
    (st.Page("../review.py", title="Review"), "user"),
    (st.Page("../system.py", title="System"), "admin"),
]
page = st.navigation([each for each, role in pages_and_roles if caller().has(role)])
st.set_page_config(page_title=f"{page.title} · Throughline")
if caller() is not OWNER:
    st.sidebar.html(f'<a class="tl-small" href="{OUT}" target="_self">Sign out</a>')
try:
    with st.container():
        if leaving := open_service().privacy_warning():
            note(leaving, "warning")
        show_jobs(with_outcomes=page.title != ingest_page.title)
    page.run()
except ModelMismatchError as error:
    problem(str(error))
    if caller().has("admin"):
        st.button("Switch it in the background", type="primary", on_click=HOST.switch_model)
except ThroughlineError as error:
    problem(str(error))
except Exception:  # Streamlit would log its message, which may quote a document
    logging.getLogger("pages").exception("A page failed")
    problem("That failed unexpectedly. See the app's log.")
