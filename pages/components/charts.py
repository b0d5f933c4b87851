"""The charts, in one set of colours."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from rag import Comparison, Sweep
from rag.core.documents import Floats
from rag.evaluate.metrics import metric_name

_TEAL, _GREY, _RED = "#14a396", "#94a3b8", "#e5484d"
_SERIES = [_TEAL, "#3b82f6", "#f59e0b", "#a855f7", _RED, _GREY]
_LEGEND = alt.Legend(title=None, orient="top", labelLimit=320)


def _show(chart: alt.Chart | alt.LayerChart | alt.FacetChart, height: int) -> None:
    st.altair_chart(chart.properties(height=height), width="stretch")


def _rule(value: float, colour: str = _RED) -> alt.Chart:
    rule: alt.Chart = (
        alt.Chart(pd.DataFrame({"at": [value]})).mark_rule(color=colour, size=2).encode(x="at:Q")
    )
    return rule


def bars(
    values: Mapping[str, float], title: str, *, digits: int = 3, top: float | None = None
) -> None:
    """Draw a labelled bar for each value."""
    table = pd.DataFrame({"name": list(values), "value": list(values.values())})
    scale = alt.Scale(domain=[0, 1.15 * (top or max(values.values()) or 1)], nice=False)
    base = alt.Chart(table).encode(
        x=alt.X("value:Q", title=title, scale=scale, axis=alt.Axis(labels=False, grid=False)),
        y=alt.Y("name:N", title=None, sort=None, axis=alt.Axis(labelLimit=150)),
    )
    labels = base.mark_text(align="left", dx=4, color="#808898").encode(
        text=alt.Text("value:Q", format=f".{digits}f")
    )
    _show(base.mark_bar(color=_TEAL, cornerRadiusEnd=3) + labels, 28 * len(table) + 45)


def curves(series: Mapping[str, Mapping[int, float]], title: str) -> None:
    """Draw a metric against the cut-off k, a line for each series."""
    rows = [(name, k, value) for name, points in series.items() for k, value in points.items()]
    chart = alt.Chart(pd.DataFrame(rows, columns=["name", "k", "value"])).mark_line(point=True)
    colours = alt.Scale(domain=list(series), range=_SERIES)
    _show(
        chart.encode(
            x=alt.X("k:O", title="Results counted (k)", axis=alt.Axis(labelAngle=0)),
            y=alt.Y("value:Q", title=title, scale=alt.Scale(domain=[0, 1])),
            color=alt.Color(
                "name:N", scale=colours, legend=alt.Legend(title=None, orient="top", columns=2)
            ),
            tooltip=["name", "k", alt.Tooltip("value", format=".3f")],
        ),
        300,
    )


def floor_histogram(cosines: Floats, floor: float, results: Sequence[float]) -> None:
    """Draw every passage's cosine, the floor, and a mark for each result."""
    counts, edges = np.histogram(cosines.clip(-0.2, 1), bins=60, range=(-0.2, 1))
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "Passages": counts})
    table["side"] = np.where(table["to"] <= floor + 1e-6, _GREY, _TEAL)
    scale = alt.Scale(domain=[-0.2, 1], nice=False)
    histogram = (
        alt.Chart(table[counts > 0])
        .mark_rect()
        .encode(
            x=alt.X("from:Q", title="Cosine to the question", scale=scale),
            x2="to:Q",
            y=alt.Y("Passages:Q", scale=alt.Scale(type="sqrt"), axis=alt.Axis(tickMinStep=1)),
            y2=alt.datum(0),
            color=alt.Color("side:N", scale=None),
        )
    )
    marks = alt.Chart(pd.DataFrame({"at": results})).mark_point(
        shape="triangle-down", filled=True, size=90, color="#f59e0b", opacity=1
    )
    _show(histogram + marks.encode(x="at:Q", y=alt.value(4)) + _rule(floor), 240)


def interval(comparison: Comparison) -> None:
    """Draw a difference with its interval, against 0."""
    low, high = comparison.low, comparison.high
    table = pd.DataFrame({"low": [low], "high": [high], "gain": [comparison.b - comparison.a]})
    reach = 1.2 * max(abs(low), abs(high), 0.01)
    colour = _GREY if comparison.is_within_noise else _TEAL if low > 0 else _RED
    base, scale = alt.Chart(table), alt.Scale(domain=[-reach, reach])
    axis = alt.X("low:Q", scale=scale, title=f"Change in {metric_name(comparison.metric)}")
    span = base.mark_rule(size=5, color=colour).encode(x=axis, x2="high:Q")
    point = base.mark_point(filled=True, size=220, color=colour, opacity=1).encode(x="gain:Q")
    _show(span + point + _rule(0, _GREY), 110)


def gate_errors(sweep: Sweep, gate: float) -> None:
    """Draw both error rates against the gate, and the chosen gate."""
    rates = {
        "Wrong answers": [p.wrong_answers / sweep.unanswerable for p in sweep.points],
        "Wrong refusals": [p.wrong_refusals / sweep.answerable for p in sweep.points],
    }
    table = pd.DataFrame(rates | {"gate": [p.gate for p in sweep.points]}).melt("gate")
    lines = (
        alt.Chart(table)
        .mark_line(interpolate="step-after")
        .encode(
            x=alt.X("gate:Q", title="Gate"),
            y=alt.Y("value:Q", title=None, axis=alt.Axis(format="%")),
            color=alt.Color("variable:N", scale=alt.Scale(range=_SERIES[1:]), legend=_LEGEND),
        )
    )
    _show(lines + _rule(gate), 280)
