"""Ingest: upload files or name a folder, see what became of each, and delete."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.shell.ingesting import is_ingesting, start_ingest
from pages.shell.text import Tone, note, plain, problem, small
from pages.shell.welcome import offer_demo
from rag.core.documents import DEFAULT_COLLECTION, UPLOADS, FileKey, StoredFile
from rag.ingest.report import IngestReport
from rag.serve.hosting import HOST
from rag.text.phrasing import counted, some_of

_PREVIEW_CHARACTERS = 20_000
_CHUNKING = {
    "structural": "By headings and paragraphs",
    "fixed": "At a fixed size, with overlap",
    "semantic": "Where the topic changes",
    "parent-child": "Small to search, large to answer",
}

workbench = HOST.workbench()
state = st.session_state


def _run(ingest: Callable[..., IngestReport]) -> None:
    _clear_choices()
    start_ingest(ingest)


def _clear_choices() -> None:
    """Empty the uploader and the table's selection, by giving them new keys."""
    state.round = state.get("round", 0) + 1


def _upload(files: list[StoredFile], collection: str, **options: Any) -> None:
    uploads = st.file_uploader(
        "PDF, Markdown, text or JSONL",
        accept_multiple_files=True,
        key=f"uploads{state.get('round')}",
    )
    stored = {file.location for file in files if file.collection == collection}
    clashes = [u.name for u in uploads if FileKey(collection, UPLOADS, u.name).location in stored]
    choice = None
    if clashes:
        note(f"You have already uploaded {some_of(clashes)}.", "warning")
        choice = st.radio(
            "What should happen?", ["Replace", "Keep both"], index=None, horizontal=True
        )
    is_ready = uploads and (choice or not clashes) and not is_ingesting()
    if st.button("Add files", type="primary", disabled=not is_ready):
        contents = [(upload.name, upload.getvalue()) for upload in uploads]
        replace = choice == "Replace"
        _run(partial(workbench.upload, contents, collection=collection, replace=replace, **options))


def _folder(collection: str, **options: Any) -> None:
    with st.form("folder", border=False):
        path = st.text_input("A folder or file on this computer", placeholder="~/Documents/reports")
        submitted = st.form_submit_button("Add folder", type="primary", disabled=is_ingesting())
    if submitted and (path := path.strip().strip("\"'")):
        _run(partial(workbench.ingest, path, collection=collection, **options))
    elif submitted:
        problem("Type the path of a folder or a file.")


def _show_report(report: IngestReport) -> None:
    totals = Counter(file.status for file in report.files)
    summary = ", ".join(f"{count} {status}" for status, count in totals.items())
    tone: Tone = "success" if report.ok else "warning"
    note(f"{counted(len(report.files), 'file')} in {report.seconds:.1f} s: {summary}.", tone)
    for file in report.files:
        if file.status == "failed":
            problem(file.message)
        elif file.message and file.status != "skipped":
            note(f"{file.path}: {file.message}", "warning" if file.status == "partial" else "info")
    if skipped := [file.message for file in report.files if file.status == "skipped"]:
        with st.expander(f"{counted(len(skipped), 'file')} skipped", expanded=len(skipped) < 4):
            small("\n".join(skipped))


def _show_files(files: list[StoredFile]) -> None:
    stats = workbench.stats()
    st.subheader("In the knowledge base", anchor=False)
    small(
        f"{counted(stats.files, 'file')}, {counted(stats.documents, 'document')}, "
        f"{counted(stats.chunks, 'chunk')}. Tick a row to read it or delete it."
    )
    table = pd.DataFrame(
        [(f.path, f.collection, f.documents, f.chunks, f.ingested_at, f.location) for f in files],
        columns=["File", "Collection", "Documents", "Chunks", "Added", "From"],
    )
    event = st.dataframe(
        table,
        hide_index=True,
        on_select="rerun",
        # A selection is a list of row numbers, so it must not outlive the rows.
        key=f"files{state.get('round')}-{hash(tuple(file.id for file in files))}",
        column_config={"Added": st.column_config.DatetimeColumn(format="YYYY-MM-DD HH:mm")},
    )
    if chosen := [files[row] for row in event["selection"]["rows"]]:
        _show_chosen(chosen)


def _show_chosen(chosen: list[StoredFile]) -> None:
    with st.popover(f"Delete {counted(len(chosen), 'file')}"):
        plain(
            f"Remove {some_of([f.path for f in chosen])}? The files on your disk are not touched."
        )
        if st.button("Yes, delete", type="primary"):
            for file in chosen:
                workbench.delete(file.location, collection=file.collection)
            state.pop("report", None)
            _clear_choices()
            st.rerun()
    if len(chosen) == 1:
        documents = workbench.show(chosen[0].location, collection=chosen[0].collection)
        many = len(documents) > 1
        text = "\n\n".join(f"{d.name}: {d.title}\n{d.text}" if many else d.text for d in documents)
        with st.container(height=360):
            plain(text[:_PREVIEW_CHARACTERS], "tl-passage")
            if len(text) > _PREVIEW_CHARACTERS:
                small(f"This is the first {_PREVIEW_CHARACTERS:,} of {len(text):,} characters.")


def _page() -> None:
    st.title("Ingest", anchor=False)
    files = workbench.files()
    with st.sidebar:
        collection = st.text_input("Add to collection", DEFAULT_COLLECTION).strip()
        password = st.text_input("Password for protected PDFs", type="password") or None
        chunking = st.selectbox(
            "Cut into chunks",
            _CHUNKING,
            index=list(_CHUNKING).index(workbench.settings.ingest.chunking),
            format_func=_CHUNKING.__getitem__,
        )
    upload_tab, folder_tab = st.tabs(["Upload", "Folder"])
    with upload_tab:
        _upload(files, collection, password=password, chunking=chunking)
    with folder_tab:
        _folder(collection, password=password, chunking=chunking)
    if "report" in state:
        _show_report(state.report)
    if files:
        _show_files(files)
    else:
        with st.container(border=True):
            offer_demo(workbench)


_page()
