"""`streamlit run app.py` serves the pages, and the API under /api, from one process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Mount

from rag.serve.api import create_api
from rag.serve.guard import LocalOnly
from rag.serve.hosting import HOST


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    with HOST.serving(st.get_option("server.port")):
        yield


app = st.App(
    Path(__file__).parent / "pages" / "shell" / "router.py",
    routes=[Mount("/api", app=create_api(HOST.workbench))],
    middleware=[Middleware(LocalOnly)],
    lifespan=_lifespan,
)
