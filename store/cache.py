"""A large corpus's keyword and graph indexes, kept beside its file so that a restart builds none.

The cache holds only numbers, and can be deleted at any time. One that is damaged, or was made from
other content, is passed over.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from store.database import Database

Arrays = dict[str, np.ndarray]

_log = logging.getLogger(__name__)


class IndexCache:
    """The cache of one database. That of a read-only database is read, but never written."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._path = database.path.with_name(f"{database.path.name}.index")
        self._draft = database.path.with_name(f"{database.path.name}.index.draft")

    def arrays(self, stamp: str, build: Callable[[], Arrays]) -> Arrays:
        """Return the arrays that were kept under a stamp; or else build them, and keep them."""
        with (
            suppress(OSError, EOFError, KeyError, ValueError, BadZipFile),
            self._path.open("rb") as file,
            np.load(file) as kept,
        ):
            if kept["stamp"] == stamp:
                return dict(kept)
        arrays = build()
        if not self._database.read_only:
            self._keep(arrays | {"stamp": np.array(stamp)})
        return arrays

    def discard(self) -> None:
        """Delete the cache."""
        if not self._database.read_only:
            _delete(self._path, self._draft)

    def _keep(self, arrays: Arrays) -> None:
        try:
            self.discard()
            self._draft.touch(self._database.path.stat().st_mode)
            with self._draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            self._draft.replace(self._path)
        except OSError as error:
            _log.warning("The next start will be slower: cannot write %s (%s)", self._path, error)
            self.discard()


def _delete(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
