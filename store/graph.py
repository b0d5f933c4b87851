"""What a search reads of the graph."""

import pyarrow as pa

from rag.core.graph import Name, StatedEdge
from store.database import Cursor, scalar


def best_neighbours(cursor: Cursor, most: int) -> pa.Table:
    """Return `node`, `next` and `confidence` of each entity's surest neighbours, best first."""
    return cursor.execute(
        """
        SELECT node, next, max(confidence) AS confidence, row_number() OVER (
            PARTITION BY node ORDER BY max(confidence) DESC, count(*) DESC, next
        ) AS place
        FROM (
            SELECT source AS node, target AS next, confidence FROM edges
            UNION ALL SELECT target, source, confidence FROM edges
        ) GROUP BY node, next QUALIFY place <= ? ORDER BY place
        """,
        [most],
    ).to_arrow_table()


def names(cursor: Cursor) -> list[Name]:
    """Return every accepted name and alias."""
    rows = cursor.execute("SELECT key, node, surface, kind FROM names").fetchall()
    return [Name(*row) for row in rows]


def stated_edges(cursor: Cursor) -> list[StatedEdge]:
    """Return the edges that do not come from the wording of a passage."""
    rows = cursor.execute(
        "SELECT source, target, label, max(confidence), bool_and(origin = 'field') FROM edges "
        "WHERE origin <> 'text' GROUP BY ALL ORDER BY ALL"
    ).fetchall()
    return [StatedEdge(*row) for row in rows]


def is_in_use(cursor: Cursor, key: str) -> bool:
    """Tell whether a key is a name or alias of something that a chunk mentions."""
    query = "SELECT EXISTS (FROM names SEMI JOIN mentions USING (node) WHERE key = ?)"
    return bool(scalar(cursor, query, [key]))
