"""Hybrid search: run each retriever, and fuse them into one score by a weighted sum or by RRF."""

from typing import Any, ClassVar

import numpy as np

from rag.core.config.profile import Profile
from rag.core.errors import SearchError
from rag.retrieve.ranking import Ranking
from rag.retrieve.retrievers.bm25 import bm25_lane
from rag.retrieve.retrievers.dense import dense_lane
from rag.retrieve.retrievers.graph import graph_lane
from rag.retrieve.stages.base import Controls, Slider, Stage

RETRIEVERS = {"dense": dense_lane, "bm25": bm25_lane, "graph": graph_lane}


class Fusion(Stage):
    """Gives the first candidates, each with a score from 0 to 1 of which each lane has a share."""

    name = "fusion"
    label = "Fusion"
    is_optional = False
    controls: ClassVar[Controls] = {
        "dense_weight": Slider("Dense weight", "Similar meaning.", "Lanes"),
        "bm25_weight": Slider("BM25 weight", "Shared words.", "Lanes"),
        "graph_weight": Slider("Graph weight", "Entities that the question names.", "Lanes"),
        "coverage": Slider(
            "Coverage",
            "How much the BM25 lane cares that a passage has all of the question's words.",
            "Lanes",
            needs="bm25_weight",
        ),
        "graph_depth": Slider(
            "Graph depth",
            "Edges walked from the question's entities.",
            "Lanes",
            low=0,
            high=3,
            step=1,
            needs="graph_weight",
        ),
        "lane_size": Slider(
            "Lane size", "How many passages each lane puts forward.", "Lanes", 10, 200, 10
        ),
        "rrf_k": Slider(
            "RRF k", "The higher, the less a first place stands out.", "Fusion", 0, 100, 5
        ),
    }

    def run(self, ranking: Ranking) -> None:
        """Retrieve and fuse."""
        retrieve_and_fuse(ranking)

    def remedies(self, profile: Profile) -> dict[str, list[Any]]:
        """Try the other way of fusing too."""
        return super().remedies(profile) | {"fusion": ["sum", "rrf"]}


def retrieve_and_fuse(ranking: Ranking) -> None:
    """Replace a ranking's candidates with the lanes' hits. A lane that fails is left out."""
    ranking.lanes = []
    for name in ranking.profile.weights:
        with ranking.log.optional(name, f"The {name} lane"):
            ranking.lanes.append(RETRIEVERS[name](ranking.context, ranking.profile))
    if not ranking.lanes:
        raise SearchError(" ".join(["No lane could answer.", *ranking.log.failures]))
    rows = np.concatenate([lane.hits for lane in ranking.lanes])
    ranking.scores = dict(zip(rows.tolist(), ranking.score_so_far(rows).tolist(), strict=True))
