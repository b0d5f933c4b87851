"""Fusing lanes into one score from 0 to 1, of which each lane has a share."""

from collections.abc import Sequence

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Rows
from rag.retrieve.retrievers.lane import Lane


def shares(lanes: Sequence[Lane], rows: Rows, profile: Profile) -> Floats:
    """Return each lane's share of each passage's score: a row a lane, a column a passage."""
    weights = np.array([profile.weights[lane.name] for lane in lanes], dtype=np.float32)
    marks = [
        lane.marks(rows) if profile.fusion == "sum" else _by_rank(lane, rows, profile.rrf_k)
        for lane in lanes
    ]
    return np.asarray(marks * (weights / weights.sum())[:, None], dtype=np.float32)


def ranks(lane: Lane, rows: Rows) -> list[int | None]:
    """Return each passage's rank in a lane, or None where the lane did not put it forward."""
    found = {row: rank for rank, row in enumerate(lane.hits.tolist(), start=1)}
    return [found.get(row) for row in rows.tolist()]


def _by_rank(lane: Lane, rows: Rows, k: int) -> list[float]:
    """Reciprocal rank, scaled so that first place is worth 1."""
    return [(k + 1) / (k + rank) if rank else 0.0 for rank in ranks(lane, rows)]
