"""A trace as a table: a row for each candidate, a column for each lane."""

import pandas as pd
import streamlit as st

from pages.shell.text import small
from rag.retrieve.trace import Candidate, Trace
from rag.text.phrasing import excerpt

_RUNNERS_UP = 5
_RAW_COLUMNS = {"dense": "Cosine", "bm25": "BM25", "graph": "Graph"}


def show_scores(trace: Trace) -> None:
    """Show the results and the nearest misses, with their scores in every lane."""
    used = {candidate.rank for candidate in trace.results}
    shown = trace.candidates[: max(used, default=0) + _RUNNERS_UP]
    number = st.column_config.NumberColumn
    st.dataframe(
        pd.DataFrame([_row(candidate, candidate.rank in used) for candidate in shown]),
        hide_index=True,
        height="content",
        column_config={
            "In top-k": st.column_config.CheckboxColumn(),
            "Passage": st.column_config.TextColumn(width=230),
            "Score": st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1),
            "Cosine": number(format="%.2f", help="The dense lane's raw score."),
            "BM25": number(format="%.1f", help="The keyword lane's raw score."),
            "Graph": number(format="%.2f", help="The graph lane's raw score."),
            "Chain": number(format="%+.2f", help="What a chain from another passage added."),
        },
    )
    named = f"The question names {', '.join(trace.entities)}. " if trace.entities else ""
    small(f"{named}Searched in {trace.timings_ms['total']:.0f} ms.")


def _row(candidate: Candidate, is_used: bool) -> dict[str, object]:
    passage = candidate.passage
    return {
        "#": candidate.rank,
        "In top-k": is_used,
        "Passage": passage.context or passage.document,
        "Score": candidate.score,
        **{_RAW_COLUMNS[name]: lane.raw for name, lane in candidate.lanes.items()},
        "Chain": candidate.lift,
        "Via": " → ".join(candidate.path),
        "Matched words": ", ".join(candidate.matched_terms),
        "Document": passage.document,
        "Text": excerpt(passage.text, 400),
    }
