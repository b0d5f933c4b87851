"""A circuit breaker: a server that keeps failing is left alone for a while."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import cache

from rag.core.errors import ModelUnavailableError

_WINDOW_SECONDS = 60
_OPEN_SECONDS = 30
_FEWEST_CALLS = 4  # one failure out of one says little


class CircuitBreaker:
    """Opens when over half of the last minute's calls have failed."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._calls: deque[tuple[float, bool]] = deque()
        self._closes_at, self._cause = 0.0, ""

    def admit(self) -> None:
        """Raise the last failure again, while the breaker is open."""
        if (left := self._closes_at - self._clock()) > 0:
            raise ModelUnavailableError(
                f"{self._cause}\nAfter repeated failures it is not tried for {max(left, 1):.0f} s."
            )

    def close(self) -> None:
        """Admit calls again at once, since the server was seen to work."""
        self._closes_at = 0.0

    def note(self, failure: str = "") -> None:
        """Count a call, with the cause if it failed."""
        with self._lock:
            now = self._clock()
            self._calls.append((now, bool(failure)))
            while self._calls[0][0] < now - _WINDOW_SECONDS:
                self._calls.popleft()
            failures = sum(failed for _, failed in self._calls)
            if failure and len(self._calls) >= _FEWEST_CALLS and 2 * failures > len(self._calls):
                self._closes_at, self._cause = now + _OPEN_SECONDS, failure
                self._calls.clear()


@cache
def circuit_breaker_for(url: str) -> CircuitBreaker:
    """Return the one breaker that this process has for a server."""
    return CircuitBreaker()
