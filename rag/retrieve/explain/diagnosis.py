"""Why is that missing? The stage that lost a passage, and the least change that brings it in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from rag.core.config.profile import Profile
from rag.core.config.sliders import OF_ANSWERS, SLIDERS, why_disabled
from rag.core.documents import Passage
from rag.core.errors import NotFoundError
from rag.retrieve.pipeline import Ranking, rank_rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.stage_log import StageLog
from rag.retrieve.stages import fusion
from rag.retrieve.top_k import best_first

Stage = Literal[
    "none",
    "filter",
    "floor",
    "lanes",
    "fusion",
    "rerank",
    "chains",
    "rules",
    "duplicates",
    "mmr",
    "document",
]

_SWITCHES: dict[str, list[Any]] = {
    "fusion": ["sum", "rrf"],
    "per_document": [False, True],
    "expand": [False, True],
    "floor_ladder": [()],
    "cut": [False],
    "fuzzy": [False, True],
    "rules": [()],
    "duplicates": [0.0],  # a lower threshold would drop passages that merely share a topic
}
_SCORING_STAGES: dict[Stage, str] = {
    "fusion": "The lanes together put others first.",
    "rerank": "It was in until reranking.",
    "chains": "It was in until chains lifted other passages.",
    "rules": "It was in until the rules were applied.",
}


@dataclass(frozen=True)
class Remedy:
    """A change of one setting, and the place among the results that it gives the passage."""

    setting: str
    now: Any
    value: Any
    place: int


@dataclass(frozen=True)
class Diagnosis:
    """Where a passage was lost; `stage` is "none" if it is among the results.

    `margin` is how far it fell short, as a score or for the floor as a cosine. `remedies` has the
    smallest change of each setting that works, smallest first, and is empty if none does.
    """

    passage: Passage
    stage: Stage
    margin: float | None
    reason: str
    remedies: tuple[Remedy, ...]


class _Loss(NamedTuple):
    stage: Stage
    reason: str
    margin: float | None = None


def diagnose(view: QueryContext, profile: Profile, passage_id: int) -> Diagnosis:
    """Find why a passage is not among the results. Each remedy is checked by ranking again."""
    row = int(view.corpus.rows_of(np.array([passage_id]))[0])
    if row < 0:
        raise NotFoundError("That passage is no longer in the knowledge base.")
    [passage], ranking = view.passages([row]), rank_rows(view, profile, StageLog())
    if passage in (results := ranking.results()):
        return Diagnosis(passage, "none", None, f"It is result {results.index(passage) + 1}.", ())
    if ranking.view.allowed is not None and not ranking.view.allowed[row]:
        reason = "A filter or a quoted phrase rules it out, and no setting overrides those."
        return Diagnosis(passage, "filter", None, reason, ())
    stage, reason, margin = _loss(ranking, row)
    remedies = sorted(_remedies(view, profile, passage), key=_size)
    return Diagnosis(passage, stage, margin, reason, tuple(remedies))


def _loss(ranking: Ranking, row: int) -> _Loss:
    view, profile, order = ranking.view, ranking.profile, list(ranking.ordered())
    if row in ranking.originals:
        [original] = view.passages([ranking.originals[row]])
        return _Loss("duplicates", f"It says the same as a better passage of {original.document}.")
    if row in ranking.cut:
        likeness = float(view.likeness(np.array([row]))[0])
        reason = f"Its likeness is {likeness:.3f}, and results are cut at {profile.floor:g}."
        return _Loss("floor", reason, profile.floor - likeness)
    if row not in ranking.scores:
        return _outside_the_lanes(ranking, row)
    earlier = order[: order.index(row)]
    if profile.per_document and view.corpus.documents[row] in view.corpus.documents[earlier]:
        return _Loss("document", "Only one passage of a document is listed, and it has a better.")
    rows = np.array(order)
    stages: dict[Stage, Any] = {
        "fusion": fusion.shares(ranking.lanes, rows, profile).sum(axis=0),
        "rerank": ranking.unlifted(rows),
        "chains": [
            ranking.scores[r] - sum(each.amount for each in ranking.boosts.get(r, ()))
            for r in order
        ],
        "rules": [ranking.scores[each] for each in order],
    }
    lost_at: Stage | None = None
    for stage, scores in stages.items():
        ranked = _listed(ranking, best_first(dict(zip(order, scores, strict=True))), row)
        lost_at = None if row in ranked[: profile.top_k] else lost_at or stage
    if lost_at is None:
        return _for_variety(ranking, row, _listed(ranking, order, row))
    margin = ranking.scores[ranked[profile.top_k - 1]] - ranking.scores[row]
    standing = f"By score it ends as number {ranked.index(row) + 1} with {ranking.scores[row]:.3f}"
    reason = f"{_SCORING_STAGES[lost_at]} {standing}, {margin:.3f} short of number {profile.top_k}."
    return _Loss(lost_at, reason, margin)


def _listed(ranking: Ranking, rows: list[int], wanted: int) -> list[int]:
    """Keep one row of each document, if the profile says so. The wanted row stands for its own."""
    if not ranking.profile.per_document:
        return rows
    documents = ranking.view.corpus.documents
    rows = [row for row in rows if row == wanted or documents[row] != documents[wanted]]
    return [rows[at] for at in sorted(np.unique(documents[rows], return_index=True)[1])]


def _for_variety(ranking: Ranking, row: int, order: list[int]) -> _Loss:
    profile, vectors = ranking.profile, ranking.view.corpus.vectors
    *chosen, last = order[: profile.top_k]
    likeness = {
        r: float(np.vecdot(vectors[chosen], vectors[r]).max(initial=0)) for r in (row, last)
    }
    relevance = (ranking.scores[last] - ranking.scores[row]) / max(ranking.scores.values())
    margin = max(0, profile.mmr * relevance + (1 - profile.mmr) * (likeness[row] - likeness[last]))
    reason = (
        f"Its score is enough, but MMR held against it a likeness of {likeness[row]:.2f} to a "
        f"better passage, which left it {margin:.3f} short of number {profile.top_k}."
    )
    return _Loss("mmr", reason, margin)


def _outside_the_lanes(ranking: Ranking, row: int) -> _Loss:
    view, profile, rows = ranking.view, ranking.profile, np.array([row])
    if ranking.has("dense") and row in view.nearest(profile.lane_size):
        cosine = float(view.cosines(rows)[0])
        reason = f"Its cosine is {cosine:.3f}, under the floor of {profile.floor:g}"
        return _Loss("floor", f"{reason}, and no other lane found it.", profile.floor - cosine)
    everything = np.arange(view.corpus.size) if view.allowed is None else view.allowed.nonzero()[0]
    places = []
    for lane in ranking.lanes:
        measure = lane.raw if lane.name == "dense" else lane.marks
        own = measure(rows)[0]
        place = f"number {(measure(everything) > own).sum() + 1:,}" if own > 0 else "nowhere"
        places.append(f"{place} in the {lane.name} lane")
    own_score = float(ranking.unlifted(rows)[0])
    needed = sorted(ranking.scores.values(), reverse=True)[: profile.top_k]
    reason = (
        f"No lane put it among its best {profile.lane_size}, and no chain led to it. "
        f"It is {', '.join(places)}."
    )
    return _Loss("lanes", reason, max(0.0, needed[-1] - own_score) if needed else None)


def _remedies(view: QueryContext, profile: Profile, passage: Passage) -> Iterator[Remedy]:
    live = (name for name in SLIDERS if name not in OF_ANSWERS and not why_disabled(name, profile))
    scales = {name: SLIDERS[name].values for name in live}
    # Reading more passages with the cross-encoder takes too long to try on spec.
    scales["rerank"] = [count for count in scales["rerank"] if count <= profile.rerank]
    for setting, values in (scales | _SWITCHES).items():
        now = getattr(profile, setting)
        tries = (Remedy(setting, now, value, 0) for value in values if value != now)
        for change in sorted(tries, key=_size):
            changed = profile.replace(**{setting: change.value})
            if passage in (results := rank_rows(view, changed, StageLog()).results()):
                yield Remedy(setting, now, change.value, results.index(passage) + 1)
                break


def _size(remedy: Remedy) -> float:
    """Measure a change as a share of its knob's range. A switch is all of it."""
    knob = SLIDERS.get(remedy.setting)
    return float(abs(remedy.value - remedy.now) / (knob.high - knob.low)) if knob else 1.0
