"""A trace as a table: a row for each candidate, a column for each lane."""

import pandas as pd
import streamlit as st

from pages.shell.text import small
from rag.retrieve.trace import Candidate, Trace, widening_notes
from rag.text.phrasing import excerpt

_RUNNERS_UP = 5
_RAW_COLUMNS = {"bm25": "BM25", "graph": "Graph"}


def show_scores(trace: Trace) -> None:
    """Show the results and the nearest misses, with their scores in every lane."""
    used = {candidate.rank for candidate in trace.results}
    shown = trace.candidates[: max(used, default=0) + _RUNNERS_UP]
    if not shown:
        small(" ".join(["Nothing was found.", *trace.warnings]))
        return
    number, text = st.column_config.NumberColumn, st.column_config.TextColumn
    table = pd.DataFrame([_row(candidate, candidate.rank in used) for candidate in shown])
    st.dataframe(
        table.dropna(axis="columns", how="all"),
        hide_index=True,
        height="content",
        column_config={
            "Used": st.column_config.CheckboxColumn(help="Whether it is among the top-k."),
            "Passage": text(width=230),
            "Score": st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1),
            "Cosine": text(help="The dense lane's raw score, and its confidence band."),
            "BM25": number(format="%.1f", help="The keyword lane's raw score."),
            "Graph": number(format="%.2f", help="The graph lane's raw score."),
            "Reranker": number(format="%.2f", help="The cross-encoder's score, from 0 to 1."),
            "Chain": number(format="%+.2f", help="What a chain from another passage added."),
        },
    )
    for result in trace.results:
        for hop in result.chain[-1:]:
            way = f"{hop.entity}, and the graph says: {hop.edge}" if hop.edge else hop.entity
            evidence = f"“{excerpt(hop.sentence, 240)}” ({hop.document})"
            small(f"#{result.rank} was reached through {way}. {evidence}")
    for remark in widening_notes(trace.ladder, trace.expansion):
        small(remark)
    named = f"The question names {', '.join(trace.entities)}. " if trace.entities else ""
    small(f"{named}Searched in {trace.timings_ms['total']:.0f} ms.")


def _row(candidate: Candidate, is_used: bool) -> dict[str, object]:
    passage, lanes = candidate.passage, candidate.lanes
    return {
        "#": candidate.rank,
        "Used": is_used,
        "Passage": passage.context or passage.document,
        "Score": candidate.score,
        "Cosine": candidate.confidence and f"{candidate.cosine:.2f} {candidate.confidence}",
        **{label: lanes[name].raw for name, label in _RAW_COLUMNS.items() if name in lanes},
        "Reranker": candidate.rerank,
        "Chain": candidate.lift,
        "Via": " → ".join(candidate.path),
        "Matched words": ", ".join(candidate.matched_terms),
        "Document": passage.document,
        "Also in": ", ".join(candidate.also_in) or None,
        "Text": excerpt(passage.text, 400),
    }
