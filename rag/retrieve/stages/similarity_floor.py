"""The similarity threshold, or floor: lowering it until enough passages clear it, and cutting."""

from typing import Any, ClassVar

import numpy as np

from rag.core.config.profile import Profile
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Loss, Slider, Stage, Toggle
from rag.retrieve.trace import Rung


class FloorLadder(Stage):
    """Tries each floor of the ladder until enough passages clear one, never going under `floor`."""

    name = "floor"
    label = "The floor"
    controls: ClassVar[Controls] = {
        "floor": Slider(
            "Floor",
            "A passage with a lower cosine gets nothing from the dense lane. Other lanes can "
            "still find it. 0 is off.",
            "Thresholds",
            step=0.01,
            needs="dense_weight",
        ),
        "min_results": Slider(
            "Fewest results",
            "The ladder goes down a floor while fewer than this clear it.",
            "Thresholds",
            low=1,
            high=20,
            step=1,
        ),
    }

    def is_on(self, profile: Profile) -> bool:
        """Run where the profile has a ladder."""
        return bool(profile.floor_ladder)

    def run(self, ranking: Ranking) -> None:
        """Set the floor for the later stages."""
        context, profile = ranking.context, ranking.profile
        has_dense = profile.dense_weight and not isinstance(context.vector, Exception)
        if not (has_dense or profile.cut):
            return
        size, rungs = max(profile.lane_size, profile.min_results), []
        rows = context.nearest(size) if has_dense else np.empty(0, np.intp)
        if profile.cut:
            rows = np.union1d(rows, context.best(context.coverage, size))
        similarity = context.similarity(rows) if profile.cut else context.cosines(rows)
        groups = context.corpus.documents[rows] if profile.per_document else rows
        for floor in dict.fromkeys(max(floor, profile.floor) for floor in profile.floor_ladder):
            rungs.append(Rung(floor, len(np.unique(groups[similarity >= floor]))))
            if rungs[-1].passages >= profile.min_results:
                break
        ranking.ladder = tuple(rungs)
        ranking.profile = profile.model_copy(update={"floor": rungs[-1].floor})

    def remedies(self, profile: Profile) -> dict[str, list[Any]]:
        """Try no ladder too."""
        return super().remedies(profile) | {"floor_ladder": [()]}


class FloorCut(Stage):
    """Drops the candidates that clear the floor by neither their cosine nor their words."""

    name = "cut"
    label = "The cut at the floor"
    switch = "cut"
    controls: ClassVar[Controls] = {
        "cut": Toggle(
            "Cut results at the floor",
            "Drops a passage that clears it by neither its cosine nor its share of the words.",
            "Thresholds",
        )
    }

    def run(self, ranking: Ranking) -> None:
        """Drop them, and keep how similar each was."""
        if floor := ranking.profile.floor:
            rows = np.array(list(ranking.scores), dtype=np.intp)
            similarity = ranking.context.similarity(rows)
            is_under = similarity < floor
            dropped = dict(zip(rows[is_under].tolist(), similarity[is_under].tolist(), strict=True))
            ranking.scores = {row: x for row, x in ranking.scores.items() if row not in dropped}
            ranking.findings[self.name] = dropped

    def why_dropped(self, ranking: Ranking, row: int) -> Loss | None:
        """Give the passage's similarity and the floor."""
        similarity, floor = ranking.findings.get(self.name, {}).get(row), ranking.profile.floor
        if similarity is None:
            return None
        reason = f"Its similarity is {similarity:.3f}, and results are cut at {floor:g}."
        return Loss("floor", reason, floor - similarity)

    def remedies(self, profile: Profile) -> dict[str, list[Any]]:
        """Try only switching it off."""
        return {"cut": [False]}
