"""Tie-breaking: of equal scores, first by kind of record, then the newer, then the more popular."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from rag.core.documents import Passage
from rag.core.records import CATALOGUE
from rag.retrieve.index.metadata import number_in, values_of
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Loss, Stage
from rag.text.typed_values import date_in


class TieBreaking(Stage):
    """Orders the candidates whose scores agree to six decimals."""

    name = "ties"
    label = "Tie-breaking"

    def reorder(self, ranking: Ranking, rows: Iterator[int]) -> Iterator[int]:
        """Sort the tied rows among their own places."""
        ordered = list(rows)
        rounded = np.round([ranking.scores[row] for row in ordered], 6)
        ties_with_next = np.concatenate([[False], rounded[1:] == rounded[:-1], [False]])
        places = np.flatnonzero(ties_with_next[1:] | ties_with_next[:-1]).tolist()
        tied = [ordered[at] for at in places]
        precedence = map(_precedence, ranking.context.passages(tied))
        keys = zip(-rounded[places], precedence, places, tied, strict=True)
        for at, (*_, row) in zip(places, sorted(keys), strict=True):
            ordered[at] = row
        return iter(ordered)

    def why_demoted(self, ranking: Ranking, row: int, order: list[int]) -> Loss:
        """Say that it lost a tie."""
        reason = "It ties with the last result, which wins by its kind, date or popularity."
        return Loss(self.name, reason, 0.0)


def _precedence(passage: Passage) -> tuple[int, int, float]:
    values = values_of(passage.metadata_json)
    day, popularity = date_in(values.get("date", [""])[0]), values.get("popularity", [0])[0]
    kind = (*CATALOGUE, passage.kind).index(passage.kind)
    return kind, -(day or date.min).toordinal(), -(number_in(popularity) or 0)
