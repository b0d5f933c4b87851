"""Adding uploads and folders, and syncing the folders that were added."""

import streamlit as st

from pages.components.job_status import in_background
from pages.components.text import callback, note, plain, problem, small
from pages.views.ingest.columns import ColumnChooser
from rag.core.config.settings import Chunking
from rag.core.documents import DEFAULT_COLLECTION, UPLOADS, FileKey, Folder, StoredFile
from rag.core.records import DOCUMENTS, KINDS, Columns
from rag.serve.messages.library import IngestRequest, RepointRequest, UploadRequest, WatchRequest
from rag.serve.operations import Service
from rag.text.humanize import list_some

_CHUNKING: dict[Chunking | None, str] = {
    None: "As before",
    "structural": "By headings and paragraphs",
    "fixed": "At a fixed size, with overlap",
    "semantic": "Where the topic changes",
    "parent-child": "Small to search, large to answer",
    "entries": "Into entries, by the LLM",
}
_FORMATS = "PDF, Office, OpenDocument, mail, ZIP, HTML, EPUB, CSV, JSON, text, code or scans"
_PREVIEWS = 10  # files; the others' columns can be corrected once they are in

state = st.session_state


def choose_options(service: Service) -> UploadRequest:
    """Ask in the sidebar how files are to be ingested."""
    with st.sidebar:
        if own := service.viewer.own_collections:
            collection = st.selectbox("Add to collection", own)
        else:
            collection = st.text_input("Add to collection", DEFAULT_COLLECTION).strip()
        kind = st.selectbox(
            "Kind",
            KINDS,
            None,
            placeholder="As before, or by the columns",
            accept_new_options=True,
            help="What these files hold. Files that are in already keep their own kind.",
        )
        password = st.text_input("Password for protected PDFs and ZIPs", type="password")
        chunking = st.selectbox(
            "Cut into chunks",
            _CHUNKING,
            format_func=_CHUNKING.__getitem__,
            placeholder=_CHUNKING[None],
            help="A file keeps the way it was cut. A new one follows ingest.chunking.",
        )
        with st.expander("Expert options"):
            encoding = st.text_input(
                "Encoding of text files",
                placeholder="Detect it",
                help="Such as cp1252 or shift_jis. If letters look wrong, name it and re-chunk.",
            )
    return UploadRequest(
        collection=collection,
        kind=kind,
        password=password or None,
        chunking=chunking,
        encoding=encoding.strip() or None,
    )


def show_upload(service: Service, files: list[StoredFile], options: UploadRequest) -> None:
    """Take uploads, and ask what to do about a name in use."""
    uploads = st.file_uploader(
        _FORMATS,
        accept_multiple_files=True,
        max_upload_size=max(1, round(service.settings.ingest.max_file_mb)),
        key=f"uploads{state.get('uploaded')}",
    )
    collection = options.collection
    stored = {file.location: file for file in files if file.collection == collection}
    clashes = [u.name for u in uploads if FileKey(collection, UPLOADS, u.name).location in stored]
    choice = None
    if clashes:
        note(f"You have already uploaded {list_some(clashes)}.", "warning")
        choice = st.radio(
            "What should happen?", ["Replace", "Keep both"], index=None, horizontal=True
        )
    is_ready = bool(uploads) and bool(choice or not clashes)
    is_added = st.button("Add files", type="primary", disabled=not is_ready)
    kind = options.kind or service.collection_kinds().get(collection, DOCUMENTS)
    corrected: dict[str, Columns] = {}
    for upload in [each for each in uploads if service.can_preview(each.name)][:_PREVIEWS]:
        old = stored.get(FileKey(collection, UPLOADS, upload.name).location)
        before = service.corrected_columns(old) if old and choice != "Keep both" else None
        key = f"{upload.file_id}{bool(before)}"
        chooser = ColumnChooser(
            service, upload.name, upload.getvalue(), kind, key, options.encoding
        )
        with st.container(border=True):
            if (chosen := chooser.choose(before)) or before:
                corrected[upload.file_id] = chosen
    if is_added:
        # A file whose columns were corrected is a job of its own.
        groups = [[u] for u in uploads if u.file_id in corrected]
        groups += filter(None, [[u for u in uploads if u.file_id not in corrected]])
        request = options.model_copy(update={"replace": choice == "Replace"})
        with in_background() as queue:
            for group in groups:
                contents = [(upload.name, upload.getvalue()) for upload in group]
                queue.upload(contents, request, corrected.get(group[0].file_id))
            state.uploaded = state.get("uploaded", 0) + 1  # a new key empties the uploader


def show_folders(service: Service, options: UploadRequest) -> None:
    """Take a folder's path, and list the folders that can be synced."""
    with st.form("folder", border=False):
        path = st.text_input("A folder or file on this computer", placeholder="~/Documents/reports")
        submitted = st.form_submit_button("Add folder", type="primary")
    if submitted and (path := _typed(path)):
        _ingest(path, options)
    elif submitted:
        problem("Type the path of a folder or a file.")
    for folder, is_there in service.folders().items():
        as_before = options.model_copy(update={"collection": folder.collection, "kind": None})
        _show_folder(service, folder, as_before, is_there=is_there)


def _ingest(path: str, options: UploadRequest) -> None:
    with in_background() as queue:
        queue.ingest(IngestRequest(paths=[path], **options.model_dump(exclude={"replace"})))


def _show_folder(
    service: Service, folder: Folder, options: UploadRequest, *, is_there: bool
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        with st.container(gap=None):
            plain(folder.path)
            small(f"In {folder.collection}" + ("" if is_there else ". It cannot be found."))
        key = f"watch{folder}"
        state[key] = is_watched = folder in service.watched_folders()
        change = WatchRequest(path=folder.path, collection=folder.collection, stop=is_watched)
        st.toggle(
            "Watch",
            key=key,
            on_change=callback(service.watch, change),
            help="Files that are added or changed there come in by themselves.",
        )
        if st.button("Sync", f"sync{folder}", disabled=not is_there):
            _ingest(folder.path, options)
        with st.popover("It has moved"), st.form(f"move{folder}", border=False):
            new = _typed(st.text_input("Where it is now"))
            if st.form_submit_button("Follow it") and new:
                service.repoint(RepointRequest(old=folder.path, new=new))
                st.rerun()


def _typed(path: str) -> str:
    return path.strip().strip("\"'")
