"""Backups, by hand and daily; restoring one; and exports."""

import os
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from rag.core.config.paths import located
from rag.core.config.settings import ExportFormat, Settings
from rag.core.documents import Progress
from rag.core.errors import SettingsError, WrongPathError
from rag.core.jobs import BACK_UP, Task
from rag.jobs.run import JobRun
from rag.maintenance.reports import Backup
from store import files
from store.database import Database, store_error
from store.maintenance import backups
from store.maintenance.export import write_tables


def backup_folder(settings: Settings) -> Path:
    """Return the folder of the daily backups."""
    path = settings.store.path
    return settings.backup.folder or path.with_name(f"{path.name}.backups")


def list_backups(settings: Settings) -> list[Backup]:
    """List the database's backups in that folder, newest first."""
    pattern = re.compile(re.escape(settings.store.path.stem) + r"-\d{4}-\d\d-\d\d(-\d{6})?\.duckdb")
    with suppress(OSError):
        found = [
            Backup.at(f) for f in backup_folder(settings).iterdir() if pattern.fullmatch(f.name)
        ]
        return sorted(found, key=lambda backup: (backup.made_at, backup.path), reverse=True)
    return []


def days_to_keep(days: Iterable[date], latest: int) -> set[date]:
    """Choose the latest days, and the first of each month."""
    newest_first = sorted(days, reverse=True)
    first_of_month = {(day.year, day.month): day for day in newest_first}
    return {*newest_first[:latest], *first_of_month.values()}


@dataclass(frozen=True)
class Backups:
    """Backs up and exports an open database. An existing file is never overwritten."""

    _database: Database
    _settings: Settings
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def listing(self) -> list[Backup]:
        """List the backups in the backup folder, newest first."""
        return list_backups(self._settings)

    def make(self, file: str | Path | None = None) -> Backup:
        """Back up the database, while reads and writes go on.

        Args:
            file: The file to create. By default, one in the backup folder, named by the time.

        Returns:
            The backup's path, size and time.

        Raises:
            StoreError: The file exists already, or cannot be written.
            DiskFullError: The disk is full.
        """
        with self._lock:
            target = located(file) if file else self._unused_path()
            backups.back_up(self._database, target)
        return Backup.at(target)

    def export(self, folder: str | Path, form: ExportFormat = "jsonl") -> dict[str, int]:
        """Export the tables for other programs, one file each.

        Args:
            folder: A new or empty folder.
            form: "jsonl", "parquet" or "csv".

        Returns:
            The number of rows in each file, by file name.

        Raises:
            SettingsError: The format is unknown.
            StoreError: The folder is not empty, or cannot be written.
        """
        target = located(folder)
        if form not in get_args(ExportFormat):
            raise SettingsError(f"{form} is no format to export to. Use jsonl, parquet or csv.")
        try:
            target.mkdir(parents=True, exist_ok=True)
            if any(target.iterdir()):
                raise WrongPathError(
                    f"{target} is not empty, and was left as it is. Name a new folder."
                )
            with TemporaryDirectory(dir=target) as draft, self._database.read() as cursor:
                rows = write_tables(cursor, Path(draft), form)
                for name in rows:
                    Path(draft, name).replace(target / name)
        except OSError as error:
            raise store_error(target, error, "write") from None
        return rows

    def due(self) -> Task | None:
        """Return the task of today's backup, if one is wanted and has not been made."""
        if not self._settings.backup.daily or self._has_backup_for_today():
            return None
        with self._database.read() as cursor:
            return Task(BACK_UP, "Daily backup") if files.keys(cursor) else None

    def daily(self, run: JobRun) -> str:
        """Make today's backup, and only then drop the daily ones that are no longer kept."""
        run.report(Progress("Backing up", 0))
        if not self._has_backup_for_today():
            self.make(self._path_for(str(date.today())))
        dailies = {}
        for backup in self.listing():
            with suppress(ValueError):  # it was made by hand
                day = backup.path.stem.removeprefix(f"{self._database.path.stem}-")
                dailies[date.fromisoformat(day)] = backup.path
        for old in dailies.keys() - days_to_keep(dailies, self._settings.backup.days):
            dailies[old].unlink(missing_ok=True)
        return ""

    def _has_backup_for_today(self) -> bool:
        """Where the folder cannot be reached, the attempt to back up will say why."""
        return os.path.lexists(self._path_for(str(date.today())))

    def _unused_path(self) -> Path:
        times = (datetime.now() + timedelta(seconds=n) for n in count())
        names = (self._path_for(f"{time:%Y-%m-%d-%H%M%S}") for time in times)
        return next(name for name in names if not os.path.lexists(name))

    def _path_for(self, stamp: str) -> Path:
        return backup_folder(self._settings) / f"{self._database.path.stem}-{stamp}.duckdb"
