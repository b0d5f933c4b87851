"""Keys: making and revoking them."""

import streamlit as st

from pages.components.text import note, plain, shown_errors, small
from rag.core.config.server import ROLES
from rag.serve.host import HOST
from rag.serve.messages.system import KeyRequest, NewKeyRequest
from rag.serve.operations import Service


def show(service: Service) -> None:
    """List the keys, and offer to make one."""
    need = "needs a key" if HOST.needs_login else "answers only on this computer, and needs no key"
    st.write(
        f"This server {need}. A **readonly** key searches and asks through the "
        "[API](/api/docs); **user** also changes content and opens the pages; **admin** has this "
        "page too."
    )
    with (
        st.form("key", clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Who or what it is for")
        role = st.selectbox("Role", ROLES, ROLES.index("user"), width=160)
        is_asked = st.form_submit_button("Make a key", type="primary")
    with st.container(), shown_errors():
        if is_asked:
            st.session_state.new_key = (
                name,
                service.add_key(NewKeyRequest(name=name, role=role)).key,
            )
    if made := st.session_state.get("new_key"):  # kept, since anything may draw the page again
        note(f"The key for {made[0]}. Copy it now. It cannot be shown again.", "success")
        st.code(made[1], language=None)
        st.button("I have copied it", on_click=st.session_state.pop, args=["new_key", None])
    for each in service.keys().keys:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            with st.container(gap=None):
                plain(each.name)
                small(f"{each.role}, since {each.created_at:%d %b %Y}")
            with st.popover("Revoke", key=f"revoking{each.name}"):
                plain("Its tokens and sign-ins end too.")
                if st.button("Yes, revoke", f"revoke{each.name}", type="primary"):
                    service.revoke_key(KeyRequest(name=each.name))
                    st.rerun()
