"""Helper processes. Pickles go in by standard input and come back by standard output.

Writing to a closed pipe raises BrokenPipeError, but on Windows a plain OSError.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any


class ChildProcess:
    """A process that runs a module's `serve`. Its `replies` end with None when it has ended."""

    def __init__(self, module: str) -> None:
        # -P keeps the working folder off the path, and our own goes last: neither hides a library.
        home = str(Path(__file__).parents[3])
        start = f"import sys; sys.path.append({home!r}); import {module} as m; m.serve()"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for its parent to deal with. Windows heeds only the second of these.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.replies = _messages(self.process.stdout)
        self._send = _sender(self.process.stdin)

    def send(self, message: object) -> None:
        """Send a request. If the process has ended, its `replies` say so."""
        with suppress(OSError):
            self._send(message)

    def end(self) -> None:
        """End the process."""
        self.process.kill()
        with suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()
        self.process.wait()


def link_to_parent() -> tuple[Iterator[Any], Callable[[object], None]]:
    """In a helper, return its requests and the way to reply. It ends when its parent does."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not mix with them
    send = _sender(replies)

    def reply(message: object) -> None:
        try:
            send(message)
        except OSError:
            os._exit(0)

    return iter(_messages(sys.stdin.buffer, ends_process=True).get, None), reply


def _sender(pipe: IO[bytes] | None) -> Callable[[object], None]:
    lock = threading.Lock()

    def send(message: object) -> None:
        assert pipe
        with lock:
            pipe.write(pickle.dumps(message))
            pipe.flush()

    return send


def _messages(pipe: IO[bytes] | None, *, ends_process: bool = False) -> queue.SimpleQueue[Any]:
    """Pass on a pipe's pickles from a thread, and then None."""
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def pump() -> None:
        assert pipe
        with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
            while True:
                messages.put(pickle.load(pipe))
        os._exit(0) if ends_process else messages.put(None)

    threading.Thread(target=pump, daemon=True).start()
    return messages
