"""FAQ weights: where the passages are headed by questions, meaning counts for more than words.

Two wordings of one question share few words, and those that they share are in every entry.
"""

from typing import ClassVar

from rag.core.documents import Passage
from rag.core.records import FAQ
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Stage, Toggle

_LOOKED_AT = 10
_MOSTLY = 0.6
_DENSE_FACTOR = 4


class FaqWeights(Stage):
    """Multiplies the dense weight and leaves out chains, if most near passages are such."""

    name = "faq"
    label = "FAQ weights"
    switch = "faq_weights"
    controls: ClassVar[Controls] = {
        "faq_weights": Toggle(
            "Favour meaning in an FAQ",
            f"Where the nearest passages are headed by questions, the dense weight counts "
            f"{_DENSE_FACTOR} times, and there are no chains.",
            "Catalogue and desk",
        )
    }

    def run(self, ranking: Ranking) -> None:
        """Change the weights for the later stages."""
        context, profile = ranking.context, ranking.profile
        if isinstance(context.vector, Exception) or not profile.dense_weight:
            return
        nearest = context.passages(context.nearest(_LOOKED_AT).tolist())
        if sum(map(_is_entry, nearest)) >= _MOSTLY * len(nearest):
            changes = {"dense_weight": _DENSE_FACTOR * profile.dense_weight, "hops": 1}
            ranking.profile = profile.model_copy(update=changes)


def _is_entry(passage: Passage) -> bool:
    heads = (passage.title, *passage.headings[-1:], passage.text.partition("\n")[0][:200])
    return passage.kind == FAQ or any("?" in head or "？" in head for head in heads)
