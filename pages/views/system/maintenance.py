"""Looking after the database: backups, the check, exports, purges and the embedding model."""

from typing import get_args

import streamlit as st

from pages.components.job_status import in_background
from pages.components.progress import cancellable
from pages.components.text import note, plain, problem, shown_errors, small
from pages.views.ingest.stored_files import purge
from rag.core.config.settings import ExportFormat
from rag.maintenance.reports import BACKUPS_KEEP_IT
from rag.serve.messages import library as m
from rag.serve.operations import Service
from rag.text.humanize import format_bytes, list_some, pluralize

state = st.session_state


def show(service: Service) -> None:
    """Show each chore in a box of its own."""
    for chore in (_backups, _check, _export, _deleted, _model):
        with st.container(border=True), shown_errors():
            chore(service)


def _backups(service: Service) -> None:
    settings, listing = service.settings, service.backups()
    how = f"Daily, keeping {settings.backup.days} days and the first of each month, in"
    st.markdown("**Backups**")
    small(f"{how if settings.backup.daily else 'By hand only, in'} {listing.folder}")
    backups = {str(each.path): each for each in listing.backups}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.button("Back up now"):
            state.notice = f"Backed up to {service.backup(m.BackupRequest()).path}."
            st.rerun()
        if not backups:
            return
        with st.popover("Restore"):
            names = {p: f"{b.path.name} ({format_bytes(b.size)})" for p, b in backups.items()}
            chosen = st.selectbox("Backup", names, format_func=names.__getitem__)
            plain("Everything goes back to how it was then. The present file is kept beside it.")
            if st.button("Yes, restore", type="primary"):
                aside = service.restore(m.RestoreRequest(file=chosen)).replaced
                state.notice = f"Restored. The file that it replaced is kept as {aside}."
                st.rerun()


def _check(_: Service) -> None:
    st.markdown("**Integrity**")
    with st.container(horizontal=True):
        is_checked, repair = st.button("Check"), st.button("Check and repair")
    if is_checked or repair:
        report = cancellable(lambda service: service.check(m.CheckRequest(repair=repair)))
        for each in report.problems:
            if each.repaired:
                note(f"Repaired: {each.count:,} {each.name}.", "success")
            else:
                problem(f"Found {each.count:,} {each.name}. {each.remedy}")
        if not report.problems:
            note(
                " ".join(
                    [f"Checked {pluralize(report.chunks, 'chunk')}: no problems.", *report.warnings]
                ),
                "success",
            )


def _export(service: Service) -> None:
    st.markdown("**Export**")
    with (
        st.form("export", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        folder = st.text_input("To a new folder", placeholder="~/Documents/export").strip()
        form = st.selectbox("Format", get_args(ExportFormat), width=140)
        is_asked = st.form_submit_button("Export")
    if is_asked and folder:
        rows = service.export(m.ExportRequest(folder=folder, format=form)).files
        note(f"Wrote {list_some(list(rows))}.", "success")
    elif is_asked:
        problem("Type the path of a new folder.")


def _deleted(service: Service) -> None:
    st.markdown("**Deleted, not purged**")
    places = {
        (each.collection, each.location + (f"#{each.record}" if each.record else ""))
        for each in service.deleted()
    }
    if not places:
        small("Nothing.")
        return
    small(f"Old answers and labels may still quote these. {BACKUPS_KEEP_IT}")
    chosen = st.multiselect("To purge", sorted(places), format_func=lambda p: f"{p[1]} (in {p[0]})")
    if st.button("Purge", disabled=not chosen):
        purge(service, chosen)


def _model(service: Service) -> None:
    st.markdown("**Embedding model**")
    if not (current := service.stats().embedding_model):
        small(f"The first files will be embedded with {service.settings.embedding.model}.")
        return
    small(f"Now {current}. Searches go on using it until a switch has ended.")
    with st.form("model", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.text_input("A sentence-transformers model or folder").strip()
        if st.form_submit_button("Switch") and model:
            with in_background() as queue:
                queue.reembed(m.ReembedRequest(model=model))
