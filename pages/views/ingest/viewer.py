"""One file: its outline, its text with the chunks' borders, its tables and its versions."""

from functools import partial
from html import escape
from itertools import groupby
from pathlib import PurePosixPath

import pandas as pd
import streamlit as st

from pages.components.tables import show_table
from pages.components.text import as_passage, distinct, shown_errors, small
from rag.core.documents import StoredDocument, StoredFile
from rag.core.tables import Table
from rag.serve.messages.library import NameRequest
from rag.serve.operations import Service
from rag.text.humanize import excerpt, format_bytes

_RECORDS = 500
_CHUNKS = 30  # shown at once
_HEIGHT = 560


def show_file(service: Service, file: StoredFile) -> None:
    """Show a file's document, or the record that the user picks."""
    request = NameRequest(name=file.location, collection=file.collection)
    documents = service.show(request, limit=_RECORDS).documents
    if file.message:
        small(file.message)
    at = 0
    if len(documents) > 1:
        names = distinct(
            {n: excerpt(f"{d.name}: {d.title or d.text}", 90) for n, d in enumerate(documents)}
        )
        label = "Record" if len(documents) == file.documents else f"Record, of the first {_RECORDS}"
        at = st.selectbox(label, names, format_func=names.__getitem__)
    if documents:
        _show_document(documents[at], f"{file.id}-{file.ingested_at}-{at}")
    if file.pages and file.path.lower().endswith(".pdf"):
        _show_original_page(service, file)
    if len(documents) == 1 and (tables := service.tables(file)):
        with st.expander(f"Tables ({len(tables)})"):
            _show_tables(tables, file)
    _show_versions(service, file)


def _show_original_page(service: Service, file: StoredFile) -> None:
    pane = st.expander("The original pages", key=f"original{file.id}", on_change="rerun")
    if pane.open:
        with pane, shown_errors():
            label = f"Page, of {file.pages:,}"
            number = st.number_input(label, 1, file.pages, key=f"page{file.id}", width=190)
            st.image(service.original_page(file, int(number)), width=760)


def _show_tables(tables: list[Table], file: StoredFile) -> None:
    names = {
        at: f"{at + 1}. {f'Page {table.page}: ' if table.page else ''}{_caption(table)}"
        for at, table in enumerate(tables)
    }
    at = st.selectbox("Table", names, format_func=names.__getitem__, key=f"table{file.id}")
    columns = distinct({n: name or " " for n, name in enumerate(tables[at].columns)})
    grid = pd.DataFrame(list(tables[at].rows), columns=list(columns.values()))
    show_table(grid, f"{PurePosixPath(file.path).stem} table {at + 1}")


def _caption(table: Table) -> str:
    return excerpt(" · ".join(table.caption.split("\n")[-3:]), 120)


def _show_document(document: StoredDocument, key: str) -> None:
    sections, first = {}, 0
    for headings, chunks in groupby(document.chunks, lambda chunk: chunk.headings):
        sections[first] = headings
        first += len(list(chunks))
    outline, text = st.columns([1, 2])
    state, start_key = st.session_state, f"start{key}"
    with text:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names = distinct(
                {at: excerpt(" > ".join(h[-2:]) or "Start", 80) for at, h in sections.items()}
            )
            st.selectbox(
                "Go to section",
                names,
                index=None,
                format_func=names.__getitem__,
                key=f"section{key}",
                on_change=lambda: state.update({start_key: (state[f"section{key}"] or 0) + 1}),
            )
            total = len(document.chunks)
            label = f"From chunk, of {total:,}"
            start = st.number_input(label, 1, max(1, total), step=_CHUNKS, key=start_key, width=190)
        with st.container(height=_HEIGHT, key=f"text{key}-{start}"):
            st.html(_chunks(document, start - 1))
    with outline, st.container(height=_HEIGHT + 84):
        st.html(_outline(document.title, sections))


def _outline(title: str, sections: dict[int, tuple[str, ...]]) -> str:
    html, above = f"<strong>{escape(title)}</strong>", tuple[str, ...]()
    for first, path in sections.items():
        for depth, heading in enumerate(path):
            if path[: depth + 1] != above[: depth + 1]:
                html += (
                    f'<div class="tl-outline" style="margin-left: {depth * 0.9}rem">'
                    f'<span>{escape(heading)}</span><span class="tl-small">{first + 1}</span></div>'
                )
        above = path
    return html + ("" if any(sections.values()) else '<div class="tl-small">No headings.</div>')


def _chunks(document: StoredDocument, first: int) -> str:
    html, position = "", document.chunks[first - 1].end if first else 0
    for number, chunk in enumerate(document.chunks[first : first + _CHUNKS], start=first + 1):
        if between := document.text[position : chunk.start].strip():
            html += f'<div class="tl-text tl-between">{escape(between)}</div>'
        page = f" · page {chunk.page}" if chunk.page else ""
        text = as_passage(document.text[chunk.start : chunk.end])
        html += (
            f'<div class="tl-chunk"><div class="tl-small">Chunk {number}{page}</div>{text}</div>'
        )
        position = chunk.end
    return html


def _show_versions(service: Service, file: StoredFile) -> None:
    request = NameRequest(name=file.location, collection=file.collection)
    with st.expander(f"Versions ({file.version})"):
        for version in service.versions(request).versions[:20]:
            with st.container(horizontal=True, vertical_alignment="center"):
                facts = f"{version.ingested_at:%Y-%m-%d %H:%M}, {format_bytes(version.size)}"
                small(f"Version {version.number}: {facts}")
                st.download_button(
                    "Download" if version.is_kept else "Not kept",
                    partial(service.original, file, version.number),
                    PurePosixPath(file.path).name,
                    key=f"version{file.id}-{version.number}",
                    disabled=not version.is_kept,
                    on_click="ignore",
                )
