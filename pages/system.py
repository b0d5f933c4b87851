"""System: the state of each part, the requests, backups and checks, and who may come in."""

import streamlit as st

from pages.components.progress import say_if_cancelled
from pages.components.text import note, shown_errors
from pages.shell.access import open_service
from pages.views.system import keys, maintenance, people, status

service = open_service()
panes = {"Status": status.show, "Upkeep": maintenance.show, "Keys": keys.show}
if service.settings.sign_in_names() or service.people().people:
    panes["People"] = people.show

header = st.container(horizontal=True, vertical_alignment="center")
header.title("System", anchor=False)
st.session_state.setdefault("system_pane", "Status")
pane = header.pills("Task", panes, required=True, key="system_pane", label_visibility="collapsed")
with st.container():
    say_if_cancelled()
    if notice := st.session_state.pop("notice", None):
        note(notice, "success")
with shown_errors():
    panes[pane or "Status"](service)
