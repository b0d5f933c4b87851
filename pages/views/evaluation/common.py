"""What the panes share: choosing a metric or a run, listing changes, and opening a trace."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from pages.components.inspector.score_table import show_scores
from pages.components.text import note, small
from rag import Evaluation
from rag.evaluate.metrics import METRICS, metric_name
from rag.evaluate.questions.records import Question
from rag.retrieve.controls import setting_label
from rag.serve.messages.records import RunSummary
from rag.serve.operations import Service
from rag.text.humanize import excerpt


def choose_metric(key: str) -> str:
    """Let the user choose what to judge by."""
    return st.selectbox("Judge by", METRICS, METRICS.index("ndcg@10"), metric_name, key)


def choose_run(service: Service, label: str, runs: list[RunSummary], index: int) -> Evaluation:
    """Let the user choose among stored runs, which come newest first."""
    labels = {
        run.id: f"Run {len(runs) - at}: {run.profile}, {run.created_at:%d %b %H:%M}"
        for at, run in enumerate(runs)
    }
    chosen = service.run(st.selectbox(label, list(labels), index, labels.__getitem__))
    if filters := chosen.filters.model_dump(mode="json", exclude_defaults=True):
        note(f"Filtered by {json.dumps(filters, ensure_ascii=False)}", "warning")
    return chosen


def show_changes(changes: Mapping[str, tuple[Any, Any]], before: str, after: str) -> None:
    """List the settings in which two profiles differ."""
    rows = [(setting_label(setting), str(old), str(new)) for setting, (old, new) in changes.items()]
    if rows:
        st.dataframe(pd.DataFrame(rows, columns=["Setting", before, after]), hide_index=True)
    else:
        small("The settings are the same.")


def show_trace(service: Service, run: Evaluation, question: Question, key: str) -> None:
    """Search a question again as a run did, and mark its evidence."""
    trace = service.gather(question.text, run.filters).rank(run.profile)
    [result] = (each for each in run.results if each.question.id == question.id)
    for label, rank in zip(question.evidence, result.ranks, strict=True):
        quote = f" “{excerpt(label.quote, 140)}”" if label.quote else ""
        small(f"{f'Number {rank}' if rank else 'Not found'}: {label.document}{quote}")
    if trace.corpus_version != run.corpus_version:
        small("The documents have changed since the run. These are the scores as they are now.")
    evidence = service.evidence(question.evidence)
    show_scores(trace, key, tags=dict.fromkeys(evidence, "evidence"))
