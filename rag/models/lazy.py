"""Loading on first use."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Lazy(Generic[Value]):
    """Call it for the value. Threads share one load; a load that failed is tried again."""

    def __init__(self, load: Callable[[], Value]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._value: Value | None = None

    def __call__(self) -> Value:
        """Return the value, loading it if need be."""
        with self._lock:
            if self._value is None:
                self._value = self._load()
            return self._value
