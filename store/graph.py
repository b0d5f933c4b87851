"""What a search reads of the graph. A walk is a recursive CTE over each node's best neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

from rag.core.graph import Name, StatedEdge
from store.database import Cursor, scalar

_FAN_OUT = 20

# A table expression, for a query that supplies {edges} and how many {neighbours} to keep.
WALK = """
walk (seed, path, node, confidence) AS (
    SELECT seed, [seed], seed, 1::FLOAT FROM (SELECT unnest($seeds::VARCHAR[]) AS seed)
    UNION ALL
    SELECT seed, list_append(path, next), next, confidence FROM (
        SELECT w.seed, w.path, e.next, w.confidence * max(e.confidence) AS confidence
        FROM walk w JOIN (
            SELECT source AS node, target AS next, confidence FROM {edges}
            UNION ALL SELECT target, source, confidence FROM {edges}
        ) e USING (node)
        WHERE len(w.path) <= $depth AND NOT list_contains(w.path, e.next)
        GROUP BY w.seed, w.path, w.confidence, e.next
        QUALIFY row_number() OVER (
            PARTITION BY w.path ORDER BY max(e.confidence) DESC, count(*) DESC, e.next
        ) <= {neighbours}
    )
)
SELECT path, confidence FROM walk ORDER BY len(path), confidence DESC, path
"""


class Path(NamedTuple):
    """Node keys from a seed outward, and the product of the confidences of the edges between."""

    nodes: list[str]
    confidence: float


def walk(cursor: Cursor, seeds: Sequence[str], depth: int) -> list[Path]:
    """Return the paths of up to `depth` edges from each seed, shortest and surest first."""
    query = "WITH RECURSIVE" + WALK.format(edges="edges", neighbours=_FAN_OUT)
    rows = cursor.execute(query, {"seeds": list(seeds), "depth": depth}).fetchall()
    return [Path(*row) for row in rows]


def names(cursor: Cursor) -> list[Name]:
    """Return every accepted name and alias."""
    rows = cursor.execute("SELECT key, node, surface, kind FROM names").fetchall()
    return [Name(*row) for row in rows]


def stated_edges(cursor: Cursor) -> list[StatedEdge]:
    """Return the edges that do not come from the wording of a passage."""
    rows = cursor.execute(
        "SELECT source, target, label, max(confidence) FROM edges WHERE origin <> 'text' "
        "GROUP BY ALL ORDER BY ALL"
    ).fetchall()
    return [StatedEdge(*row) for row in rows]


def is_in_use(cursor: Cursor, key: str) -> bool:
    """Tell whether a key is a name or alias of something that a chunk mentions."""
    query = "SELECT EXISTS (FROM names SEMI JOIN mentions USING (node) WHERE key = ?)"
    return bool(scalar(cursor, query, [key]))
