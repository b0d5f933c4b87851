"""Keeping the corpus in step with the file, at a cost that goes by the size of the change.

A version is the base segment with the changes since. Once those are many, a new base is built in
the background, which merges them in. A large base is cached on disk, and mapped at a restart.
"""

import logging
import threading
from collections.abc import Mapping

from rag.retrieve.index.base_segment import BaseSegment
from rag.retrieve.index.card_reader import Reading
from rag.retrieve.index.corpus import Corpus
from store.database import Cursor, Database, corpus_version
from store.index import changes, segment_files, vectors
from store.index.changes import Changes
from store.index.corpus import has_any, memory_limited
from store.index.segment_files import SegmentData

CACHED_FROM = 20_000  # chunks; the base of fewer is built in about a second
MERGED_FROM = 2000  # changed chunks, or one in `_MERGED_SHARE` if that is more
_MERGED_SHARE = 200
_MERGES_MISSED = 4
_MOST_CHANGED = 100_000  # or as many as the base has: then a search waits for a new base

_log = logging.getLogger(__name__)


class CorpusLoader:
    """Gives the current version of a database's corpus."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock, self._building = threading.Lock(), threading.Lock()
        self._merger: threading.Thread | None = None
        self._merge_is_off = threading.Event()  # of the latest merge
        self._is_closed = False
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

    def forget(self) -> None:
        """Let go of the corpus and its mapped files, and call off any merge."""
        with self._lock:
            self._merge_is_off.set()
            self._corpus = None

    def close(self) -> None:
        """Stop any merge, and start no other."""
        self._is_closed = True
        self.forget()
        self.wait_for_merge()

    def wait_for_merge(self) -> None:
        """Return once no merge is under way."""
        if self._merger:
            self._merger.join()

    def _update(self, *, may_build: bool) -> None:
        writes = self._database.writes
        with self._database.read() as cursor:
            state = self._database.generation, corpus_version(cursor)
            if self._corpus is None or self._corpus.state != state:
                found = self._base_with_changes(cursor)
                if found is None and not may_build:
                    return
                if found is None:
                    self._merge_is_off.set()
                    self._corpus = None  # so that two bases are not in memory at once
                    found = self._build(cursor), Changes()
                self._corpus = Corpus(cursor, state[0], *found)
                if len(found[1].links) >= _worth_merging(found[0]):
                    self._start_merge(self._corpus)
        self._writes_seen = writes

    def _base_with_changes(self, cursor: Cursor) -> tuple[BaseSegment, Changes] | None:
        """Return the base at hand and what changed since, unless a new base is called for."""
        base = self._corpus.base if self._corpus else self._cached()
        if base is None:
            return None
        most = min(base.size, _MOST_CHANGED)
        if self._corpus is None and not self._database.read_only:
            # A command ends before its merge does, so after enough of them one has to wait.
            most = min(most, _MERGES_MISSED * _worth_merging(base))
        since = changes.since(cursor, base.stamp, most)
        return None if since is None else (base, since)

    def _cached(self) -> BaseSegment | None:
        try:
            if found := segment_files.latest(self._database.path):
                return BaseSegment(found[1], found[0], self._database.path.name)
        except (OSError, ValueError) as error:
            _log.warning("The cached search indexes are damaged, and are built again. %s", error)
        return None

    def _build(
        self,
        cursor: Cursor,
        cards: Mapping[str, Reading] | None = None,
        cancel: threading.Event | None = None,
    ) -> BaseSegment:
        path, stamp = self._database.path, changes.stamp(cursor)
        with self._building, memory_limited(cursor):
            if not self._database.read_only and vectors.count(cursor) >= CACHED_FROM:
                try:
                    with segment_files.writing(path, stamp, cancel) as data:
                        return BaseSegment.read(cursor, data, stamp, path.name, cards_read=cards)
                except OSError as error:
                    _log.warning("The next start will build the search indexes again. %s", error)
            elif not self._database.read_only:
                segment_files.remove_all(path)
            return BaseSegment.read(cursor, SegmentData(cancel), stamp, path.name, cards_read=cards)

    def _start_merge(self, corpus: Corpus) -> None:
        is_merging = self._merger and self._merger.is_alive()
        if not (is_merging or self._is_closed or self._database.read_only):
            self._merge_is_off = threading.Event()
            arguments = corpus, self._merge_is_off
            self._merger = threading.Thread(target=self._merge, args=arguments, name="merge")
            self._merger.start()

    def _merge(self, before: Corpus, is_off: threading.Event) -> None:
        """Put a base of the present version in place of the old, unless that is called off."""
        try:
            with self._database.read() as cursor:
                is_same_file = self._database.generation == before.state[0]
                if not is_same_file or changes.since(cursor, before.base.stamp, 2**62) is None:
                    return  # the next search builds one, and must read every card again
                base = self._build(cursor, before.base.cards_read, is_off)
                merged = Corpus(cursor, before.state[0], base, Changes())
            merged.prepare_like(self._corpus or before)
        except Exception as error:  # noqa: BLE001 - the old base still serves
            if not is_off.is_set():
                _log.warning("Recent changes were not merged into the search indexes. %s", error)
            return
        with self._lock:
            if not is_off.is_set():
                self._corpus, self._writes_seen = merged, -1


def _worth_merging(base: BaseSegment) -> int:
    return max(MERGED_FROM, base.size // _MERGED_SHARE)


class GrantedCorpusLoader(CorpusLoader):
    """Gives the corpus of a restricted viewer, which is held in memory alone.

    A change to their own collections can rename their entities, so it has their base built anew.
    A change to any other leaves it as it is.
    """

    def _base_with_changes(self, cursor: Cursor) -> tuple[BaseSegment, Changes] | None:
        if self._corpus is None:
            return None
        base = self._corpus.base
        since = changes.since(cursor, base.stamp, _MOST_CHANGED)
        if since is None or (base.rows_of(since.links) >= 0).any() or has_any(cursor, since.chunks):
            return None
        return base, Changes()

    def _build(
        self,
        cursor: Cursor,
        cards: Mapping[str, Reading] | None = None,
        cancel: threading.Event | None = None,
    ) -> BaseSegment:
        name = self._database.path.name
        return BaseSegment.read(cursor, SegmentData(), changes.stamp(cursor), name)
