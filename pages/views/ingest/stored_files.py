"""The stored files, and what can be done with those that are ticked."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.components.job_status import in_background
from pages.components.tables import show_table
from pages.components.text import note, plain, shown_errors, small
from pages.views.ingest.card import show_card
from pages.views.ingest.columns import ColumnChooser
from pages.views.ingest.outcomes import show_remarks
from pages.views.ingest.viewer import show_file
from rag.core.cards import Card
from rag.core.documents import StoredFile
from rag.maintenance.reports import BACKUPS_KEEP_IT
from rag.serve.messages.cards import CardsRequest
from rag.serve.messages.library import DeleteRequest, UploadRequest
from rag.serve.operations import Service
from rag.text.humanize import list_some, pluralize

state = st.session_state


def show_stored(service: Service, files: list[StoredFile], options: UploadRequest) -> None:
    """List the files. One that is ticked alone is opened."""
    stats = service.stats()
    st.subheader("In the knowledge base", anchor=False)
    small(
        f"{pluralize(stats.files, 'file')}, {pluralize(stats.documents, 'document')}, "
        f"{pluralize(stats.chunks, 'chunk')}. Tick a row to open, re-chunk or delete it."
    )
    if partial := [file.path for file in files if not file.is_whole]:
        note(f"Not wholly in: {list_some(partial)}.", "warning")
    typed = st.text_input(
        "Find a file", placeholder="Part of a file's name", label_visibility="collapsed", width=320
    )
    wanted = typed.casefold().split()
    if not (files := [f for f in files if all(word in f.path.casefold() for word in wanted)]):
        small("No file's name has that.")
        return
    cards = {(c.collection, c.location): c for c in service.cards(CardsRequest()).cards}
    rows = (_row(file, cards.get((file.collection, file.location))) for file in files)
    table = pd.DataFrame(rows).astype({"Pages": "Int64"})
    event = show_table(
        table,
        "files",
        placeholder="",
        on_select="rerun",
        # A selection is a list of row numbers, so it must not outlive the rows.
        key=f"files{hash(tuple(file.id for file in files))}",
        column_config={
            "Added": st.column_config.DatetimeColumn(format="YYYY-MM-DD HH:mm"),
            "Time": st.column_config.NumberColumn(format="%.1f s"),
            "Remarks": None,
        },
    )
    chosen = [files[row] for row in event["selection"]["rows"]]
    state.has_ticked = bool(chosen)
    show_remarks([] if chosen else list(zip(table["File"], table["Remarks"], strict=True)))
    if chosen:
        with st.container(horizontal=True):
            _offer_indexing(chosen, options)
            _offer_deleting(service, chosen)
    if len(chosen) == 1:
        if service.can_preview(chosen[0].path) and st.toggle("Correct its columns"):
            with st.container(border=True), shown_errors():
                _correct_columns(service, chosen[0], options.encoding)
        if card := cards.get((chosen[0].collection, chosen[0].location)):
            show_card(service, card)
        show_file(service, chosen[0])


@st.fragment(run_every=3)
def follow_files(service: Service, listed: int) -> None:
    """Draw the page again as a job brings files in, unless some are being looked at."""
    if service.stats().files != listed and not state.get("has_ticked"):
        st.rerun()


def _correct_columns(service: Service, file: StoredFile, encoding: str | None) -> None:
    kind, key = service.collection_kinds()[file.collection], f"{file.id}-{file.ingested_at}"
    chooser = ColumnChooser(service, file.path, service.original(file), kind, key, encoding)
    columns = chooser.choose(service.corrected_columns(file))
    if st.button("Read it again", type="primary"):
        with in_background() as queue:
            queue.rechunk_files([file], columns=columns, encoding=encoding)


def purge(service: Service, places: list[tuple[str, str]]) -> None:
    """Purge pairs of collection and name, and leave word of it for the next run of the page."""
    notes, answers = list[str](), 0
    with st.spinner("Rewriting the database without it"):
        for collection in {collection for collection, _ in places}:
            names = (name for its, name in places if its == collection)
            purged = service.purge(names, collection)
            notes, answers = [*notes, *purged.notes], answers + purged.answers
    cleared = f"Purged, and cleared from {pluralize(answers, 'old answer')}."
    state.notice = " ".join([cleared, *dict.fromkeys(notes)])
    st.rerun()


def _row(file: StoredFile, card: Card | None) -> dict[str, Any]:
    facts = (card or Card("", "", "")).facts()
    copy = f"A copy of {file.copy_of}. " if file.copy_of else ""
    return {
        "File": file.path,
        **{field.capitalize(): fact.value for field, fact in facts.items()},
        "Collection": file.collection,
        "Kind": file.kind,
        "Pages": file.pages,
        "Documents": file.documents,
        "Chunks": file.chunks,
        "Entities": file.entities,
        "Time": file.seconds,
        "Version": file.version,
        "Added": file.ingested_at,
        "Remarks": copy + file.message,
        "From": file.location,
    }


def _offer_indexing(chosen: list[StoredFile], options: UploadRequest) -> None:
    is_recut = st.button("Re-chunk", help="From the stored original, as chosen in the sidebar")
    reembed = st.button("Re-embed", help="From the stored original, reusing no vector")
    if is_recut or reembed:
        with in_background() as queue:
            queue.rechunk_files(
                chosen,
                password=options.password,
                chunking=options.chunking,
                encoding=options.encoding,
                reembed=reembed,
            )


def _offer_deleting(service: Service, chosen: list[StoredFile]) -> None:
    with st.popover(f"Delete {pluralize(len(chosen), 'file')}"):
        plain(
            f"Remove {list_some([f.path for f in chosen])}? The files on your disk are not touched."
        )
        is_purge = st.checkbox("Purge too: clear the text from old answers, traces and labels")
        if is_purge:
            small(BACKUPS_KEEP_IT)
        if st.button("Yes, delete", type="primary"):
            if is_purge:
                purge(service, [(file.collection, file.location) for file in chosen])
            for file in chosen:
                service.delete(DeleteRequest(name=file.location, collection=file.collection))
            st.rerun()
