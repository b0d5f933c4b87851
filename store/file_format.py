"""Recognising a file as Throughline's, and working out which migrations it lacks."""

from pathlib import Path
from typing import NamedTuple

import duckdb

from rag.core.errors import StoreError
from store import schema


class StoredFormat(NamedTuple):
    """A file's format; 0 if it is empty. One that `is_early` lacks `schema.VERSION_2_REST`."""

    version: int
    is_early: bool

    def migrations(self) -> list[tuple[int, str]]:
        """List what brings the file up to date, each with the format that it leads to."""
        later = enumerate(schema.MIGRATIONS[self.version :], start=self.version + 1)
        return [(2, schema.VERSION_2_REST), *later] if self.is_early else [*later]


def check_signature(path: Path) -> None:
    """Refuse a file that is not DuckDB's. Delete an empty one, which DuckDB would not open."""
    if not path.exists():
        return
    try:
        with path.open("rb") as file:
            header = file.read(12)
    except PermissionError:  # on Windows a locked file is refused too; DuckDB says which it is
        return
    if not header and path.is_file():
        path.unlink()
    elif header[8:] != b"DUCK":
        raise _foreign_file_error(path)


def checked_format(
    cursor: duckdb.DuckDBPyConnection, path: Path, *, read_only: bool
) -> StoredFormat:
    """Return the attached file's format, unless it cannot be opened in that way."""
    cursor.execute("SELECT table_name FROM duckdb_tables() WHERE database_name = 'kb'")
    tables = {name for (name,) in cursor.fetchall()}
    version = _marked_version(cursor, path) if tables else 0
    if version > len(schema.MIGRATIONS):
        raise StoreError(
            f"{path} has format {version}, and this Throughline reads up to "
            f"{len(schema.MIGRATIONS)}. Upgrade Throughline to open it."
        )
    is_early = version == 2 and "api_keys" not in tables
    if read_only and (version < schema.READABLE_FROM or is_early):
        raise StoreError(
            f"{path} has an older format. To bring it up to date, run: "
            f"throughline --db {path} stats"
        )
    return StoredFormat(version, is_early)


def _marked_version(cursor: duckdb.DuckDBPyConnection, path: Path) -> int:
    try:
        cursor.execute("SELECT format FROM meta WHERE application = ?", [schema.APPLICATION])
        rows = cursor.fetchall()
    except duckdb.ProgrammingError:
        rows = []
    if not rows or rows[0][0] is None:
        raise _foreign_file_error(path)
    return int(rows[0][0])


def _foreign_file_error(path: Path) -> StoreError:
    return StoreError(
        f"{path} is not a Throughline database, so it was left as it is. "
        "Name another file with --db."
    )
