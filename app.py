"""`streamlit run app.py` serves the pages, and the API under /api, from one process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from rag.serve.api import app_options
from rag.serve.host import HOST


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    with HOST.serving(st.get_option("server.address") or "", st.get_option("server.port")):
        yield


app = st.App(
    Path(__file__).parent / "pages" / "shell" / "router.py", lifespan=_lifespan, **app_options(HOST)
)
