"""Adding uploads and folders, and syncing the folders that were added."""

from typing import Any

import streamlit as st

from pages.components.job_status import submit
from pages.components.text import note, plain, problem, small
from pages.shell.access import caller
from pages.views.ingest.columns import ColumnChooser
from rag.core.config.paths import located
from rag.core.documents import DEFAULT_COLLECTION, UPLOADS, FileKey, Folder, StoredFile
from rag.core.records import DOCUMENTS, KINDS, Columns
from rag.ingest.readers import has_rows
from rag.ingest.sources import is_folder
from rag.text.humanize import list_some
from rag.workbench import Workbench

_CHUNKING = {
    None: "As before",
    "structural": "By headings and paragraphs",
    "fixed": "At a fixed size, with overlap",
    "semantic": "Where the topic changes",
    "parent-child": "Small to search, large to answer",
    "entries": "Into entries, by the LLM",
}
_FORMATS = "PDF, Word, Excel, PowerPoint, HTML, CSV, JSON, Markdown, text, code or scans"
_PREVIEWS = 10  # files; the others' columns can be corrected once they are in

state = st.session_state


def choose_options() -> dict[str, Any]:
    """Ask in the sidebar how files are to be ingested."""
    with st.sidebar:
        return {
            "collection": st.text_input("Add to collection", DEFAULT_COLLECTION).strip(),
            "kind": st.selectbox(
                "Kind of collection",
                KINDS,
                None,
                placeholder="As before, or by the columns",
                accept_new_options=True,
                help="Pick one, or type your own. In documents, columns tell products and FAQs.",
            ),
            "password": st.text_input("Password for protected PDFs", type="password") or None,
            "chunking": st.selectbox(
                "Cut into chunks",
                _CHUNKING,
                format_func=_CHUNKING.__getitem__,
                placeholder=_CHUNKING[None],
                help="A file keeps the way it was cut. A new one follows ingest.chunking.",
            ),
        }


def show_upload(workbench: Workbench, files: list[StoredFile], options: dict[str, Any]) -> None:
    """Take uploads, and ask what to do about a name in use."""
    uploads = st.file_uploader(
        _FORMATS,
        accept_multiple_files=True,
        max_upload_size=max(1, round(workbench.settings.ingest.max_file_mb)),
        key=f"uploads{state.get('uploaded')}",
    )
    collection = options["collection"]
    stored = {file.location for file in files if file.collection == collection}
    clashes = [u.name for u in uploads if FileKey(collection, UPLOADS, u.name).location in stored]
    choice = None
    if clashes:
        note(f"You have already uploaded {list_some(clashes)}.", "warning")
        choice = st.radio(
            "What should happen?", ["Replace", "Keep both"], index=None, horizontal=True
        )
    is_ready = bool(uploads) and bool(choice or not clashes)
    is_added = st.button("Add files", type="primary", disabled=not is_ready)
    kind = options["kind"] or workbench.library.kinds().get(collection, DOCUMENTS)
    corrected: dict[str, Columns] = {}
    for upload in [each for each in uploads if has_rows(each.name)][:_PREVIEWS]:
        chooser = ColumnChooser(workbench, upload.name, upload.getvalue(), kind, upload.file_id)
        with st.container(border=True):
            corrected[upload.file_id] = chooser.choose()
    if is_added:
        # A file whose columns were corrected is a job of its own.
        groups = [[u] for u in uploads if corrected.get(u.file_id)]
        groups += filter(None, [[u for u in uploads if not corrected.get(u.file_id)]])
        tasks = [
            workbench.tasks.upload(
                [(upload.name, upload.getvalue()) for upload in group],
                replace=choice == "Replace",
                columns=corrected.get(group[0].file_id) or None,
                **options,
            )
            for group in groups
        ]
        state.uploaded = state.get("uploaded", 0) + 1  # a new key empties the uploader
        submit(*tasks)


def show_folders(workbench: Workbench, options: dict[str, Any]) -> None:
    """Take a folder's path, and list the folders that can be synced."""
    with st.form("folder", border=False):
        path = st.text_input("A folder or file on this computer", placeholder="~/Documents/reports")
        submitted = st.form_submit_button("Add folder", type="primary")
    if submitted and (path := _typed(path)):
        submit(
            caller().checked_ingest(workbench.tasks.ingest(caller().checked_path(path), **options))
        )
    elif submitted:
        problem("Type the path of a folder or a file.")
    for folder in workbench.library.folders():
        _show_folder(workbench, folder, options | {"collection": folder.collection, "kind": None})


def _show_folder(workbench: Workbench, folder: Folder, options: dict[str, Any]) -> None:
    is_there = is_folder(located(folder.path))
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        with st.container(gap=None):
            plain(folder.path)
            small(f"In {folder.collection}" + ("" if is_there else ". It cannot be found."))
        if st.button("Sync", f"sync{folder}", disabled=not is_there):
            submit(caller().checked_ingest(workbench.tasks.ingest(folder.path, **options)))
        with st.popover("It has moved"), st.form(f"move{folder}", border=False):
            new = _typed(st.text_input("Where it is now"))
            if st.form_submit_button("Follow it") and new:
                workbench.library.repoint(folder.path, caller().checked_path(new))
                st.rerun()


def _typed(path: str) -> str:
    return path.strip().strip("\"'")
