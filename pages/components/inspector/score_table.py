"""Why is this here? A row for each candidate, with a bar of what its score is made of."""

from collections.abc import Collection, Iterator, Mapping
from html import escape

import streamlit as st

from pages.components.text import small
from rag.core.records import DOCUMENTS
from rag.retrieve.explain.rank_changes import RankChange
from rag.retrieve.trace import Candidate, Trace, expansion_notes
from rag.text.humanize import excerpt, list_some

PARTS = {
    "dense": "Dense",
    "bm25": "BM25",
    "graph": "Graph",
    "rerank": "Reranker",
    "chain": "Chain",
    "rules": "Rules",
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
    present = {name for each in shown for name, value in _parts(each).items() if value}
    html = ['<div class="tl-legend tl-small">']
    html += [
        f'<span><i class="tl-{n}"></i>{label}</span>' for n, label in PARTS.items() if n in present
    ]
    html.append("</div>")
    for each in shown:
        id_ = each.passage.id
        labels = [_movement((moved or {}).get(id_)), (tags or {}).get(id_, "")]
        labels += [
            each.passage.kind * (each.passage.kind != DOCUMENTS),
            "shared" * (each.side == "shared"),
            "in the prompt" * (id_ in prompted),
            "duplicate" * (each.duplicate_of is not None),
        ]
        html.append(_row(each, trace, each.rank in used, labels))
        if each.rank == max(used, default=0) < len(shown):
            html.append(f'<div class="tl-cut tl-small">Below the top {trace.profile.top_k}</div>')
    st.html("".join(html))
    named_ones = trace.detected or trace.entities
    named = f" The question names {', '.join(map(str, named_ones))}." if named_ones else ""
    small(
        " ".join(
            [
                f"Click a row for its reasons.{named}",
                *expansion_notes(trace.ladder, trace.expansion),
            ]
        )
    )
    if count < len(trace.candidates):
        st.checkbox(f"Show all {len(trace.candidates)} candidates", key=f"all{key}")


def _parts(candidate: Candidate) -> dict[str, float]:
    parts = {name: lane.share for name, lane in candidate.lanes.items()}
    return parts | {
        "rerank": candidate.rerank_shift,
        "chain": candidate.lift,
        "rules": candidate.boost,
    }


def _bar(candidate: Candidate) -> str:
    """Stack the parts up to the score. What was taken from it is drawn as an outline beyond."""
    parts = _parts(candidate)
    taken = -sum(value for value in parts.values() if value < 0)
    scale = candidate.score / ((candidate.score + taken) or 1)
    widths = {name: max(0.0, value) * scale for name, value in parts.items()}
    spans = (
        f'<i class="tl-{name}" style="width:{100 * width:.2f}%"></i>'
        for name, width in (widths | {"taken": taken}).items()
        if width
    )
    return f'<span class="tl-bar" role="img" aria-label="{_sum(candidate)}">{"".join(spans)}</span>'


def _sum(candidate: Candidate) -> str:
    terms = (f"{PARTS[name]} {value:.3f}" for name, value in _parts(candidate).items() if value)
    return f"{candidate.score:.3f} = {' + '.join(terms) or '0'}"


def _row(candidate: Candidate, trace: Trace, is_used: bool, labels: list[str]) -> str:
    passage = candidate.passage
    chips = "".join(f'<span class="tl-tag">{escape(label)}</span>' for label in labels if label)
    facts = "".join(
        f"<dt>{name}</dt><dd>{escape(text)}</dd>" for name, text in _facts(candidate, trace)
    )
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


def _facts(candidate: Candidate, trace: Trace) -> Iterator[tuple[str, str]]:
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
        yield PARTS[name], "; ".join(filter(None, pieces))
    if candidate.rerank is not None:
        yield (
            "Reranker",
            f"scored {candidate.rerank:.3f}, which moved it by {candidate.rerank_shift:+.3f}",
        )
    for number, hop in enumerate(candidate.chain, start=1):
        edge = f" The graph adds: {hop.edge}." if hop.edge else ""
        said = f"{hop.document} names {hop.entity}: “{' '.join(hop.sentence.split())}”{edge}"
        yield f"Link {number}", f"{said} Strength {hop.strength:.2f}."
    if candidate.rules:
        met = "; ".join(f"{each.rule}: {each.amount:+.2f}" for each in candidate.rules)
        is_clamped = abs(sum(each.amount for each in candidate.rules) - candidate.boost) > 1e-6
        yield "Rules", met + f". The score stops at {candidate.score:g}." * is_clamped
    if candidate.side:
        yield "Merged", f"from the {candidate.side} side, by rank: RRF {candidate.rrf:.4f}"
    if trace.profile.mmr < 1 and candidate.redundancy:
        yield (
            "MMR",
            f"a likeness of {candidate.redundancy:.2f} to better passages counted against it",
        )
    if candidate.also_in:
        yield "Also in", ", ".join(candidate.also_in)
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
