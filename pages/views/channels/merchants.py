"""Adding a merchant, changing its collections, and deleting it."""

import streamlit as st

from pages.components.text import shown_errors, small
from rag.serve.messages.access import MerchantRequest, SaveMerchantRequest
from rag.serve.operations import Service

_NEW = "A new one"


def offer_merchants(service: Service) -> None:
    """Show the form of a new merchant, or of one that is chosen."""
    known = {each.name: each for each in service.merchants().merchants}
    small("A merchant's people see only its collections. Give them keys on the System page.")
    before = known.get(st.selectbox("Which merchant", [_NEW, *known]) if known else _NEW)
    own, shared = (before.collections, before.shared) if before else ((), ())
    names = sorted({*service.collection_kinds(), *own, *shared})
    with st.form(f"merchant {before}", border=False), shown_errors():
        name = before.name if before else st.text_input("Its name", placeholder="acme-shop").strip()
        request = SaveMerchantRequest(
            name=name,
            collections=(
                *st.multiselect("Its own collections", names, own, accept_new_options=True),
            ),
            shared=(*st.multiselect("Shared ones, which it only reads", names, shared),),
            release=bool(before) and st.checkbox("Release those left out to the default merchant"),
        )
        if st.form_submit_button("Save the merchant", type="primary"):
            service.save_merchant(request)
            st.session_state.open_merchant = name
            st.rerun()
        if before and st.form_submit_button("Delete the merchant"):
            service.delete_merchant(MerchantRequest(name=name))
            st.rerun()
