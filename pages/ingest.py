"""Ingest: add files, see what became of each, and open or delete them."""

import streamlit as st

from pages.components.job_status import is_busy
from pages.components.language_advice import advise_on_language
from pages.components.progress import say_if_cancelled
from pages.components.text import note, shown_errors
from pages.components.welcome import offer_demo
from pages.shell.access import open_service
from pages.views.ingest.add_files import choose_options, show_folders, show_upload
from pages.views.ingest.outcomes import show_outcomes
from pages.views.ingest.stored_files import follow_files, show_stored

service = open_service()

st.title("Ingest", anchor=False)
with st.container():
    say_if_cancelled()
    if notice := st.session_state.pop("notice", None):
        note(notice, "success")
    advise_on_language(service)
files, options = service.files().files, choose_options(service)
is_limited = service.caller.is_limited  # then the server's folders are out of reach
upload_tab, *folder_tabs = st.tabs(["Upload"] if is_limited else ["Upload", "Folder"])
with upload_tab, shown_errors():
    show_upload(service, files, options)
for folder_tab in folder_tabs:
    with folder_tab, shown_errors():
        show_folders(service, options)
with st.container(), shown_errors():
    show_outcomes(service, options.password)
if files:
    show_stored(service, files, options)
elif not (is_busy() or is_limited):
    with st.container(border=True):
        offer_demo()
if is_busy() or service.watched_folders():
    follow_files(service, len(files))
