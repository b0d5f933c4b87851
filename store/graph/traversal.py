"""Graph queries for exploring: walks, shortest paths and entity search, under filters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rag.core.filters import GraphFilters
from rag.core.graph import TERM, UNSHOWN, Edge, Entity
from store.database import Cursor, scalar

_MIN_SIMILARITY = 0.86  # Jaro-Winkler

# Edges and drawings go by name, so an entity that is spelt like another is called by its key.
_NODES = """(
    SELECT * REPLACE (CASE
        WHEN row_number() OVER (PARTITION BY name ORDER BY kind = 'code', key) = 1 THEN name
        WHEN kind = 'code' THEN upper(key) ELSE key
    END AS name) FROM nodes
) nodes"""

_FILTERED_GRAPH = f"""
WITH RECURSIVE shown AS MATERIALIZED (
    FROM {_NODES}
    WHERE len($type::VARCHAR[]) = 0 OR lower(type) IN $type
       OR list_contains($pinned::VARCHAR[], key)
), chosen AS MATERIALIZED (
    FROM edges
    WHERE source IN (SELECT key FROM shown) AND target IN (SELECT key FROM shown)
      AND confidence >= $confidence - 1e-6 AND origin <> '{UNSHOWN}'
      AND (len($origin::VARCHAR[]) = 0 OR origin IN $origin)
      AND coalesce(list_bool_or([
          contains(lower(label), lower(x)) OR coalesce(category, '') = x
          FOR x IN $relation::VARCHAR[]
      ]), true)
      AND (len($document::VARCHAR[]) = 0 OR chunk_id IN (
          SELECT id FROM passages WHERE document IN $document OR location IN $document
      ))
), links AS (
    SELECT source AS node, target AS next, confidence FROM chosen
    UNION ALL SELECT target, source, confidence FROM chosen
)
"""

# It keeps each node's best neighbours: the $first of the seed, and $later of the others.
_WALK = """
walk (seed, path, node, confidence) AS (
    SELECT seed, [seed], seed, 1::FLOAT FROM (SELECT unnest($seeds::VARCHAR[]) AS seed)
    UNION ALL
    SELECT seed, list_append(path, next), next, confidence FROM (
        SELECT w.seed, w.path, e.next, w.confidence * max(e.confidence) AS confidence
        FROM walk w JOIN links e USING (node)
        WHERE len(w.path) <= $depth AND NOT list_contains(w.path, e.next)
        GROUP BY w.seed, w.path, w.confidence, e.next
        QUALIFY row_number() OVER (
            PARTITION BY w.path ORDER BY max(e.confidence) DESC, count(*) DESC, e.next
        ) <= if(len(w.path) = 1, $first, $later)
    )
)
SELECT path, confidence FROM walk ORDER BY len(path), confidence DESC, path
"""


class Path(NamedTuple):
    """Node keys from a seed outward, and the product of the confidences of the edges between."""

    nodes: list[str]
    confidence: float


@dataclass(frozen=True)
class Scope:
    """Queries on the filtered graph. The `pinned` entities are exempt from the type filter."""

    cursor: Cursor
    filters: GraphFilters
    pinned: Sequence[str] = ()

    def walk(self, seed: str, depth: int, first: int, later: int) -> list[Path]:
        """Walk `depth` edges out: to the seed's `first` best neighbours, then `later` of each."""
        rows = self._rows(f", {_WALK}", seeds=[seed], depth=depth, first=first, later=later)
        return [Path(*row) for row in rows]

    def entities(self, keys: Sequence[str] | None) -> list[Entity]:
        """Return some entities, or all. `more` is the number of each one's neighbours."""
        rows = self._rows(
            """
            SELECT key, name, kind, passages, type, 0, count(DISTINCT next)
            FROM shown LEFT JOIN links ON node = key
            WHERE $keys::VARCHAR[] IS NULL OR key IN (SELECT unnest($keys))
            GROUP BY ALL ORDER BY key
            """,
            keys=keys,
        )
        return [Entity(*row) for row in rows]

    def edges_among(self, keys: Sequence[str]) -> list[Edge]:
        """Return the edges between some entities, surest first, each with its sentence."""
        rows = self._rows(
            """
            SELECT s.name, t.name, e.label, e.origin, round(e.confidence::DOUBLE, 3),
                   coalesce(p.text[e.start + 1 : e."end"], ''), coalesce(p.document, ''), p.page,
                   coalesce(e.category, '')
            FROM chosen e JOIN shown s ON s.key = e.source JOIN shown t ON t.key = e.target
                          LEFT JOIN passages p ON p.id = e.chunk_id
            WHERE e.source IN (SELECT unnest($keys)) AND e.target IN (SELECT unnest($keys))
            ORDER BY 5 DESC, e.label = 'mentions', 1, 2, 3, 7, 6
            """,
            keys=list(keys),
        )
        return [Edge(*row) for row in rows]

    def shortest_path_links(self, start: str, goal: str) -> list[tuple[str, str, float]]:
        """Return the links that lie on the shortest paths between two entities, however long."""
        return self._rows(
            """
            , reach (node, parents) USING KEY (node) AS (
                SELECT $start::VARCHAR, []::VARCHAR[]
                UNION
                SELECT next, list(DISTINCT node) FROM reach JOIN links USING (node)
                WHERE next NOT IN (SELECT node FROM recurring.reach)
                  AND $goal NOT IN (SELECT node FROM recurring.reach)
                GROUP BY next
            ), back (node, next) AS (
                SELECT unnest(parents), node FROM reach WHERE node = $goal
                UNION SELECT unnest(parents), node FROM back JOIN reach USING (node)
            )
            SELECT node, next, max(confidence) FROM back JOIN links USING (node, next)
            GROUP BY ALL ORDER BY ALL
            """,
            start=start,
            goal=goal,
        )

    def weights(self) -> list[tuple[str, str, float]]:
        """Return each linked pair once, with the sum of its edges' confidences."""
        return self._rows(
            "SELECT node, next, round(sum(confidence), 3) FROM links WHERE node < next "
            "GROUP BY ALL ORDER BY ALL"
        )

    def _rows(self, query: str, **values: str | int | Sequence[str] | None) -> list[Any]:
        values |= self.filters.model_dump(mode="json") | {"pinned": list(self.pinned)}
        return self.cursor.execute(_FILTERED_GRAPH + query, values).fetchall()


def search(cursor: Cursor, key: str, limit: int) -> list[Entity]:
    """Find entities by name or alias: exact matches, then substrings, then fuzzy matches."""
    rows = cursor.execute(
        f"""
        WITH likeness AS (
            SELECT coalesce(a.node, n.node) AS key, max(CASE
                WHEN n.key = $1 THEN 3 WHEN contains(n.key, $1) THEN 2
                ELSE greatest(jaro_winkler_similarity(n.key, $1), 0.99 * list_min([
                    list_max([jaro_winkler_similarity(own, typed) FOR own IN split(n.key, ' ')])
                    FOR typed IN split($1, ' ')
                ]))
            END) AS score
            FROM names n LEFT JOIN names a ON a.key = n.node GROUP BY 1
        )
        SELECT nodes.* FROM {_NODES} JOIN likeness USING (key) LEFT JOIN (
            SELECT node AS key, count(DISTINCT chunk_id) AS shown FROM mentions
            WHERE is_shown AND $1 = '' GROUP BY 1
        ) USING (key) WHERE score >= {_MIN_SIMILARITY}
        ORDER BY round(score, 2) DESC, $1 = '' AND type = '{TERM}',
                 if($1 = '', coalesce(shown, 0), passages) DESC, key LIMIT $2
        """,
        [key, limit],
    ).fetchall()
    return [Entity(*row) for row in rows]


def entity(cursor: Cursor, key: str) -> Entity | None:
    """Return the entity that a name or alias stands for."""
    rows = cursor.execute(
        f"""
        WITH RECURSIVE means (key) AS (
            SELECT ?::VARCHAR UNION SELECT node FROM names JOIN means USING (key)
        )
        FROM {_NODES} SEMI JOIN means USING (key)
        """,
        [key],
    ).fetchall()
    return Entity(*rows[0]) if rows else None


def entity_shown_as(cursor: Cursor, name: str) -> Entity | None:
    """Return the entity that is shown under a name, which need not spell its key."""
    row = cursor.execute(f"FROM {_NODES} WHERE name = ?", [name]).fetchone()
    return Entity(*row) if row else None


def defined_term(cursor: Cursor, term: str) -> Entity | None:
    """Return the entity of a defined term, if only one document defines it."""
    rows = cursor.execute(
        f"FROM {_NODES} WHERE type = ? AND starts_with(lower(name), lower(?))", [TERM, f"{term} ("]
    ).fetchall()
    return Entity(*rows[0]) if len(rows) == 1 else None


def aliases(cursor: Cursor, node: str) -> dict[str, str]:
    """Return the other names of an entity, by key. An alias comes before its own aliases."""
    rows = cursor.execute(
        """
        WITH RECURSIVE own (key, depth) AS (
            SELECT $1::VARCHAR, 0
            UNION ALL SELECT names.key, depth + 1 FROM names JOIN own ON names.node = own.key
            WHERE names.key <> $1
        )
        SELECT key, surface FROM names JOIN own USING (key) WHERE depth > 0 ORDER BY depth, key
        """,
        [node],
    )
    return dict(rows.fetchall())


def appearances(cursor: Cursor, node: str) -> list[tuple[str, str, int]]:
    """For each document with an entity: its name, its most relevant chunk, the mention's offset."""
    return cursor.execute(
        """
        SELECT document, text, m.start FROM mentions m JOIN passages p ON p.id = chunk_id
        WHERE node = ?
        QUALIFY row_number() OVER (
            PARTITION BY document ORDER BY is_shown DESC, about DESC, p.start, m.start
        ) = 1
        ORDER BY about DESC, document
        """,
        [node],
    ).fetchall()


def in_chunks(cursor: Cursor, ids: Sequence[int]) -> list[tuple[int, str, float]]:
    """Return the entities of some chunks, with how surely each chunk is about them."""
    return cursor.execute(
        """
        SELECT chunk_id, node, max(about) FROM mentions
        WHERE chunk_id IN (SELECT unnest(?::BIGINT[])) AND node IN (SELECT key FROM nodes)
        GROUP BY ALL ORDER BY 3 DESC, min(start), node
        """,
        [list(ids)],
    ).fetchall()


def types(cursor: Cursor) -> list[str]:
    """List the types that entities have."""
    return list(scalar(cursor, "SELECT list(DISTINCT type ORDER BY type) FROM nodes") or ())


def is_document(cursor: Cursor, name: str) -> bool:
    """Tell whether a stored document has a name."""
    return bool(scalar(cursor, "SELECT EXISTS (FROM passages WHERE document = ?)", [name]))
