"""Whole-file copies: backup, restore, and a rewrite that leaves no deleted rows on disk."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

import duckdb

from rag.core.errors import StoreError, StoreLockedError, WrongPathError
from store import jobs
from store.database import FILE_OPTIONS, Database, literal, store_error
from store.index import segment_files
from store.key_value import API_KEYS, ENDED_SESSIONS, MERCHANTS, PEOPLE, KeyValueTable
from store.support import deliveries, inbox


def back_up(database: Database, target: Path) -> None:
    """Write one consistent state to a new file, while reads and writes go on."""
    if os.path.lexists(target):
        raise WrongPathError(f"{target} exists, and was left as it is. Name a new file.")
    with _draft_of(target) as draft:
        _copy(database, draft, target)
        _put_in_place(draft, target)


def rewrite(database: Database) -> None:
    """Swap the file for a copy. DuckDB leaves deleted rows on disk, and a copy has none."""
    with database.writes_blocked(), _draft_of(database.path) as draft:
        _copy(database, draft, database.path)
        shutil.copymode(database.path, draft)
        with database.closed_for_swap():
            _put_in_place(draft, database.path)
            segment_files.remove_all(database.path)


def restore(path: Path, backup: Path, database: Database | None = None) -> Path | None:
    """Put a copy of a backup at a path, and return where the file that was there now is.

    Pass the `database` if this process has it open. Otherwise it may be too damaged to open.
    """
    if not backup.is_file() or not backup.stat().st_size:
        raise WrongPathError(f"There is no backup at {backup}.")
    if path.exists() and path.samefile(backup):
        raise WrongPathError(f"{backup} is the database itself. Name a backup of it.")
    with _draft_of(path) as draft:
        shutil.copyfile(backup, draft)
        if _wal_of(backup).exists():
            shutil.copyfile(_wal_of(backup), _wal_of(draft))
        _migrate_and_verify(draft, backup, _who_may_enter(database) if database else {})
        if database:
            with database.closed_for_swap():
                return _swap(draft, path)
        _require_unlocked(path)
        return _swap(draft, path)


def size_on_disk(path: Path) -> int:
    """Count the bytes of a file and of its log, which holds the latest writes."""
    size = path.stat().st_size
    with suppress(FileNotFoundError):
        size += _wal_of(path).stat().st_size
    return size


def _copy(database: Database, draft: Path, target: Path) -> None:
    name = f"copy_{uuid.uuid4().hex}"
    with database.read() as cursor, cursor.cursor() as writer:
        try:
            writer.execute(f"ATTACH {literal(draft)} AS {name} ({FILE_OPTIONS})")
            writer.execute(f"COPY FROM DATABASE kb TO {name}; CHECKPOINT {name}")
        except duckdb.Error as error:
            raise store_error(target, error, "write") from None
        finally:
            with suppress(duckdb.Error):
                writer.execute(f"DETACH DATABASE IF EXISTS {name}")


def _who_may_enter(database: Database) -> dict[KeyValueTable, dict[str, str]]:
    """Read what a restore keeps, since it must not let in again someone who was shut out."""
    with database.read() as cursor:
        return {each: each.items(cursor) for each in (API_KEYS, PEOPLE, ENDED_SESSIONS, MERCHANTS)}


def _migrate_and_verify(
    draft: Path, backup: Path, kept: dict[KeyValueTable, dict[str, str]]
) -> None:
    """Migrate a backup's copy, and read all of it: DuckDB verifies a block as it reads it."""
    try:
        with closing(Database(draft)) as copy, copy.record() as cursor:
            for (table,) in cursor.execute("SELECT table_name FROM duckdb_tables()").fetchall():
                cursor.execute(f'SELECT bit_xor(hash(COLUMNS(*))) FROM "{table}"').fetchall()
            jobs.cancel_all(cursor, "It was under way when the backup was made.")
            inbox.drop_waiting(cursor)
            deliveries.give_up_waiting(cursor, "It was waiting when the backup was made.")
            for saved, items in kept.items():
                for name in saved.names(cursor):
                    saved.remove(cursor, name)
                for name, detail in items.items():
                    saved.put(cursor, name, detail)
    except (StoreError, duckdb.Error) as error:
        reason = str(error).replace(str(draft), str(backup)).split(" Name another")[0]
        if isinstance(error, duckdb.Error) or " Error: " in reason:  # DuckDB's own words
            reason = f"{backup} is damaged, or is not a backup. Try an earlier one."
        raise WrongPathError(f"Nothing was restored. {reason.split(' Run: ')[0]}") from None


def _require_unlocked(path: Path) -> None:
    try:
        if path.exists():
            Database(path).close()
    except StoreLockedError:
        raise
    except StoreError:
        pass  # it is damaged, which is why it is being replaced


def _swap(draft: Path, path: Path) -> Path | None:
    """Replace the file by the draft atomically, keeping the old one under a dated name."""
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    stamps = (stamp if n == 1 else f"{stamp}-{n}" for n in count(1))
    names = (f"{path.stem}.replaced-{each}{path.suffix}" for each in stamps)
    replaced = next(each for each in map(path.with_name, names) if not each.exists())
    if path.exists():
        try:
            replaced.hardlink_to(path)
        except OSError:
            shutil.copyfile(path, replaced)
    if _wal_of(path).exists():
        _wal_of(path).replace(_wal_of(replaced))
    segment_files.remove_all(path)
    _put_in_place(draft, path)
    return replaced if replaced.exists() else None


def _put_in_place(draft: Path, target: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """Yield a temporary path to write to before renaming. A draft left by a crash is deleted."""
    draft = target.with_name(f"{target.name}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _delete_draft(draft)
        yield draft
    except OSError as error:
        raise store_error(target, error, "write") from None
    finally:
        with suppress(OSError):
            _delete_draft(draft)


def _delete_draft(draft: Path) -> None:
    draft.unlink(missing_ok=True)
    _wal_of(draft).unlink(missing_ok=True)


def _wal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")
