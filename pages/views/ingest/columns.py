"""The preview of a file's columns, where their roles are corrected."""

from dataclasses import dataclass
from typing import get_args

import streamlit as st

from pages.components.text import note, plain, problem, small
from rag.core.errors import UnreadableFileError
from rag.core.records import Columns, Role
from rag.serve.messages.library import PreviewReply, PreviewRequest
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_MOST_COLUMNS = 60

state = st.session_state


@dataclass(frozen=True)
class ColumnChooser:
    """A file of rows on its way into a collection of some kind. `key` tells it from any other."""

    service: Service
    name: str
    content: bytes
    kind: str
    key: str
    encoding: str | None

    def choose(self, before: Columns | None = None) -> Columns:
        """Show how it would be read, and return the corrections, starting from those `before`."""
        roles: dict[str, Role] = state.setdefault(
            f"roles{self.key}", {} if isinstance(before, str) else dict(before or {})
        )
        is_table = state.setdefault(f"table{self.key}", before == "table")
        chosen: Columns = "table" if is_table else roles
        try:
            preview = _preview(self, self.key, self.kind, chosen, self.encoding)
        except UnreadableFileError as error:
            problem(str(error))
            if roles:
                st.button("Go back to the guess", f"guess{self.key}", on_click=roles.clear)
            return chosen
        if not preview.columns:
            return chosen
        what = f"{pluralize(preview.records, 'record')}, of the kind {preview.kind}"
        plain(f"{self.name}: {what if preview.records else 'one table'}", "tl-lead")
        if not is_table:
            self._show_columns(preview, roles)
        if not (preview.records or is_table):
            small("To make each row a record, correct a column's role.")
        elif not self.name.lower().endswith(("json", "jsonl")):
            st.checkbox("Keep it as one table", key=f"table{self.key}")
        for remark in preview.warnings:
            note(remark)
        return chosen

    def _show_columns(self, preview: PreviewReply, roles: dict[str, Role]) -> None:
        with st.container(horizontal=True):
            for column in preview.columns[:_MOST_COLUMNS]:
                key = f"role{self.key}{column.name}"
                state[key] = column.role
                with st.container(width=215, gap="xsmall"):
                    plain(column.name)
                    st.selectbox(
                        f"Role of column {preview.columns.index(column) + 1}",
                        get_args(Role),
                        key=key,
                        on_change=lambda n=column.name, k=key: roles.update({n: state[k]}),
                        label_visibility="collapsed",
                    )
                    read_as = [f"Read as: {column.type}"] if column.type else []
                    small("\n".join([*read_as, *column.examples[:2]]))


@st.cache_data(max_entries=32, ttl=600, show_spinner="Reading its columns")
def _preview(
    _file: ColumnChooser, key: str, kind: str, columns: Columns, encoding: str | None
) -> PreviewReply:
    request = PreviewRequest(
        name=_file.name, content=_file.content, kind=kind, columns=columns, encoding=encoding
    )
    return _file.service.preview(request)
