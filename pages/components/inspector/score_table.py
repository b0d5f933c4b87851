"""Why is this here? A row for each candidate, with a bar of what its score is made of."""

from collections.abc import Collection, Iterator, Mapping
from html import escape

import streamlit as st

from pages.components.text import small
from rag.core.records import DOCUMENTS
from rag.retrieve.explain.rank_changes import RankChange
from rag.retrieve.pipeline import STAGES
from rag.retrieve.trace import Candidate, Trace, expansion_notes
from rag.text.humanize import excerpt, list_some
from rag.text.prices import price_of

# The label and colour of each part that a score can have.
_PARTS = {
    "dense": ("Dense", "#3b82f6"),
    "bm25": ("BM25", "#f59e0b"),
    "graph": ("Graph", "#a855f7"),
    **{stage.name: (stage.label, stage.colour) for stage in STAGES},
}
_RUNNERS_UP = 3


def show_scores(
    trace: Trace,
    key: str,
    *,
    prompted: Collection[int] = (),
    moved: Mapping[int, RankChange] | None = None,
    tags: Mapping[int, str] | None = None,
) -> None:
    """Show the results and the nearest misses. The other arguments go by the ids of passages."""
    if not trace.candidates:
        small(" ".join(["Nothing was found.", *trace.warnings]))
        return
    used = {each.rank for each in trace.results}
    count = max(used, default=0) + _RUNNERS_UP
    is_whole = count >= len(trace.candidates) or st.session_state.get(f"all{key}")
    shown = trace.candidates if is_whole else trace.candidates[:count]
    present = {name for each in shown for name, value in each.score_parts.items() if value}
    html = ['<div class="tl-legend tl-small">']
    html += [
        f'<span><i style="background:{colour}"></i>{label}</span>'
        for name, (label, colour) in _PARTS.items()
        if name in present
    ]
    html.append("</div>")
    for each in shown:
        id_ = each.passage.id
        labels = [_movement((moved or {}).get(id_)), (tags or {}).get(id_, "")]
        labels.append(price_of(each.passage.metadata))
        marks = {
            each.passage.kind: each.passage.kind != DOCUMENTS,
            "shared": each.side == "shared",
            "in the prompt": id_ in prompted,
            "duplicate": each.duplicate_of is not None,
        }
        labels += [mark for mark, applies in marks.items() if applies]
        html.append(_row(each, each.rank in used, labels))
        if each.rank == max(used, default=0) < len(shown):
            html.append(f'<div class="tl-cut tl-small">Below the top {trace.profile.top_k}</div>')
    st.html("".join(html))
    named_ones = trace.detected or trace.entities
    named = f" The question names {', '.join(map(str, named_ones))}." if named_ones else ""
    small(
        " ".join(
            [
                f"Click a row for its reasons.{named}",
                *([f"Searched for: “{trace.subject}”"] if trace.subject != trace.query else []),
                *expansion_notes(trace.ladder, trace.expansion),
            ]
        )
    )
    if count < len(trace.candidates):
        st.checkbox(f"Show all {len(trace.candidates)} candidates", key=f"all{key}")


def _bar(candidate: Candidate) -> str:
    """Stack the parts up to the score. What was taken from it is drawn as an outline beyond."""
    parts = candidate.score_parts
    taken = -sum(value for value in parts.values() if value < 0)
    scale = candidate.score / ((candidate.score + taken) or 1)
    spans = [
        f'<i style="width:{100 * value * scale:.2f}%;background:{_PARTS[name][1]}"></i>'
        for name, value in parts.items()
        if value > 0
    ]
    if taken:
        spans.append(f'<i class="tl-taken" style="width:{100 * taken:.2f}%"></i>')
    return f'<span class="tl-bar" role="img" aria-label="{_sum(candidate)}">{"".join(spans)}</span>'


def _sum(candidate: Candidate) -> str:
    terms = (
        f"{_PARTS[name][0]} {value:.3f}" for name, value in candidate.score_parts.items() if value
    )
    return f"{candidate.score:.3f} = {' + '.join(terms) or '0'}"


def _row(candidate: Candidate, is_used: bool, labels: list[str]) -> str:
    passage = candidate.passage
    chips = "".join(f'<span class="tl-tag">{escape(label)}</span>' for label in labels if label)
    facts = "".join(f"<dt>{name}</dt><dd>{escape(text)}</dd>" for name, text in _facts(candidate))
    return (
        f'<details class="tl-row{"" if is_used else " tl-unused"}"><summary>'
        f'<span class="tl-rank">{candidate.rank}</span>'
        f'<span class="tl-name">{escape(passage.context or passage.document)} {chips}'
        f'<span class="tl-small">{escape(_gist(candidate))}</span></span>'
        f'{_bar(candidate)}<span class="tl-score">{candidate.score:.2f}</span></summary>'
        f'<dl>{facts}</dl><div class="tl-text tl-passage">{escape(passage.text)}</div></details>'
    )


def _gist(candidate: Candidate) -> str:
    lanes = candidate.lanes
    gist = (
        [f"cosine {candidate.cosine:.2f}, {candidate.confidence}"]
        if candidate.cosine is not None
        else []
    )
    if "bm25" in lanes and lanes["bm25"].raw:
        gist.append(f"BM25 {lanes['bm25'].raw:.1f} ({list_some(candidate.matched_terms, most=4)})")
    return " · ".join([*gist, f"via {' → '.join(candidate.path)}"] if candidate.path else gist)


def _facts(candidate: Candidate) -> Iterator[tuple[str, str]]:
    passage = candidate.passage
    yield "Score", _sum(candidate)
    measures = {
        "dense": f"cosine {{:.3f}}, {candidate.confidence}",
        "bm25": "{:.2f}",
        "graph": "{:.3f}",
    }
    details = {
        "bm25": ", ".join(candidate.matched_terms),
        "graph": " → ".join(candidate.graph_path),
    }
    for name, lane in candidate.lanes.items():
        place = f"number {lane.rank} in this lane" if lane.rank else "not put forward by this lane"
        pieces = (measures[name].format(lane.raw), place, details.get(name))
        yield _PARTS[name][0], "; ".join(filter(None, pieces))
    for stage in STAGES:
        yield from stage.explain(candidate)
    if candidate.side:
        yield "Merged", f"from the {candidate.side} side, by rank: RRF {candidate.rrf:.4f}"
    if candidate.found_by:
        yield "Found by", f"another wording: {candidate.found_by}"
    if passage.record_id and (fields := passage.metadata):
        yield (
            "Fields",
            excerpt("; ".join(f"{name}: {value}" for name, value in fields.items()), 400),
        )
    yield "From", f"{passage.place}, in {passage.collection} ({passage.kind}, {passage.language})"


def _movement(movement: RankChange | None) -> str:
    if movement is None:
        return ""
    words = {
        "rose": f"↑ rose from {movement.before}",
        "fell": f"↓ fell from {movement.before}",
        "entered": "entered",
        "left": f"left, was {movement.before}",
    }
    return words.get(movement.kind, "")
