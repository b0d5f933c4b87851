"""What a search reads of the graph."""

from rag.core.graph import UNSHOWN, Name, StatedEdge
from store.database import Cursor, scalar


def names(cursor: Cursor) -> list[Name]:
    """Return every accepted name and alias."""
    rows = cursor.execute("SELECT key, node, surface, kind FROM names").fetchall()
    return [Name(*row) for row in rows]


def stated_edges(cursor: Cursor) -> list[StatedEdge]:
    """Return the edges that do not come from the wording of a passage."""
    rows = cursor.execute(
        "SELECT source, target, label, max(confidence), bool_and(origin = 'field') FROM edges "
        "WHERE origin NOT IN ('text', ?) GROUP BY ALL ORDER BY ALL",
        [UNSHOWN],
    ).fetchall()
    return [StatedEdge(*row) for row in rows]


def is_in_use(cursor: Cursor, key: str) -> bool:
    """Tell whether a key is a name or alias of something that a chunk mentions."""
    query = "SELECT EXISTS (FROM names SEMI JOIN mentions USING (node) WHERE key = ?)"
    return bool(scalar(cursor, query, [key]))
