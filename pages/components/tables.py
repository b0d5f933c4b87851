"""Tables, and their CSV. Streamlit's own download is off, since it lets a cell be a formula."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import pandas as pd
import streamlit as st

from rag.core.csv_injection import FORMULA

Item = TypeVar("Item")


class TableOptions(TypedDict, total=False):
    """The arguments of `st.dataframe` that the pages use."""

    column_config: dict[Any, Any]
    height: int | Literal["content"]
    row_height: int
    placeholder: str
    key: str
    on_select: Literal["rerun"] | Callable[[], None]
    selection_mode: Literal["single-row", "single-cell"]


def show_table(table: pd.DataFrame, name: str, **options: Unpack[TableOptions]) -> Any:
    """Show a table with a button that saves it as `name`.csv, and return its selection."""
    with st.container(gap=None, horizontal_alignment="right"):
        event = st.dataframe(table, hide_index=True, **options)
        st.download_button(
            ":small[:gray[Save as CSV]]",
            partial(as_csv, table),
            f"{name}.csv",
            key=f"csv-{name}",
            on_click="ignore",
            type="tertiary",
        )
    return event


def one_page(items: Sequence[Item], key: str, size: int = 10) -> Sequence[Item]:
    """Let the user page through a long list."""
    if len(items) <= size:
        return items
    label = f"From number, of {len(items):,}"
    first = st.number_input(label, 1, len(items), step=size, key=key, width=190)
    return items[first - 1 : first - 1 + size]


def as_csv(table: pd.DataFrame) -> bytes:
    """Write a table for a spreadsheet."""
    defused = table.rename(columns=_defused).map(_defused)
    return defused.to_csv(index=False).encode("utf-8-sig")


def _defused(cell: Any) -> Any:
    return FORMULA.sub(r"'\1", cell) if isinstance(cell, str) else cell
