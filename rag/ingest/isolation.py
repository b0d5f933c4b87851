"""Running readers in a process of their own, so that a crash or a hang costs only one file.

It also keeps PyMuPDF, which does not support threads, away from the app's. The process is kept for
the next file. Pickles go in by its standard input and come back by its standard output.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from rag.core.documents import Progress, ignore_progress
from rag.core.errors import UnreadableFileError
from rag.ingest.readers.reading import Source

Made = TypeVar("Made")

_BEAT = 0.25  # seconds between chances to cancel
_BULKY = 10_000_000  # bytes: after such a file the process ends, which gives its memory back


class Parser:
    """A process that reads files, one at a time."""

    def __init__(self) -> None:
        home = str(Path(__file__).parents[2])
        start = f"import sys; sys.path.append({home!r}); import {__name__} as m; m.serve()"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for its parent to deal with
        )
        self._replies = _messages(self.process.stdout)

    def read(self, source: Source, work: Callable[[Source], Made]) -> Made | UnreadableFileError:
        """Return what a function made of a file; raise if the process crashed or hangs."""
        with suppress(BrokenPipeError):
            _send(self.process.stdin, (work, replace(source, on_progress=ignore_progress)))
        limit, step = source.settings.parse_timeout, Progress("reading", 0)
        deadline = time.monotonic() + limit
        while (left := deadline - time.monotonic()) > 0:
            try:
                reply = self._replies.get(timeout=min(left, _BEAT))
            except queue.Empty:
                reply = step
            if reply is None:
                raise UnreadableFileError(
                    f"{source.name} crashed its parser. Open it and save a new copy."
                )
            if not isinstance(reply, Progress):
                return cast(Made | UnreadableFileError, reply)
            if reply is not step:
                step, deadline = reply, time.monotonic() + limit
            source.on_progress(step)
        raise UnreadableFileError(
            f"{source.name} took over {limit:g} s to parse. Raise ingest.parse_timeout."
        )

    def end(self) -> None:
        """End the process."""
        self.process.kill()
        with suppress(BrokenPipeError):
            assert self.process.stdin
            self.process.stdin.close()
        self.process.wait()


_idle: list[Parser] = []


def run_apart(work: Callable[[Source], Made], source: Source) -> Made:
    """Call a function on a file, in such a process. Both it and its result must pickle."""
    try:
        parser = _idle.pop()
    except IndexError:
        parser = Parser()
    if parser.process.poll() is not None:
        parser.end()
        return run_apart(work, source)
    try:
        reply = parser.read(source, work)
    except BaseException:
        parser.end()
        raise
    parser.end() if len(source.content) > _BULKY else _idle.append(parser)
    if isinstance(reply, UnreadableFileError):
        raise reply
    return reply


def serve() -> None:
    """Be the parser's process, until its parent closes the pipe or dies."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not mix with them
    requests = _messages(sys.stdin.buffer, ends_process=True)
    while request := requests.get():
        work, source = request
        try:
            reply = work(replace(source, on_progress=lambda step: _send(replies, step)))
        except UnreadableFileError as error:
            reply = error
        except Exception as error:  # noqa: BLE001 - a parser may raise anything at a broken file
            reply = UnreadableFileError(
                f"{source.name} could not be parsed ({error!r}). Open it and save a new copy."
            )
        _send(replies, reply)


def _send(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe
    pipe.write(pickle.dumps(message))
    pipe.flush()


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


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()
