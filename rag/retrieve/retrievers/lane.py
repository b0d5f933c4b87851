"""What every retriever returns."""

from collections.abc import Callable
from dataclasses import dataclass

from rag.core.documents import Floats, Rows


@dataclass(frozen=True)
class Lane:
    """A retriever's hits, best first, and how it scores any other passage.

    `raw` gives the retriever's own measure, and `normalized` that measure from 0 to 1.
    `paths` gives the entities that led to each passage, where the retriever follows any.
    """

    name: str
    hits: Rows
    raw: Callable[[Rows], Floats]
    normalized: Callable[[Rows], Floats]
    paths: Callable[[Rows], list[tuple[str, ...]]] | None = None

    def ranks(self, rows: Rows) -> list[int | None]:
        """Return each passage's rank among the hits, or None where it is not one."""
        found = {row: rank for rank, row in enumerate(self.hits.tolist(), start=1)}
        return [found.get(row) for row in rows.tolist()]

    def reciprocal_ranks(self, rows: Rows, k: int) -> list[float]:
        """Score passages for reciprocal rank fusion (RRF), scaled so that first place is 1."""
        return [(k + 1) / (k + rank) if rank else 0.0 for rank in self.ranks(rows)]
