"""Queries on the entity graph. Walks are recursive CTEs, capped at each node's best neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

from rag.core.graph import Edge, Entity, Name, StatedEdge
from store.database import Cursor, scalar

_FAN_OUT = 20

_WALK = f"""
WITH RECURSIVE walk (seed, path, node, confidence) AS (
    SELECT seed, [seed], seed, 1::FLOAT FROM (SELECT unnest($seeds::VARCHAR[]) AS seed)
    UNION ALL
    SELECT seed, list_append(path, next), next, confidence FROM (
        SELECT w.seed, w.path, e.next, w.confidence * max(e.confidence) AS confidence
        FROM walk w JOIN (
            SELECT source AS node, target AS next, confidence FROM edges
            UNION ALL SELECT target, source, confidence FROM edges
        ) e USING (node)
        WHERE len(w.path) <= $depth AND NOT list_contains(w.path, e.next)
        GROUP BY w.seed, w.path, w.confidence, e.next
        QUALIFY row_number() OVER (
            PARTITION BY w.path ORDER BY max(e.confidence) DESC, count(*) DESC, e.next
        ) <= {_FAN_OUT}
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
    rows = cursor.execute(_WALK, {"seeds": list(seeds), "depth": depth}).fetchall()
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


def node_of(cursor: Cursor, key: str) -> str | None:
    """Return the entity that a name or alias stands for."""
    found: str | None = scalar(
        cursor, "SELECT node FROM names SEMI JOIN mentions USING (node) WHERE key = ?", [key]
    )
    return found


def search(cursor: Cursor, key: str, limit: int) -> list[Entity]:
    """Find entities with a name that contains `key`: exact first, then the most mentioned."""
    rows = cursor.execute(
        """
        SELECT nodes.* FROM nodes JOIN names ON names.node = nodes.key
        WHERE contains(names.key, $1) GROUP BY ALL
        ORDER BY bool_or(names.key = $1) DESC, passages DESC, nodes.key LIMIT $2
        """,
        [key, limit],
    ).fetchall()
    return [Entity(*row) for row in rows]


def entities(cursor: Cursor, keys: Sequence[str]) -> list[Entity]:
    """Return the entities with these keys."""
    rows = cursor.execute("SELECT * FROM nodes WHERE key IN (SELECT unnest(?))", [keys]).fetchall()
    return [Entity(*row) for row in rows]


def neighbours(cursor: Cursor, key: str) -> list[str]:
    """Return all of an entity's neighbours, with no cap."""
    rows = cursor.execute(
        "SELECT target FROM edges WHERE source = $1 "
        "UNION SELECT source FROM edges WHERE target = $1",
        [key],
    ).fetchall()
    return [neighbour for (neighbour,) in rows]


def edges_among(cursor: Cursor, keys: Sequence[str]) -> list[Edge]:
    """Return the edges between these entities, surest first, each with its sentence."""
    rows = cursor.execute(
        """
        SELECT s.surface, t.surface, e.label, e.origin, round(e.confidence::DOUBLE, 3),
               coalesce(p.text[e.start + 1 : e."end"], ''), coalesce(p.document, '')
        FROM edges e JOIN names s ON s.key = e.source JOIN names t ON t.key = e.target
                     LEFT JOIN passages p ON p.id = e.chunk_id
        WHERE e.source IN (SELECT unnest($1)) AND e.target IN (SELECT unnest($1))
        ORDER BY 5 DESC, 1, 2, 3, 7, 6
        """,
        [keys],
    ).fetchall()
    return [Edge(*row) for row in rows]
