"""Tables, and their CSV. Streamlit's own download is off, since it lets a cell be a formula."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypedDict, Unpack

import pandas as pd
import streamlit as st

from rag.core.csv_injection import FORMULA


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


def as_csv(table: pd.DataFrame) -> bytes:
    """Write a table for a spreadsheet."""
    defused = table.rename(columns=_defused).map(_defused)
    return defused.to_csv(index=False).encode("utf-8-sig")


def _defused(cell: Any) -> Any:
    return FORMULA.sub(r"'\1", cell) if isinstance(cell, str) else cell
