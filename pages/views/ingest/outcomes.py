"""What a job did: a row for each file, and what can be done about the rest."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from pages.components.job_status import in_background
from pages.components.tables import show_table
from pages.components.text import Tone, distinct, note, problem, small
from rag.core.jobs import BACK_UP, ENRICH, INGEST, REVIEW, Job
from rag.ingest.report import FileReport, IngestReport
from rag.serve.messages.library import RetryRequest
from rag.serve.operations import Service
from rag.text.humanize import excerpt, list_some, pluralize

_MOST_REMARKS = 500
_FIRST = ("failed", "partial", "gone", "skipped")
_SPELT_OUT = 5  # problems; the table has the rest
_ENDINGS = {
    "paused": "Paused.",
    "cancelled": "Cancelled. What it had finished is kept.",
    "done": "Done.",
}


def show_outcomes(service: Service, password: str | None) -> None:
    """Show the latest job that has ended, or an earlier one that the user picks."""
    ended = (job for job in service.jobs().jobs if not job.is_active and job.name != ENRICH)
    jobs = {job.id: job for job in ended if job.name not in (BACK_UP, REVIEW) or job.can_retry}
    if not jobs:
        return
    st.subheader("Jobs", anchor=False)
    names = distinct(
        {id_: f"{j.created_at:%d %b %H:%M} · {excerpt(j.title, 70)}" for id_, j in jobs.items()}
    )
    with st.container(horizontal=True):
        key = f"job{max(jobs)}"
        job = jobs[
            st.selectbox(
                "Job", jobs, format_func=names.__getitem__, key=key, label_visibility="collapsed"
            )
        ]
        may_retry = job.can_retry and service.caller.may_control(job)
        if may_retry:
            _offer_retry(service, job, password)
    if job.state == "failed":
        problem(job.message)
    elif job.state == "cancelled" or job.name != INGEST:
        note(
            f"{_ENDINGS[job.state]} {job.message}", "success" if job.state == "done" else "warning"
        )
    if job.name == INGEST:
        _show_report(service, job, service.ingest_report(job.id))


def _offer_retry(service: Service, job: Job, password: str | None) -> None:
    is_retried = st.button("Retry", help="Does what failed or was not reached")
    files = service.ingest_report(job.id).files if job.name == INGEST else ()
    skip: list[str] = []
    if left := [file.path for file in files if file.status in ("failed", "partial", "waiting")]:
        with st.popover("Skip some"):
            skip = st.multiselect("Files that Retry gives up on", left, key=f"skip{job.id}")
    if is_retried:
        with in_background() as queue:
            queue.retry_job(RetryRequest(id=job.id, password=password, skip=skip))


def show_remarks(remarks: Sequence[tuple[str, str]]) -> None:
    """List files' remarks in full, which a table's cells would cut off."""
    if remarks := [(path, remark) for path, remark in remarks if remark]:
        with st.expander(f"Remarks ({len(remarks)})", expanded=len(remarks) <= _SPELT_OUT):
            small("\n".join(f"{path}: {remark}" for path, remark in remarks[:_MOST_REMARKS]))


def _show_report(service: Service, job: Job, report: IngestReport) -> None:
    if not report.files:
        small("Its files have been purged.")
        return
    totals = Counter(file.status for file in report.files)
    summary = ", ".join(f"{count} {status}" for status, count in totals.items())
    tone: Tone = "success" if report.ok else "warning"
    note(f"{pluralize(len(report.files), 'file')} in {report.seconds:.1f} s: {summary}.", tone)
    spelt_out = [each for each in report.files if each.status in _FIRST[:2]][:_SPELT_OUT]
    for file in spelt_out:
        if file.status == "failed":
            problem(file.message)
        else:
            note(f"{file.path}: {file.message}", "warning")
    _offer_removal(service, job, [file for file in report.files if file.status == "gone"])
    ordered = sorted(report.files, key=lambda f: (*_FIRST, f.status).index(f.status))
    rows = [
        (
            f.path,
            f.status,
            f.pages,
            f.chunks or None,
            f.embedded if f.chunks else None,
            f.entities,
            f.seconds,
            f.message,
        )
        for f in ordered
    ]
    counts = ["Pages", "Chunks", "Embedded", "Entities"]
    table = pd.DataFrame(rows, columns=["File", "Status", *counts, "Time", "Remarks"])
    number = st.column_config.NumberColumn
    show_table(
        table.astype(dict.fromkeys(counts, "Int64")),
        "outcomes",
        placeholder="",
        column_config={
            **dict.fromkeys(counts, number(width=62)),
            "Embedded": number(width=80, help="The other chunks had a vector already"),
            "Time": number(width=58, format="%.1f s"),
            "Remarks": None,
        },
    )
    show_remarks([(file.path, file.message) for file in ordered if file not in spelt_out])


def _offer_removal(service: Service, job: Job, gone: list[FileReport]) -> None:
    stored = {(file.collection, file.location) for file in service.files().files} if gone else set()
    if gone := [file for file in gone if (file.collection, file.location) in stored]:
        note(f"No longer in the folder, but still searched: {list_some([f.path for f in gone])}.")
        if st.button(f"Remove {pluralize(len(gone), 'file')}", f"remove{job.id}"):
            with in_background() as queue:
                queue.remove_gone(gone)
