"""An approximate vector index, by DuckDB's vss extension.

It lives in a DuckDB instance of its own, in memory, so it cannot harm the file. It is append-only,
since deletes ruin its recall, and behind one lock, since a writer beside readers crashes it.
"""

import threading
from importlib.resources import files

import duckdb
import numpy as np

from rag.core.config.settings import VectorSettings
from rag.core.documents import Floats, Rows
from rag.core.errors import StoreError
from store.database import Cursor, connect_in_memory, staged
from store.index.vectors import as_arrow


def connect_with_vss() -> Cursor:
    """Start an in-memory DuckDB with the vss extension from its Python package."""
    folder = files("duckdb_extension_vss") / "extensions" / f"v{duckdb.__version__}"
    connection = connect_in_memory()
    try:
        connection.load_extension(str(folder / "vss.duckdb_extension"))
    except duckdb.Error as error:
        raise StoreError(
            f"DuckDB's vss extension does not load ({error}). Install duckdb and "
            'duckdb-extension-vss at the same version, or set vectors.index = "exact".'
        ) from None
    return connection


class HnswIndex:
    """Nearest chunk ids by cosine. It may return ids of chunks that were deleted since."""

    def __init__(self, dimension: int, settings: VectorSettings) -> None:
        self.ids: Rows = np.empty(0, dtype=np.intp)
        self._type = f"FLOAT[{dimension:d}]"
        self._lock = threading.Lock()
        self._connection = connect_with_vss()
        self._connection.execute(
            f"""
            CREATE TABLE items (id BIGINT, vector {self._type});
            CREATE INDEX nearest ON items USING HNSW (vector) WITH (
                metric = 'cosine', M = {settings.m:d}, M0 = {2 * settings.m:d},
                ef_construction = {settings.ef_construction:d}, ef_search = {settings.ef_search:d}
            )
            """
        )

    def add(self, ids: Rows, matrix: Floats) -> None:
        """Append vectors under ids that the index does not hold yet."""
        with self._lock, staged(self._connection, "added", id=ids, vector=as_arrow(matrix)):
            self._connection.execute("INSERT INTO items SELECT * FROM added")
            self.ids = np.concatenate([self.ids, ids])

    def nearest(self, vector: Floats, count: int) -> Rows:
        """Return about the `count` nearest ids."""
        with self._lock:
            rows = self._connection.execute(self._query(count), [vector.tolist()]).fetchall()
        return np.array([id_ for (id_,) in rows], dtype=np.intp)

    def plan(self, vector: Floats) -> str:
        """Return DuckDB's plan for a search, which shows whether the index is used."""
        with self._lock:
            rows = self._connection.execute(f"EXPLAIN {self._query(1)}", [vector.tolist()])
            return str(rows.fetchall()[0][1])

    def _query(self, count: int) -> str:
        # DuckDB uses the index for exactly this shape of query, and for no other.
        distance = f"array_cosine_distance(vector, ?::{self._type})"
        return f"SELECT id FROM items ORDER BY {distance} LIMIT {count:d}"
