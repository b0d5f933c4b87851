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
    own = re.compile(re.escape(settings.store.path.stem) + r"-\d{4}-\d\d-\d\d(-\d{6})?\.duckdb")
    with suppress(OSError):
        found = [Backup.at(f) for f in backup_folder(settings).iterdir() if own.fullmatch(f.name)]
        return sorted(found, key=lambda backup: (backup.made_at, backup.path), reverse=True)
    return []


def days_to_keep(days: Iterable[date], latest: int) -> set[date]:
    """Choose the latest days, and the first of each month."""
    newest_first = sorted(days, reverse=True)
    return {*newest_first[:latest], *{(day.year, day.month): day for day in newest_first}.values()}


@dataclass(frozen=True)
class Backups:
    """Copies of one open database. None of them ever overwrites a file."""

    _database: Database
    _settings: Settings
    _making: threading.Lock = field(default_factory=threading.Lock)

    def listing(self) -> list[Backup]:
        """List the backups in the backup folder, newest first."""
        return list_backups(self._settings)

    def make(self, file: str | Path | None = None) -> Backup:
        """Back up to a new file; by default one in the backup folder, named by the time."""
        with self._making:
            target = located(file) if file else self._free_name()
            backups.back_up(self._database, target)
        return Backup.at(target)

    def export(self, folder: str | Path, form: ExportFormat = "jsonl") -> dict[str, int]:
        """Write the tables to a new or empty folder, and return the rows of each file."""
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
        if not self._settings.backup.daily or self._has_todays():
            return None
        with self._database.read() as cursor:
            return Task(BACK_UP, "Daily backup") if files.keys(cursor) else None

    def daily(self, run: JobRun) -> str:
        """Make today's backup, and only then drop the daily ones that are no longer kept."""
        run.report(Progress("Backing up", 0))
        if not self._has_todays():
            self.make(self._named(str(date.today())))
        dailies = {}
        for backup in self.listing():
            with suppress(ValueError):  # it was made by hand
                day = backup.path.stem.removeprefix(f"{self._database.path.stem}-")
                dailies[date.fromisoformat(day)] = backup.path
        for old in dailies.keys() - days_to_keep(dailies, self._settings.backup.days):
            dailies[old].unlink(missing_ok=True)
        return ""

    def _has_todays(self) -> bool:
        """Where the folder cannot be reached, the attempt to back up will say why."""
        return os.path.lexists(self._named(str(date.today())))

    def _free_name(self) -> Path:
        times = (datetime.now() + timedelta(seconds=n) for n in count())
        names = (self._named(f"{time:%Y-%m-%d-%H%M%S}") for time in times)
        return next(name for name in names if not os.path.lexists(name))

    def _named(self, stamp: str) -> Path:
        return backup_folder(self._settings) / f"{self._database.path.stem}-{stamp}.duckdb"
