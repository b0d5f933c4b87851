"""A lock that many threads share, until one needs it alone."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """A thread that is inside may enter again, even while another waits to be alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._readers: Counter[int] = Counter()
        self._writer: int | None = None

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Enter beside others."""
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
        """Keep others out, and wait for those inside to leave."""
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
