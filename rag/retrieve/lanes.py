"""The three lanes. Each puts forward its best passages and can score any other."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rag.core.documents import Floats, Rows
from rag.core.profile import Profile
from rag.retrieve.view import View

_PER_EDGE = 0.25  # what is left of an entity's pull after one more edge
_MERE_MENTION = 0.1


@dataclass(frozen=True)
class Lane:
    """A lane's hits, best first. `scale` is the raw score that counts as full marks."""

    name: str
    hits: Rows
    raw: Callable[[Rows], Floats]
    scale: float
    floor: float = 0.0
    paths: dict[int, tuple[str, ...]] = field(default_factory=dict)

    def normalised(self, rows: Rows) -> Floats:
        """Score passages from 0 to 1; those under the floor get nothing."""
        raw = self.raw(rows)
        return np.where(raw >= self.floor, raw / (self.scale or 1), 0).clip(0, 1)


def dense_lane(view: View, profile: Profile) -> Lane:
    """Find passages by meaning. The floor trims this lane only."""
    rows = view.nearest(profile.lane_size)
    cosines = view.cosines(rows)
    scale = float(cosines.max(initial=0))
    return Lane("dense", rows[cosines >= profile.floor], view.cosines, scale, profile.floor)


def bm25_lane(view: View, profile: Profile) -> Lane:
    """Find passages by their words."""
    rows = view.best(view.bm25, profile.lane_size)
    return Lane("bm25", rows, view.bm25.__getitem__, float(view.bm25[rows].max(initial=0)))


def graph_lane(view: View, profile: Profile) -> Lane:
    """Find passages about the question's entities and, more weakly, about their neighbours."""
    index = view.corpus.entities
    scores = np.zeros(view.corpus.size, dtype=np.float32)
    paths: dict[int, tuple[str, ...]] = {}
    for path in view.walk(view.named, profile.graph_depth):
        entities = [index.numbers[key] for key in path.nodes if key in index.numbers]
        if len(entities) < len(path.nodes):
            continue  # linked after this version of the corpus was loaded
        pull = path.confidence * _PER_EDGE ** (len(entities) - 1)
        pull *= index.specificity[entities].prod()
        rows, about = index.mentions(entities[-1])
        gained = pull * np.maximum(about / max(1.0, float(about @ about)) ** 0.5, _MERE_MENTION)
        better = gained > scores[rows]
        scores[rows[better]] = gained[better]
        paths |= dict.fromkeys(
            rows[better].tolist(), tuple(index.name(e).surface for e in entities)
        )
    return Lane("graph", view.best(scores, profile.lane_size), scores.__getitem__, 1.0, paths=paths)


LANES = {"dense": dense_lane, "bm25": bm25_lane, "graph": graph_lane}
