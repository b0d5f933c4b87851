"""Dense retrieval: the passages whose vectors are nearest to the question's."""

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.retrievers.lane import Lane


def dense_lane(context: QueryContext, profile: Profile) -> Lane:
    """Find passages by meaning. The floor trims this lane, unless it is to `cut` the results."""
    rows = context.nearest(profile.lane_size)
    floor = profile.floor if profile.floor and not profile.cut else -np.inf
    cosines = context.cosines(rows)
    highest = float(cosines.max(initial=0)) or 1

    def normalized(rows: Rows) -> Floats:
        raw = context.cosines(rows)
        return np.where(raw >= max(floor, 0), np.minimum(raw / highest, 1), 0)

    return Lane("dense", rows[cosines >= floor], context.cosines, normalized)
