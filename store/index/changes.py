"""A log of what each corpus version changed, so that the search indexes need read only that.

A version with no entry, as `mark_changed` leaves it, may have changed anything. The log holds no
text: names are in it as hashes.
"""

from typing import NamedTuple

import numpy as np

from rag.core.documents import Rows
from store.database import Cursor, mark_changed, scalar

_NOTHING = "SELECT NULL WHERE false"
_KEPT_VERSIONS = 10_000


class Stamp(NamedTuple):
    """A corpus version. Its `token` tells it from that of a backup which went another way."""

    version: int
    token: str


class Changes(NamedTuple):
    """The ids of the chunks that came, went or changed, and the hashes of such names.

    `links` are those chunks, and any others whose mentions and edges were derived again.
    """

    chunks: Rows = np.empty(0, np.intp)
    links: Rows = np.empty(0, np.intp)
    names: np.ndarray = np.empty(0, np.uint64)


def stamp(cursor: Cursor) -> Stamp:
    """Return the present version. A file of an earlier format, opened read-only, has no token."""
    [meta] = cursor.execute("FROM meta").to_arrow_table().to_pylist()
    return Stamp(meta["corpus_version"], meta.get("token", ""))


def note(
    cursor: Cursor, *, chunks: str = _NOTHING, links: str = _NOTHING, names: str = _NOTHING
) -> None:
    """Begin a version that changes only what some queries give: chunk ids, or keys of names."""
    version = scalar(
        cursor,
        f"""
        INSERT INTO changes SELECT corpus_version + 1, token, ARRAY({chunks}), ARRAY({links}),
            ARRAY(SELECT hash(key::VARCHAR) FROM ({names}) changed(key))
        FROM meta RETURNING version
        """,
    )
    if version % (_KEPT_VERSIONS // 10) == 0:
        cursor.execute("DELETE FROM changes WHERE version < ?", [version - _KEPT_VERSIONS])
    mark_changed(cursor)


def since(cursor: Cursor, earlier: Stamp, most: int) -> Changes | None:
    """Return what changed after a version; None if that is unknown, or over `most` chunks."""
    if not (now := stamp(cursor)).token:
        return None
    if now == earlier:
        return Changes()
    found = cursor.execute(
        """
        SELECT count(*) AS versions, arg_min(follows, version) AS follows,
               list_distinct(flatten(list(chunks))) AS chunks,
               list_distinct(flatten(list(chunks || links))) AS links,
               list_distinct(flatten(list(names))) AS names
        FROM changes WHERE version > ?
        """,
        [earlier.version],
    ).to_arrow_table()
    logged = found["versions"][0].as_py(), found["follows"][0].as_py()
    if logged != (now.version - earlier.version, earlier.token):
        return None
    changes = Changes(*(np.sort(found[name][0].values.to_numpy()) for name in Changes._fields))
    return changes if len(changes.links) <= most else None


def clear(cursor: Cursor) -> None:
    """Empty the log, after which the indexes are built anew."""
    cursor.execute("DELETE FROM changes")
    mark_changed(cursor)
