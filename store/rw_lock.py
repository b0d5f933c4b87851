"""A readers-writer lock."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """Shared access is re-entrant, even while another thread waits for exclusive access."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._readers: Counter[int] = Counter()
        self._writer: int | None = None

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Hold the lock together with other readers."""
        thread = threading.get_ident()
        with self._changed:
            self._changed.wait_for(
                lambda: self._writer in (None, thread) or thread in self._readers
            )
            self._readers[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._readers -= Counter([thread])
                self._changed.notify_all()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Block new readers, and wait for the current ones to finish."""
        thread = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._writer is None)
            self._writer = thread
        try:
            with self._changed:
                self._changed.wait_for(lambda: self._readers.keys() <= {thread})
            yield
        finally:
            with self._changed:
                self._writer = None
                self._changed.notify_all()
