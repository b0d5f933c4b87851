"""Who is using the pages, and the operations that they may call."""

from dataclasses import replace

import streamlit as st

from rag.serve.api.guard import HOLDER_HEADER
from rag.serve.auth.access import OWNER, Caller
from rag.serve.host import HOST
from rag.serve.operations import Service


def caller() -> Caller:
    """Return the one who signed in, as they are now granted, or the owner where nobody has to."""
    holder = st.context.headers.get(HOLDER_HEADER)
    return replace(HOST.credentials.holder(holder), is_signed_in=True) if holder else OWNER


def open_service() -> Service:
    """Return the operations for the one who is using the page."""
    return HOST.service(caller())
