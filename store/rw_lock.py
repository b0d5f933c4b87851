"""A lock that many threads share, until one needs it alone."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """A thread that is inside may enter again, even while another waits to be alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside: Counter[int] = Counter()
        self._alone: int | None = None

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Enter beside others."""
        me = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._alone in (None, me) or me in self._inside)
            self._inside[me] += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= Counter([me])
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep others out, and wait for those inside to leave."""
        me = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._alone is None)
            self._alone = me
        try:
            with self._changed:
                self._changed.wait_for(lambda: self._inside.keys() <= {me})
            yield
        finally:
            with self._changed:
                self._alone = None
                self._changed.notify_all()
