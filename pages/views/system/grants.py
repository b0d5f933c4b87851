"""Choosing a role, and a limit to some collections or a merchant, for a key or a person."""

import streamlit as st

from rag.core.access import Person
from rag.core.config.server import ROLES, ApiKey
from rag.serve.messages.access import Grant
from rag.serve.operations import Service


def choose_grant(service: Service, key: str, before: ApiKey | Person | None = None) -> Grant:
    """Ask for one, within a form."""
    role = st.selectbox(
        "Role", ROLES, ROLES.index((before.role or "readonly") if before else "user"), key=f"r{key}"
    )
    chosen = list((before and before.collections) or ())
    collections = st.multiselect(
        "Only these collections",
        sorted({*service.collection_kinds(), *chosen}),
        chosen,
        key=f"c{key}",
        placeholder="No limit",
        accept_new_options=True,
    )
    merchant = None
    if names := [each.name for each in service.merchants().merchants]:
        options = list(dict.fromkeys([before.merchant if before else "", "", *names]))
        merchant = st.selectbox("Or a merchant's", options, 0, lambda x: x or "None", key=f"m{key}")
    return Grant(role=role, collections=collections or None, merchant=merchant or "")
