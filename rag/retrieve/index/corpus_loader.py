"""Keeping the corpus in step with the file, at a cost that goes by the size of the change.

A version is the base segment with the changes since. Once those are many, a new base is built in
the background, which merges them in. A large base is cached on disk, and mapped at a restart.
"""

import logging
import threading
from collections.abc import Mapping

from rag.core.errors import StoreError
from rag.retrieve.index.base_segment import BaseSegment
from rag.retrieve.index.card_reader import Reading
from rag.retrieve.index.corpus import Corpus
from store.database import Cursor, Database, corpus_version
from store.index import changes, segment_files, vectors
from store.index.changes import Changes
from store.index.corpus import memory_limited
from store.index.segment_files import SegmentData

CACHED_FROM = 20_000  # chunks; the base of fewer is built in about a second
MERGED_FROM = 2000  # changed chunks, or one in `_MERGED_SHARE` if that is more
_MERGED_SHARE = 200
_MOST_CHANGED = 100_000  # or as many as the base has: then a search waits for a new base

_log = logging.getLogger(__name__)


class CorpusLoader:
    """Gives the current version of a database's corpus."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock, self._building = threading.Lock(), threading.Lock()
        self._closing = threading.Event()
        self._merger: threading.Thread | None = None
        self._corpus: Corpus | None = None
        self._writes_seen = -1

    def current(self) -> Corpus:
        """Return the current version."""
        with self._lock:
            if self._corpus is None or self._writes_seen != self._database.writes:
                self._update(may_build=True)
            assert self._corpus
            return self._corpus

    def catch_up(self) -> None:
        """Take in a small change now, if there have been searches, so that the next need not."""
        with self._lock:
            try:
                if before := self._corpus:
                    self._update(may_build=False)
                    self._corpus.prepare_like(before)
            except Exception as error:  # noqa: BLE001 - the change is stored; a search will raise it
                _log.warning("The search indexes did not take in a change. %s", error)

    def close(self) -> None:
        """Stop any merge."""
        self._closing.set()
        self.wait_for_merge()

    def wait_for_merge(self) -> None:
        """Return once no merge is under way."""
        if self._merger:
            self._merger.join()

    def _update(self, *, may_build: bool) -> None:
        writes = self._database.writes
        with self._database.read() as cursor:
            generation = self._database.generation
            if not (self._corpus and self._corpus.state == (generation, corpus_version(cursor))):
                base = self._corpus.base if self._corpus else self._cached()
                since = base and changes.since(cursor, base.stamp, min(base.size, _MOST_CHANGED))
                if not (base and since):
                    if not may_build:
                        return
                    is_same_file = self._corpus and self._corpus.state[0] == generation
                    cards = base.cards_read if base and is_same_file else {}
                    base = self._corpus = None  # so that two are not in memory at once
                    base, since = self._build(cursor, cards), Changes()
                self._corpus = Corpus(cursor, generation, base, since)
                if len(since.links) >= max(MERGED_FROM, base.size // _MERGED_SHARE):
                    self._start_merge(self._corpus)
        self._writes_seen = writes

    def _cached(self) -> BaseSegment | None:
        try:
            if found := segment_files.latest(self._database.path):
                return BaseSegment(found[1], found[0], self._database.path.name)
        except (OSError, ValueError) as error:
            _log.warning("The cached search indexes are damaged, and are built again. %s", error)
        return None

    def _build(self, cursor: Cursor, cards: Mapping[str, Reading]) -> BaseSegment:
        path, stamp = self._database.path, changes.stamp(cursor)
        with self._building, memory_limited(cursor):
            if not self._database.read_only and vectors.count(cursor) >= CACHED_FROM:
                try:
                    with segment_files.writing(path, stamp, self._closing) as data:
                        return BaseSegment.read(cursor, data, stamp, path.name, cards_read=cards)
                except OSError as error:
                    _log.warning("The next start will build the search indexes again. %s", error)
            elif not self._database.read_only:
                segment_files.remove_all(path)
            in_memory = SegmentData(self._closing)
            return BaseSegment.read(cursor, in_memory, stamp, path.name, cards_read=cards)

    def _start_merge(self, corpus: Corpus) -> None:
        is_merging = self._merger and self._merger.is_alive()
        if not (is_merging or self._closing.is_set() or self._database.read_only):
            self._merger = threading.Thread(target=self._merge, args=[corpus], name="merge")
            self._merger.start()

    def _merge(self, before: Corpus) -> None:
        """Put a base of the present version in place of the old, unless that is gone."""
        try:
            with self._database.read() as cursor:
                if (generation := self._database.generation) != before.state[0]:
                    return
                base = self._build(cursor, before.base.cards_read)
                merged = Corpus(cursor, generation, base, Changes())
            merged.prepare_like(self._corpus or before)
        except StoreError as error:
            if not self._closing.is_set():
                _log.warning("Recent changes were not merged into the search indexes. %s", error)
            return
        with self._lock:
            if self._corpus and self._corpus.base is before.base:
                self._corpus, self._writes_seen = merged, -1
