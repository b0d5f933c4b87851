"""Evaluation: score the sliders' profile, and each lane alone, on labelled questions."""

import pandas as pd
import streamlit as st

from pages.shell.progress import progress_bar
from pages.shell.sliders import profile_sliders
from pages.shell.text import note, problem, small
from pages.shell.welcome import DEMO_COLLECTION, welcome_if_empty
from rag.core.paths import DEMO_FOLDER
from rag.evaluate.metrics import CUTOFFS
from rag.evaluate.run import Evaluation
from rag.serve.hosting import HOST
from rag.text.phrasing import counted

_DEMO, _FOLDER = "The demo's questions", "A BEIR folder"
_LANE_NAMES = {"dense": "Dense alone", "bm25": "BM25 alone", "graph": "Graph alone"}

workbench = HOST.workbench()
state = st.session_state


def _choose_folder() -> str:
    has_demo = DEMO_COLLECTION in workbench.stats().collections
    if has_demo and st.radio("Questions", [_DEMO, _FOLDER], horizontal=True) == _DEMO:
        small("Plain and multi-hop questions on the demo. They are model-labelled.")
        return str(DEMO_FOLDER)
    folder = st.text_input(
        "Folder with queries.jsonl and qrels/test.tsv",
        help="A line of qrels/test.tsv is a question's id, a document's id (a record's `_id`, or "
        "a file's path as the Ingest page lists it) and a grade above 0, with tabs between them.",
    )
    return folder.strip().strip("\"'")


def _show_metrics(run: Evaluation, k: int) -> None:
    names = {f"recall@{k}": f"Recall@{k}", f"precision@{k}": f"Precision@{k}"}
    names |= {"mrr": "MRR", f"ndcg@{k}": f"nDCG@{k}"}
    for column, (key, name) in zip(st.columns(len(names)), names.items(), strict=True):
        column.metric(name, f"{run.metrics[key]:.3f}", border=True)
    rows = {"All together": run.metrics} | {_LANE_NAMES[n]: m for n, m in run.lanes.items()}
    table = pd.DataFrame(rows).T[list(names)].rename(columns=names)
    bar = st.column_config.ProgressColumn(format="%.3f", min_value=0, max_value=1)
    st.subheader("Lane by lane", anchor=False)
    st.dataframe(table, column_config=dict.fromkeys(names.values(), bar))


def _show_misses(run: Evaluation, k: int) -> None:
    rows = []
    for result in run.results:
        question, found = result.question, result.found[:k]
        if missed := [name for name in question.relevant if name not in found]:
            rows.append((question.text, ", ".join(missed), ", ".join(found)))
    st.subheader("What was missed", anchor=False)
    small(f"{len(rows)} of {counted(len(run.results), 'question')} lack evidence in the top {k}.")
    if rows:
        st.dataframe(pd.DataFrame(rows, columns=["Question", "Missed", "Found"]), hide_index=True)


def _page() -> None:
    st.title("Evaluation", anchor=False)
    if welcome_if_empty(workbench):
        return
    profile = profile_sliders(workbench, idle=("top_k", "gate"))
    folder = _choose_folder()
    if st.button("Run the evaluation", type="primary"):
        state.pop("evaluation", None)
        if not folder:
            problem("Type the path of the folder that holds the questions.")
            return
        with progress_bar("Reading the questions") as show:
            state.evaluation = workbench.evaluate(folder, profile=profile, on_progress=show)
            state.evaluated = (folder, profile)
    if "evaluation" not in state:
        return
    if state.evaluated != (folder, profile):
        note("The sliders or the questions have changed since this run. Run it again.", "warning")
    k = st.segmented_control("Documents counted (k)", CUTOFFS, default=5, required=True)
    _show_metrics(state.evaluation, k)
    for warning in state.evaluation.warnings:
        note(warning)
    _show_misses(state.evaluation, k)


_page()
