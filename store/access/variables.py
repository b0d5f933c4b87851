"""The viewer of a transaction, held in DuckDB's session variables, and conditions on them.

The owner's transactions set none, and DuckDB folds each condition to true before it runs.
"""

from functools import lru_cache

from rag.core.access import Viewer

AUTHOR = "coalesce(getvariable('author')::VARCHAR, '')"
MERCHANT = "getvariable('merchant')::VARCHAR"
COLLECTIONS = "getvariable('collections')::VARCHAR[]"
SEES_EARLIER = "coalesce(getvariable('sees_earlier')::BOOLEAN, true)"
IS_RESTRICTED = "coalesce(getvariable('is_restricted')::BOOLEAN, false)"
# What the names of a workspace's saved items begin with. No name of a user's has a line break.
PREFIX = "coalesce(getvariable('prefix')::VARCHAR, '')"


def prefix_of(viewer: Viewer) -> str:
    """Return what `PREFIX` is for a viewer."""
    return viewer.workspace and f"{viewer.workspace}\n"


def is_readable(collection: str) -> str:
    """Write the condition that the viewer may read the collection in a column."""
    return (
        f"(coalesce(list_contains({COLLECTIONS}, {collection}), true) AND NOT "
        f"coalesce(list_contains(getvariable('hidden')::VARCHAR[], {collection}), false))"
    )


@lru_cache(256)
def setting(viewer: Viewer) -> str:
    """Write the statements that set a viewer's variables."""
    values = {
        "author": viewer.author,
        "merchant": viewer.merchant,
        "collections": viewer.collections,
        "hidden": viewer.hidden or None,
        "sees_earlier": str(viewer.sees_earlier),
        "is_restricted": str(viewer.is_restricted),
        "prefix": prefix_of(viewer),
    }
    given = ((name, value) for name, value in values.items() if value is not None)
    return "".join(f"SET VARIABLE {name} = {_quoted(value)};" for name, value in given)


def _quoted(value: str | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_quoted, value))}]"
    return "'" + value.replace("'", "''") + "'"
