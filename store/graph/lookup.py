"""Looking up names."""

from rag.core.graph import Name
from store.database import Cursor, scalar


def names(cursor: Cursor) -> list[Name]:
    """Return every accepted name and alias."""
    rows = cursor.execute("SELECT key, node, surface, kind FROM names").fetchall()
    return [Name(*row) for row in rows]


def is_in_use(cursor: Cursor, key: str) -> bool:
    """Tell whether a key is a name or alias of something that a chunk mentions."""
    query = "SELECT EXISTS (FROM names SEMI JOIN mentions USING (node) WHERE key = ?)"
    return bool(scalar(cursor, query, [key]))
