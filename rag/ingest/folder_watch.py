"""Watched folders: a file that is saved in one is ingested by itself."""

import logging
import os
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from rag.core.config.paths import located
from rag.core.documents import DEFAULT_COLLECTION, Folder
from rag.core.errors import NotFoundError, ThroughlineError
from rag.core.jobs import Item
from rag.ingest.sources import IncomingFile, is_folder
from rag.ingest.tasks import Tasks
from rag.jobs.queue import Jobs
from rag.text.encoding import clean
from rag.text.humanize import list_some
from store import files
from store.database import Database

_log = logging.getLogger(__name__)
_QUIET_SECONDS = 2.0  # for a program to finish saving
_LONGEST_WAIT = 60.0  # for a file that keeps changing
_CHANGES = ("created", "modified", "moved", "deleted")


class FolderWatch:
    """Keeps folders in step while a program runs. Which are watched is stored."""

    def __init__(self, database: Database, tasks: Tasks, jobs: Jobs) -> None:
        self._database, self._tasks, self._jobs = database, tasks, jobs
        self._lock = threading.RLock()
        self._observers: dict[Folder, Any] = {}
        self._changed: dict[
            tuple[Folder, Path], tuple[float, float]
        ] = {}  # first and last, in time
        self._moved: dict[Path, Path] = {}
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
                self._timer = None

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
            paths = [Path(os.fsdecode(each)) for each in (event.src_path, event.dest_path) if each]
            for key in ((folder, path) for path in paths):
                self._changed[key] = self._changed.get(key, [monotonic()])[0], monotonic()
            if event.event_type == "moved" and not event.is_directory:
                self._moved[paths[0]] = paths[-1]
            self._wait()

    def _wait(self) -> None:
        if self._changed and not self._timer:
            self._timer = threading.Timer(_QUIET_SECONDS / 2, self._sync)
            self._timer.daemon = True
            self._timer.start()

    def _sync(self) -> None:
        with self._lock:
            self._timer, now, settled = None, monotonic(), defaultdict(set)
            for (folder, path), (first, last) in list(self._changed.items()):
                if now - last > _QUIET_SECONDS or now - first > _LONGEST_WAIT:
                    settled[folder].add(path)
                    del self._changed[folder, path]
            for folder in settled.keys() & self._observers.keys():
                with suppress(ThroughlineError):  # the next start catches up
                    self._submit(folder, settled[folder])
            self._wait()

    def _submit(self, folder: Folder, changed: set[Path]) -> None:
        task = self._tasks.ingest(folder.path, collection=folder.collection)
        incoming = [(item, IncomingFile.of(item)) for item in task.items]
        items = {Path(x.path or x.key.location): item for item, x in incoming if not x.error}
        due: list[Item] = []
        renamed: list[Item] = []
        for path, item in items.items():
            # Nobody is there to be asked about a link that leads out of the folder.
            is_inside = path.resolve().is_relative_to(Path(folder.path).resolve())
            if is_inside and not changed.isdisjoint((path, *path.parents)):
                is_renamed = self._moved.pop(path, None) in items and not path.exists()
                (renamed if is_renamed else due).append(item)
        for own, options in ((due, {}), (renamed, {"remove_gone": True})):
            if own:
                title = f"Sync {list_some([item.label for item in own], most=2)}"
                arguments = {**task.arguments, **options}
                self._jobs.submit(replace(task, title=title, items=own, arguments=arguments))


def _folder(path: str | Path, collection: str) -> Folder:
    return Folder(collection, clean(located(path).as_posix()))
