"""The one DuckDB file: opening it safely, migrating it, and transactions on it."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa

from rag.core.access import Viewer
from rag.core.errors import DiskFullError, ReadOnlyError, StoreError, StoreLockedError
from store import schema
from store.access import granted_views, variables
from store.file_format import check_signature, checked_format
from store.rw_lock import ReadWriteLock

Cursor = duckdb.DuckDBPyConnection

# Small row groups keep a checkpoint short.
FILE_OPTIONS = "ROW_GROUP_SIZE 8192, STORAGE_VERSION 'v1.5.0'"
_LOCKED = re.compile("Could not set lock|already open in|being used by another process")
_DISK_FULL = re.compile(
    "No space left|quota exceeded|File too large|not enough space|disk full", re.I
)

# The system's file lock is per process, so it cannot stop this process from opening a file twice.
_open_files: set[Path] = set()
_open_files_lock = threading.Lock()


def connect_in_memory() -> Cursor:
    """Start a DuckDB instance that never downloads an extension."""
    return duckdb.connect(":memory:", config={"autoinstall_known_extensions": False})


class Database:
    """An open database file. Any number of threads may read; they write one at a time.

    `generation` counts the times that the file was swapped for another, and `writes` increases
    whenever the corpus may have changed. `after_change` is called once a change is complete, with
    the graph up to date, and `before_swap` so that long reads can end. Several processes may open
    a file `read_only`, as long as none has it open for writing.
    """

    viewer = Viewer()

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path, self.read_only = path, read_only
        self.generation = self.writes = 0
        self.after_change: Callable[[], None] = lambda: None
        self.before_swap: Callable[[], None] = lambda: None
        self._corpus_lock, self._records_lock = threading.RLock(), threading.RLock()
        self._file_lock, self._views_lock = ReadWriteLock(), threading.Lock()
        self._search_path, self._has_views = "kb.main", False
        with _open_files_lock:
            if path in _open_files:
                raise StoreLockedError(f"{path} is already open in this process. Close it first.")
            _open_files.add(path)
        self._connection = connect_in_memory()
        self._closed = self._is_broken = False
        try:
            self._attach()
            self._migrate()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def whole(self) -> "Database":
        """The file as its owner sees it."""
        return self

    def seen_by(self, viewer: Viewer) -> "Database":
        """Return the file as someone sees it. See `store.access`."""
        return self.whole if viewer == self.whole.viewer else _DatabaseView(self.whole, viewer)

    def with_inherited(self) -> list["Database"]:
        """Return this view, after the file's own if it is a team's, which inherits saved items."""
        return [self.whole, self] if self.viewer.is_team else [self]

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        """Give a cursor that sees one consistent state of the file."""
        with self._transaction() as cursor:
            yield cursor

    @contextmanager
    def write(self) -> Iterator[Cursor]:
        """Give a cursor whose changes to the corpus are committed together, or not at all."""
        self.require_writable()
        with self._corpus_lock, self._counting_write(), self._transaction() as cursor:
            yield cursor

    @contextmanager
    def record(self) -> Iterator[Cursor]:
        """Like `write`, for conversations, jobs and saved items. Its own lock ignores ingests."""
        self.require_writable()
        with self._records_lock, self._transaction() as cursor:
            yield cursor

    @contextmanager
    def writes_blocked(self) -> Iterator[None]:
        """Keep other threads from writing."""
        with self._corpus_lock, self._records_lock:
            yield

    @contextmanager
    def closed_for_swap(self) -> Iterator[None]:
        """Close the file while a block swaps it for another. Other threads wait."""
        self.before_swap()
        with self.writes_blocked(), self._file_lock.exclusive(), self._counting_write():
            with self._translating_errors():
                self._connection.execute("CHECKPOINT kb")
            self._connection.close()
            try:
                yield
            finally:
                self.generation += 1
                self._reconnect()

    def require_writable(self) -> None:
        """Refuse to change a file that is open read-only."""
        if self.read_only:
            raise ReadOnlyError(f"{self.path.name} is open read-only. Change it at its writer.")

    def close(self) -> None:
        """Checkpoint the write-ahead log and close the file."""
        with self.writes_blocked(), self._counting_write():
            if not self._closed:
                self._closed = True
                self._connection.close()
                _open_files.discard(self.path)

    @contextmanager
    def _counting_write(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.writes += 1

    @contextmanager
    def _transaction(self) -> Iterator[Cursor]:
        if self._closed:
            raise StoreError(f"{self.path} has been closed.")
        if self._is_broken:
            with self._file_lock.exclusive():
                if self._is_broken:
                    self._reconnect()
        # Closing a cursor rolls back what is uncommitted.
        with (
            self._file_lock.shared(),
            self._translating_errors(),
            self._connection.cursor() as cursor,
        ):
            cursor.execute(f"SET search_path = '{self._search_path}'; BEGIN")
            yield cursor
            cursor.commit()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.OperationalError, duckdb.FatalException) as error:
            # After a failed checkpoint DuckDB refuses everything until the file is opened anew.
            if isinstance(error, duckdb.FatalException):
                self._is_broken = True
            raise store_error(self.path, error) from error

    def _reconnect(self) -> None:
        self._is_broken = True
        self._connection.close()
        self._connection, self._has_views = connect_in_memory(), False
        self._attach()
        self._is_broken = False

    def _use_granted_views(self, cursor: Cursor) -> None:
        with self._views_lock:
            if not self._has_views:
                granted_views.create(self._connection)
                self._has_views = True
        cursor.execute(f"SET search_path = '{granted_views.SEARCH_PATH}'")

    def _attach(self) -> None:
        is_new, options = not self.path.exists(), "READ_ONLY" if self.read_only else FILE_OPTIONS
        if self.read_only and (is_new or not self.path.stat().st_size):
            raise StoreError(f"There is no database {self.path}.")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            check_signature(self.path)
            self._connection.execute(f"ATTACH {literal(self.path)} AS kb ({options})")
            self._connection.execute("SET temp_directory = ?", [f"{self.path}.tmp"])
        except (OSError, duckdb.Error) as error:
            if _LOCKED.search(str(error)):
                raise StoreLockedError(
                    f"{self.path} is open in another process. Stop that one, or name another "
                    "file with --db."
                ) from None
            if is_new and _DISK_FULL.search(str(error)):
                self.path.unlink(missing_ok=True)  # half a header would pass for a foreign file
            raise store_error(self.path, error, "open") from None

    def _migrate(self) -> None:
        with self.read() as cursor:
            found = checked_format(cursor, self.path, read_only=self.read_only)
        if self.read_only:
            for tables in (
                each for added, each in schema.STAND_INS.items() if found.version < added
            ):
                self._connection.execute(tables)
                self._search_path = "kb.main,memory.main"
            return
        for version, migration in found.migrations():
            with self.write() as cursor:
                cursor.execute(migration)
                cursor.execute("UPDATE meta SET format = ?", [version])
        # On a full disk the log stays as it is, and the file can still be read.
        with suppress(DiskFullError), self._translating_errors():
            self._connection.execute("CHECKPOINT kb")


class _DatabaseView(Database):
    """A database whose transactions have a viewer. Only its reads are held to their collections."""

    def __init__(self, whole: Database, viewer: Viewer) -> None:
        self._whole, self.viewer = whole, viewer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole, name)

    @property
    def whole(self) -> Database:
        return self._whole

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        with self._as_viewer(self._whole.read()) as cursor:
            if self.viewer.is_restricted:
                self._whole._use_granted_views(cursor)
            yield cursor

    @contextmanager
    def write(self) -> Iterator[Cursor]:
        with self._as_viewer(self._whole.write()) as cursor:
            yield cursor

    @contextmanager
    def record(self) -> Iterator[Cursor]:
        with self._as_viewer(self._whole.record()) as cursor:
            yield cursor

    @contextmanager
    def closed_for_swap(self) -> Iterator[None]:
        with self._whole.closed_for_swap():  # which has the connection that is replaced
            yield

    @contextmanager
    def _as_viewer(self, transaction: AbstractContextManager[Cursor]) -> Iterator[Cursor]:
        with transaction as cursor:
            cursor.execute(variables.setting(self.viewer))
            yield cursor


def store_error(path: Path, error: Exception, verb: str = "use") -> StoreError:
    """Turn a failure of the disk or of DuckDB into an error for the user."""
    if _DISK_FULL.search(str(error)):
        return DiskFullError(
            f"The disk is full, so {path} could not be written. Nothing that was stored is lost. "
            "Free some space and try again."
        )
    reason = error.strerror if isinstance(error, OSError) else error
    remedy = " Run: throughline restore" if re.search("(?i)corrupt|checksum", str(error)) else ""
    return StoreError(f"Cannot {verb} {path}: {str(reason).rstrip('.')}.{remedy}")


def literal(path: Path) -> str:
    """Quote a path for the statements that take no parameter."""
    return "'" + str(path).replace("'", "''") + "'"


def scalar(cursor: Cursor, sql: str, parameters: Sequence[Any] = ()) -> Any:
    """Return the first value of the first row, or None where there is no row."""
    rows = cursor.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def new_ids(cursor: Cursor, count: int) -> list[int]:
    """Draw ids that were never used before, in rising order."""
    rows = cursor.execute("SELECT nextval('ids') FROM range(?)", [count]).fetchall()
    return sorted(row[0] for row in rows)


@contextmanager
def staged(cursor: Cursor, name: str, /, **columns: Iterable[object]) -> Iterator[None]:
    """Register columns as a temporary Arrow table, which is far faster than binding rows."""
    cursor.register(name, pa.table(columns))
    yield
    cursor.unregister(name)


def insert(cursor: Cursor, table: str, columns: Sequence[str], rows: Iterable[Any]) -> None:
    """Append rows, whose values stand in the order of `columns`."""
    if values := list(zip(*rows, strict=True)):
        with staged(cursor, "new_rows", **dict(zip(columns, values, strict=True))):
            cursor.execute(f"INSERT INTO {table} BY NAME SELECT * FROM new_rows")


def corpus_version(cursor: Cursor) -> int:
    """Return a number that changes whenever anything searchable does."""
    return int(scalar(cursor, "SELECT corpus_version FROM meta"))


def mark_changed(cursor: Cursor) -> None:
    """Begin a corpus version. The indexes are built anew, unless `changes.note` logged it."""
    cursor.execute("UPDATE meta SET corpus_version = corpus_version + 1, token = uuid()")
