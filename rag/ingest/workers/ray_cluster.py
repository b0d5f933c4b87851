"""Workers on a Ray cluster. They get bytes and text, and never see the database.

Ray's driver runs in a helper process (relay.py), since it ends any process that loses its cluster.
"""

import pickle
import queue
import re
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import count
from typing import Any, Self

from rag.core.documents import OnProgress, Progress, ignore_progress
from rag.core.errors import ClusterError, SettingsError
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.workers import ray_driver
from rag.ingest.workers.child_process import ChildProcess
from rag.ingest.workers.local import Made, Pending, Workers
from rag.ingest.workers.prefetch import awaited

_ADDRESS = re.compile(r"([\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", re.ASCII)
_SECONDS_TO_CONNECT, _SECONDS_TO_JOIN = 5, 90
_WIDEST = 64  # each file that is under way is held in memory
_REMEDY = "Check it with `ray status`, or leave out --ray."


def checked_address(address: str) -> tuple[str, int]:
    """Return the host and port of a cluster's head, if Ray is there to reach it with."""
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match[2]) < 2**16:
        raise SettingsError(
            f"{address!r} is no Ray address. Give the head's HOST:PORT, such as 10.0.0.5:6379."
        )
    if not find_spec("ray"):
        raise SettingsError('Ray is not installed. In the checkout, run: pip install ".[ray]"')
    return match[1].strip("[]"), int(match[2])


class RayCluster(Workers):
    """A connection to a cluster. Leaving it drops the work that is still under way."""

    def __init__(self, address: str, on_progress: OnProgress) -> None:
        self._address = address
        try:
            socket.create_connection(checked_address(address), _SECONDS_TO_CONNECT).close()
        except (OSError, UnicodeError) as error:
            raise ClusterError(
                f"No Ray cluster answers at {address} ({error}). {_REMEDY}"
            ) from None
        self._relay, self._numbers = ChildProcess(ray_driver.__name__), count()
        self._waiting: dict[int, Future[Any]] = {}
        self._is_lost = False
        try:
            self.width = min(_WIDEST, 2 * self._join(on_progress))
        except BaseException:
            self._relay.end()
            raise
        threading.Thread(target=self._hand_out_replies, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._relay.end()

    @property
    def files_at_once(self) -> int:
        """Enough files to keep the cluster busy."""
        return self.width

    def works_ahead_on(self, name: str) -> bool:
        """Work ahead on every file."""
        return True

    def read(self, source: SourceFile) -> ReadResult:
        """Have a worker read a file."""
        pending = self.start(Workers().read, replace(source, on_progress=ignore_progress))
        return pending(partial(source.on_progress, Progress("reading", 0)))

    def start(self, work: Callable[..., Made], *arguments: Any) -> Pending[Made]:
        """Send a call to the cluster. If its worker dies, another makes it."""
        number, future = next(self._numbers), Future[Made]()
        self._waiting[number] = future
        self._relay.send((number, pickle.dumps(partial(work, *arguments))))

        def result(on_beat: Callable[[], None]) -> Made:
            def beat() -> None:
                on_beat()
                if self._is_lost:
                    raise ClusterError(
                        f"The Ray cluster at {self._address} was lost. What was committed is "
                        "kept: run the ingest again."
                    )

            return awaited(future, beat)

        return result

    def _join(self, on_progress: OnProgress) -> int:
        """Return the cluster's number of CPUs."""
        self._relay.send(self._address)
        deadline, reason = time.monotonic() + _SECONDS_TO_JOIN, "it took too long"
        while time.monotonic() < deadline:
            on_progress(Progress(f"Joining the cluster at {self._address}", 0))
            try:
                reply = self._relay.replies.get(timeout=0.25)
            except queue.Empty:
                continue
            if isinstance(reply, int):
                return reply
            reason = reply or "its driver ended"
            break
        raise ClusterError(f"Cannot join the Ray cluster at {self._address}: {reason}. {_REMEDY}")

    def _hand_out_replies(self) -> None:
        try:
            for number, outcome in iter(self._relay.replies.get, None):
                made, future = pickle.loads(outcome), self._waiting.pop(number)
                if isinstance(made, Exception):
                    future.set_exception(made)
                else:
                    future.set_result(made)
        finally:
            self._is_lost = True
