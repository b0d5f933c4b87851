"""System: the state of each part, the requests, backups and checks, and the keys."""

import streamlit as st

from pages.components.progress import say_if_cancelled
from pages.components.text import note, shown_errors
from pages.shell.access import open_service
from pages.views.system import keys, maintenance, status

_PANES = {"Status": status.show, "Upkeep": maintenance.show, "Keys": keys.show}

header = st.container(horizontal=True, vertical_alignment="center")
header.title("System", anchor=False)
st.session_state.setdefault("system_pane", "Status")
pane = header.pills("Task", _PANES, required=True, key="system_pane", label_visibility="collapsed")
with st.container():
    say_if_cancelled()
    if notice := st.session_state.pop("notice", None):
        note(notice, "success")
service = open_service()
with shown_errors():
    _PANES[pane or "Status"](service)
