"""Why is that missing? The stage that lost a passage, and the least change that brings it in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Passage
from rag.core.errors import NotFoundError
from rag.retrieve.controls import SLIDERS, why_disabled
from rag.retrieve.federated_search import private_side
from rag.retrieve.pipeline import STAGES, rank_rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stage_log import StageLog
from rag.retrieve.stages.base import Loss
from rag.retrieve.top_k import best_first

_PLACES = {stage.name: stage.label for stage in STAGES} | {
    "filter": "A filter",
    "lanes": "The lanes",
    "document": "One result a document",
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
    stage: str
    margin: float | None
    reason: str
    remedies: tuple[Remedy, ...]

    @property
    def headline(self) -> str:
        """Name the stage in words."""
        return "Not missing." if self.stage == "none" else f"Lost at: {_PLACES[self.stage]}."


def diagnose(context: QueryContext, profile: Profile, passage_id: int) -> Diagnosis:
    """Find why a passage is not among the results. Each remedy is checked by ranking again."""
    row = int(context.corpus.rows_of(np.array([passage_id]))[0])
    if row < 0:
        raise NotFoundError("That passage is no longer in the knowledge base.")
    [passage], ranking = context.passages([row]), rank_rows(context, profile, StageLog())
    if passage in (results := ranking.results()):
        return Diagnosis(passage, "none", None, f"It is result {results.index(passage) + 1}.", ())
    if not private_side(context, profile).is_allowed(row):
        reason = "A filter or a quoted phrase rules it out, and no setting overrides those."
        return Diagnosis(passage, "filter", None, reason, ())
    stage, reason, margin = _loss(ranking, row)
    remedies = sorted(_remedies(context, profile, passage), key=_size)
    return Diagnosis(passage, stage, margin, reason, tuple(remedies))


def _loss(ranking: Ranking, row: int) -> Loss:
    documents, order = ranking.context.corpus.documents, list(ranking.ordered())
    for stage in ranking.stages:
        if loss := stage.why_dropped(ranking, row):
            return loss
    if row not in ranking.scores:
        return _outside_the_lanes(ranking, row)
    if ranking.profile.per_document and documents[row] in documents[order[: order.index(row)]]:
        return Loss("document", "Only one passage of a document is listed, and it has a better.")
    if loss := _outscored(ranking, row, order):
        return loss
    listed = _listed(ranking, order, row)
    losses = (stage.why_demoted(ranking, row, listed) for stage in reversed(ranking.stages))
    return next(loss for loss in losses if loss)


def _outscored(ranking: Ranking, row: int, rows: list[int]) -> Loss | None:
    """Replay the stages, to find the one after which the passage's score was never enough."""
    top_k = ranking.profile.top_k
    scores = ranking.lane_shares(np.array(rows)).sum(axis=0).astype(float)
    lost_at = None
    for stage in ("fusion", *ranking.adjustments):
        scores += ranking.added_by(stage, rows)
        ranked = _listed(ranking, best_first(dict(zip(rows, scores, strict=True))), row)
        lost_at = None if row in ranked[:top_k] else lost_at or stage
    if lost_at is None:
        return None
    cause = "The lanes together put others first."
    if lost_at != "fusion":
        cause = "It was among the results until this stage moved it or lifted others."
    margin = ranking.scores[ranked[top_k - 1]] - ranking.scores[row]
    standing = f"By score it ends as number {ranked.index(row) + 1} with {ranking.scores[row]:.3f}"
    return Loss(lost_at, f"{cause} {standing}, {margin:.3f} short of number {top_k}.", margin)


def _listed(ranking: Ranking, rows: list[int], wanted: int) -> list[int]:
    """Keep one row of each document, if the profile says so. The wanted row stands for its own."""
    if not ranking.profile.per_document:
        return rows
    documents = ranking.context.corpus.documents
    rows = [row for row in rows if row == wanted or documents[row] != documents[wanted]]
    return [rows[at] for at in sorted(np.unique(documents[rows], return_index=True)[1])]


def _outside_the_lanes(ranking: Ranking, row: int) -> Loss:
    context, profile, rows = ranking.context, ranking.profile, np.array([row])
    if ranking.has_lane("dense") and row in context.nearest(profile.lane_size):
        cosine = float(context.cosines(rows)[0])
        reason = f"Its cosine is {cosine:.3f}, under the floor of {profile.floor:g}"
        return Loss("floor", f"{reason}, and no other lane found it.", profile.floor - cosine)
    everything = (
        np.arange(context.corpus.size) if context.allowed is None else context.allowed.nonzero()[0]
    )
    places = []
    for lane in ranking.lanes:
        measure = lane.raw if lane.name == "dense" else lane.normalized
        own = measure(rows)[0]
        place = f"number {(measure(everything) > own).sum() + 1:,}" if own > 0 else "nowhere"
        places.append(f"{place} in the {lane.name} lane")
    own_score = float(ranking.score_so_far(rows)[0])
    needed = sorted(ranking.scores.values(), reverse=True)[: profile.top_k]
    reason = (
        f"No lane put it among its best {profile.lane_size}, and no chain led to it. "
        f"It is {', '.join(places)}."
    )
    return Loss("lanes", reason, max(0.0, needed[-1] - own_score) if needed else None)


def _remedies(context: QueryContext, profile: Profile, passage: Passage) -> Iterator[Remedy]:
    choices = {"top_k": SLIDERS["top_k"].values, "per_document": [False, True]}
    for stage in STAGES:
        choices |= stage.remedies(profile)
    for setting, values in choices.items():
        if why_disabled(setting, profile):
            continue
        now = getattr(profile, setting)
        tries = (Remedy(setting, now, value, 0) for value in values if value != now)
        for change in sorted(tries, key=_size):
            changed = profile.replace(**{setting: change.value})
            if passage in (results := rank_rows(context, changed, StageLog()).results()):
                yield Remedy(setting, now, change.value, results.index(passage) + 1)
                break


def _size(remedy: Remedy) -> float:
    """Measure a change as a share of its slider's range. A switch is all of it."""
    slider = SLIDERS.get(remedy.setting)
    return float(abs(remedy.value - remedy.now) / (slider.high - slider.low)) if slider else 1.0
