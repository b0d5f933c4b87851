"""A large corpus's keyword and graph indexes, kept in its file so that a restart builds none.

They are arrays of numbers, with no words in them, and hold for one corpus version only.
"""

import logging

import numpy as np
import pyarrow as pa

from rag.core.errors import StoreError
from store.database import Cursor, Database, corpus_version, staged
from store.index.corpus import memory_limited

Arrays = dict[str, np.ndarray]

_LAYOUT = 1  # raise it when the arrays of an index change
_VALUES_PER_ROW = 2**16

_log = logging.getLogger(__name__)


def load(cursor: Cursor) -> Arrays:
    """Return the arrays cached for the current corpus version, if there are any."""
    cursor.execute(
        "SELECT name, type, length, start, content FROM index_cache "
        "WHERE layout = ? AND corpus_version = ?",
        [_LAYOUT, corpus_version(cursor)],
    )
    arrays: Arrays = {}
    for batch in cursor.to_arrow_reader(64):
        for name, type_, length, start, content in zip(*batch.to_pydict().values(), strict=True):
            if name not in arrays:
                arrays[name] = np.empty(length, type_)
            arrays[name][start : start + _VALUES_PER_ROW] = np.frombuffer(content, type_)
    return arrays


def save(database: Database, state: tuple[int, int], arrays: Arrays) -> None:
    """Cache the arrays of a generation and corpus version, unless either has changed since."""
    if database.read_only:
        return
    try:
        with database.record() as cursor:
            if state == (database.generation, corpus_version(cursor)):
                clear(cursor)
                with memory_limited(cursor):
                    for name, array in arrays.items():
                        _insert(cursor, state[1], name, array)
                    cursor.commit().begin()  # it is the commit that takes most memory
    except StoreError as error:
        _log.warning("The next start will build the search indexes again. %s", error)


def clear(cursor: Cursor) -> None:
    """Empty the cache. The cursor must come from `Database.record`."""
    cursor.execute("DELETE FROM index_cache")


def _insert(cursor: Cursor, version: int, name: str, array: np.ndarray) -> None:
    starts = range(0, max(len(array), 1), _VALUES_PER_ROW)
    pieces = pa.array(
        [array[at : at + _VALUES_PER_ROW].tobytes() for at in starts], pa.large_binary()
    )
    with staged(cursor, "pieces", start=starts, content=pieces):
        cursor.execute(
            "INSERT INTO index_cache SELECT ?, ?, ?, ?, ?, start, content FROM pieces",
            [_LAYOUT, version, name, array.dtype.str, len(array)],
        )
