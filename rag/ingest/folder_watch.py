"""Watched folders: a file that is saved in one is ingested by itself."""

import logging
import os
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rag.core.config.paths import located
from rag.core.documents import DEFAULT_COLLECTION, Folder
from rag.core.errors import NotFoundError, ThroughlineError
from rag.ingest.sources import IncomingFile, is_folder
from rag.ingest.tasks import Tasks
from rag.jobs.queue import Jobs
from rag.text.encoding import clean
from rag.text.humanize import list_some
from store import files
from store.database import Database

_log = logging.getLogger(__name__)
_QUIET_SECONDS = 2.0  # for a program to finish saving
_CHANGES = ("created", "modified", "moved", "deleted")


class FolderWatch:
    """Keeps folders in step while a program runs. Which are watched is stored."""

    def __init__(self, database: Database, tasks: Tasks, jobs: Jobs) -> None:
        self._database, self._tasks, self._jobs = database, tasks, jobs
        self._lock = threading.RLock()
        self._observers: dict[Folder, Any] = {}
        self._changed: dict[Folder, set[Path]] = {}
        self._timer: threading.Timer | None = None

    def folders(self) -> list[Folder]:
        """List the folders that are to be watched."""
        with self._database.read() as cursor:
            return files.watched_folders(cursor)

    def add(self, path: str | Path, *, collection: str = DEFAULT_COLLECTION) -> None:
        """Sync a folder in the background now, and whenever a file in it changes."""
        if not is_folder(located(path)):
            raise NotFoundError(f"There is no folder {path}.")
        self._save(folder := _folder(path, collection), is_watched=True)
        self._observe(folder)

    def remove(self, path: str | Path, *, collection: str = DEFAULT_COLLECTION) -> None:
        """Stop watching a folder. Its files stay."""
        self._save(folder := _folder(path, collection), is_watched=False)
        self._stop(folder)

    def start(self) -> None:
        """Watch the stored folders that can be found, and catch up on what changed meanwhile."""
        wanted = self.folders()
        for folder in self._observers.keys() - wanted:
            self._stop(folder)
        for folder in (each for each in wanted if is_folder(Path(each.path))):
            self._observe(folder)

    def close(self) -> None:
        """Stop watching until the next `start`."""
        for folder in list(self._observers):
            self._stop(folder)
        with self._lock:
            self._changed.clear()
            if self._timer:
                self._timer.cancel()

    def _save(self, folder: Folder, *, is_watched: bool) -> None:
        with self._database.write() as cursor:
            others = [each for each in files.watched_folders(cursor) if each != folder]
            files.save_watched_folders(cursor, [*others, folder] if is_watched else others)

    def _observe(self, folder: Folder) -> None:
        from watchdog.events import FileSystemEventHandler
        from watchdog.observers import Observer

        with self._lock:
            if folder in self._observers:
                return
            observer, handler = Observer(), FileSystemEventHandler()
            handler.on_any_event = lambda event: self._note(folder, event)  # type: ignore[method-assign]
            observer.schedule(handler, folder.path, recursive=True)
            try:
                observer.start()
                self._observers[folder] = observer
            except OSError as error:
                _log.warning("Cannot watch %s: %s", folder.path, error)
            self._submit(folder, {Path(folder.path)})

    def _stop(self, folder: Folder) -> None:
        if observer := self._observers.pop(folder, None):
            observer.stop()
            observer.join()

    def _note(self, folder: Folder, event: Any) -> None:
        if event.event_type not in _CHANGES or (
            event.is_directory and event.event_type == "modified"
        ):
            return
        with self._lock:
            paths = (Path(os.fsdecode(each)) for each in (event.src_path, event.dest_path) if each)
            self._changed.setdefault(folder, set()).update(paths)
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_QUIET_SECONDS, self._sync)
            self._timer.daemon = True
            self._timer.start()

    def _sync(self) -> None:
        with self._lock:
            changed, self._changed = self._changed, {}
            for folder in changed.keys() & self._observers.keys():
                with suppress(ThroughlineError):  # the next start catches up
                    self._submit(folder, changed[folder])

    def _submit(self, folder: Folder, changed: set[Path]) -> None:
        task = self._tasks.ingest(folder.path, collection=folder.collection)
        due = {}
        for item in task.items:
            file = IncomingFile.of(item)
            path = Path(file.path or file.key.location)
            # Nobody is there to be asked about a link that leads out of the folder.
            is_inside = path.resolve().is_relative_to(Path(folder.path).resolve())
            if is_inside and not (file.error or changed.isdisjoint((path, *path.parents))):
                due[item.label] = item
        if due:
            title = f"Sync {list_some(list(due), most=2)}"
            self._jobs.submit(replace(task, title=title, items=list(due.values())))


def _folder(path: str | Path, collection: str) -> Folder:
    return Folder(collection, clean(located(path).as_posix()))
