"""Status: warnings, the latest requests, and the state of each part."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from pages.components.charts import bars
from pages.components.tables import show_table
from pages.components.text import note, plain, small
from rag.serve.messages.system import (
    Finding,
    Latency,
    Satisfaction,
    SaveSettingsRequest,
    SystemRequest,
    Traffic,
)
from rag.serve.operations import Service
from rag.text.humanize import pluralize

_BADGES = {
    "ok": ":green-badge[OK]",
    "warning": ":orange-badge[Warning]",
    "failed": ":red-badge[Failed]",
}
_PARTS = {"vss": "Vector index", "ocr": "OCR"}
_LEVELS = {
    "search_p95_ms": "Search p95 over (ms)",
    "answer_p95_seconds": "Answer p95 over (s)",
    "error_rate": "Share of failures over",
    "satisfaction": "Share of thumbs up under",
    "free_disk_gb": "Free disk under (GB)",
    "backup_days": "Last backup older than (days)",
}


def show(service: Service) -> None:
    """Show the report of `/api/system`."""
    request = SystemRequest(thorough=st.session_state.get("is_thorough", False))
    with st.spinner("Looking at each part"):
        report = service.system(request)
    with st.container():
        for warning in report.warnings:
            note(warning, "warning")
    if report.traffic:
        _show_figures(report.traffic, report.satisfaction)
    with st.container(border=True, gap="xsmall"):
        for finding in report.checks:
            _show_finding(finding)
        with st.container(horizontal=True):
            st.button("Refresh", type="tertiary")
            st.button(
                "Run each model",
                "is_thorough",
                type="tertiary",
                help="Downloads any that is missing",
            )
    if report.traffic and report.traffic.requests:
        _show_details(report.traffic)
    with st.expander("When to warn"):
        _show_levels(service)


def _show_figures(traffic: Traffic, thumbs: Satisfaction) -> None:
    rated = thumbs.up + thumbs.down
    figures = {
        "Requests": (f"{traffic.requests:,}", f"since {traffic.since:%d %b %H:%M}"),
        "Errors": (f"{traffic.failed:,}", f"and {pluralize(traffic.rejected, 'bad request')}"),
        "Cache hits": (
            _share(traffic.cache_hits, traffic.searches),
            f"of {pluralize(traffic.searches, 'search', 'es')}",
        ),
        "Satisfaction": (_share(thumbs.up, rated), f"{thumbs.up:,} up, {thumbs.down:,} down"),
    }
    for column, (label, (value, remark)) in zip(
        st.columns(4, border=True), figures.items(), strict=True
    ):
        with column.container(gap=None):
            st.metric(label, value)
            small(remark)


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "–"


def _show_finding(finding: Finding) -> None:
    with st.container(horizontal=True):
        st.markdown(_BADGES[finding.status], width=75)
        st.markdown(f"**{_PARTS.get(finding.name, finding.name.capitalize())}**", width=120)
        with st.container():  # or a long remedy would drop under the badge
            plain(finding.detail)


def _show_details(traffic: Traffic) -> None:
    left, right = st.columns(2)
    with left:
        _show_times("Request", traffic.operations)
        if traffic.topics:
            st.markdown("**Popular topics**")
            bars(traffic.topics, "Questions", digits=0)
        if traffic.layers:
            st.markdown("**Answers by layer**")
            bars(traffic.layers, "Answers", digits=0)
    with right:
        _show_times("Stage", traffic.stages)
    if traffic.errors:
        st.markdown("**The latest errors**")
        rows = [
            (f"{e.at:%d %b %H:%M:%S}", e.operation, e.type, e.request_id) for e in traffic.errors
        ]
        show_table(
            pd.DataFrame(rows, columns=["Time", "Request", "Error", "Id in the log"]), "errors"
        )


def _show_times(what: str, times: Mapping[str, Latency]) -> None:
    if not times:
        return
    st.markdown(f"**Milliseconds a {what.lower()}**")
    rows = [(name, each.count, each.p50, each.p95, each.p99) for name, each in times.items()]
    percentiles = dict.fromkeys(
        ["p50", "p95", "p99"], st.column_config.NumberColumn(format="%,.1f")
    )
    table = pd.DataFrame(rows, columns=[what, "Count", *percentiles])
    show_table(table, f"{what.lower()}-times", column_config=percentiles, height="content")


def _show_levels(service: Service) -> None:
    levels = service.settings.alerts
    with st.form("levels", border=False):
        columns = st.columns(3)
        chosen = {
            name: columns[at % 3].number_input(
                label, 0.0, None, float(getattr(levels, name)), format="%g"
            )
            for at, (name, label) in enumerate(_LEVELS.items())
        }
        if st.form_submit_button("Save the levels"):
            service.save_settings(SaveSettingsRequest(alerts=chosen))
            st.session_state.notice = "Saved."
            st.rerun()
