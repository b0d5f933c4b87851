"""People: letting in those who have signed in through a provider."""

import streamlit as st

from pages.components.tables import one_page
from pages.components.text import plain, shown_errors, small
from pages.views.system.grants import choose_grant
from rag.core.access import Person, limit_in_words
from rag.serve.messages.access import GrantPersonRequest, PersonIdRequest
from rag.serve.operations import Service


def show(service: Service) -> None:
    """List the people, with those who wait for a role first."""
    st.write(
        "Whoever tries to sign in is listed here, and sees nothing until you give them a role. "
        "Anybody can choose any name, so ask them first when they tried."
    )
    for each in one_page(service.people().people, "first_person"):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            _show_person(service, each)


def _show_person(service: Service, person: Person) -> None:
    with st.container(gap=None):
        plain(
            person.name if person.email in ("", person.name) else f"{person.name} ({person.email})"
        )
        since = f"through {person.provider} since {person.created_at:%d %b %Y %H:%M}"
        small(", ".join(filter(None, (person.role or "Waiting", limit_in_words(person), since))))
    label = "Change" if person.role else "Give a role"
    with st.popover(label), st.form(f"grant{person.id}", border=False), shown_errors():
        grant = choose_grant(service, person.id, person)
        if st.form_submit_button("Save", type="primary"):
            service.grant_person(GrantPersonRequest(id=person.id, no_limit=True, **dict(grant)))
            st.rerun()
    with st.popover("Remove", key=f"removing{person.id}"), shown_errors():
        plain("Their sign-ins end too.")
        if st.button("Yes, remove", f"remove{person.id}", type="primary"):
            service.remove_person(PersonIdRequest(id=person.id))
            st.rerun()
