"""Keys: making, limiting and revoking them."""

import streamlit as st

from pages.components.text import note, plain, shown_errors, small
from pages.views.system.grants import choose_grant
from rag.core.access import limit_in_words
from rag.core.config.server import ApiKey
from rag.serve.host import HOST
from rag.serve.messages.access import GrantKeyRequest, KeyRequest, NewKeyRequest
from rag.serve.operations import Service


def show(service: Service) -> None:
    """List the keys, and offer to make one."""
    need = "needs a key" if HOST.needs_login else "answers only on this computer, and needs no key"
    st.write(
        f"This server {need}. A **readonly** key searches and asks, here or through the "
        "[API](/api/docs); **user** also changes content; **admin** sees everything, and has this "
        "page too."
    )
    with st.form("key", clear_on_submit=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Who or what it is for")
            grant = choose_grant(service, "new")
        is_asked = st.form_submit_button("Make a key", type="primary")
    with st.container(), shown_errors():
        if is_asked:
            key = service.add_key(NewKeyRequest(name=name, **dict(grant))).key
            st.session_state.new_key = name, key
    if made := st.session_state.get("new_key"):  # kept, since anything may draw the page again
        note(f"The key for {made[0]}. Copy it now. It cannot be shown again.", "success")
        st.code(made[1], language=None)
        st.button("I have copied it", on_click=st.session_state.pop, args=["new_key", None])
    for each in service.keys().keys:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            _show_key(service, each)


def _show_key(service: Service, key: ApiKey) -> None:
    with st.container(gap=None):
        plain(key.name)
        small(
            ", ".join(
                filter(None, (key.role, limit_in_words(key), f"since {key.created_at:%d %b %Y}"))
            )
        )
    with st.popover("Change"), st.form(f"grant{key.name}", border=False), shown_errors():
        grant = choose_grant(service, f"key {key.name}", key)
        if st.form_submit_button("Save", type="primary"):
            service.grant_key(GrantKeyRequest(name=key.name, no_limit=True, **dict(grant)))
            st.rerun()
    with st.popover("Revoke", key=f"revoking{key.name}"), shown_errors():
        plain("Its tokens and sign-ins end too.")
        if st.button("Yes, revoke", f"revoke{key.name}", type="primary"):
            service.revoke_key(KeyRequest(name=key.name))
            st.rerun()
