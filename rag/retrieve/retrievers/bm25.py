"""Keyword retrieval: BM25, mixed with the share of the question's words that a passage has."""

import numpy as np

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Rows
from rag.retrieve.query_context import QueryContext
from rag.retrieve.retrievers.lane import Lane


def bm25_lane(context: QueryContext, profile: Profile) -> Lane:
    """Find passages by their words."""
    share, size = profile.coverage, profile.lane_size

    def normalized(rows: Rows | slice) -> Floats:
        bm25 = (1 - share) / context.best_bm25 * context.bm25[rows]
        return np.minimum(bm25 + share * context.coverage[rows], 1)

    def best() -> Rows:
        return context.best(normalized(slice(None)), size)

    hits = context.memoized(("bm25", share, size), best)
    return Lane("bm25", hits, context.bm25.take, normalized)
