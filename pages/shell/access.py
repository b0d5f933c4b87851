"""Who is using the pages, and the operations that they may call."""

import streamlit as st

from rag.core.config.server import ROLES
from rag.serve.api.guard import ROLE_HEADER
from rag.serve.auth.access import OWNER, Caller
from rag.serve.host import HOST
from rag.serve.operations import Service


def caller() -> Caller:
    """Return the one who signed in, or the owner where nobody has to."""
    role = st.context.headers.get(ROLE_HEADER)
    return next(
        (Caller(each, HOST.settings.server.folders) for each in ROLES if each == role), OWNER
    )


def open_service() -> Service:
    """Return the operations for the one who is using the page."""
    return HOST.service(caller())
