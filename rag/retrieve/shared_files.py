"""Other Throughline files, searched beside the open one.

One is opened read-only, and only while it is loaded, so its owner can go on changing it.
"""

import threading
from contextlib import suppress
from pathlib import Path

from cachetools import LRUCache

from rag.core.config.paths import expanded
from rag.core.errors import StoreLockedError
from rag.retrieve.index.base_segment import BaseSegment
from rag.retrieve.index.corpus import Corpus
from store.database import Cursor, Database
from store.index import changes
from store.index.segment_files import SegmentData


class SharedFiles:
    """The corpora of the last few files. A relative path starts at the open file's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._loaded: LRUCache[Path, tuple[object, Corpus]] = LRUCache(4)

    def corpus(self, file: str) -> Corpus:
        """Return a file's corpus: as it was last seen, while another process is writing it."""
        path = (self._folder / expanded(file)).resolve()
        with self._lock:
            stamp, known = _stamp(path), self._loaded.get(path)
            if known is None or known[0] != stamp:
                try:
                    with Database(path, read_only=True) as database, database.read() as cursor:
                        loaded = _read(cursor, path.name)
                    self._loaded[path] = stamp, loaded
                except StoreLockedError:
                    if known is None:
                        raise StoreLockedError(
                            f"{path} is open in another Throughline. Share a backup of it."
                        ) from None
            return self._loaded[path][1]


def _read(cursor: Cursor, name: str) -> Corpus:
    base = BaseSegment.read(cursor, SegmentData(), changes.stamp(cursor), name, is_shared=True)
    return Corpus(cursor, 0, base, changes.Changes())


def _stamp(path: Path) -> object:
    with suppress(OSError):
        return path.stat().st_mtime_ns, path.stat().st_size
    return None
