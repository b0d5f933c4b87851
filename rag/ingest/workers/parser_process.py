"""Running readers in a process of their own, so that a crash or a hang costs only one file.

It also keeps PyMuPDF, which does not support threads, away from the app's. The process is kept for
the next file.
"""

import atexit
import logging
import queue
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar, cast

from rag.core.documents import Progress, ignore_progress
from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import SourceFile
from rag.ingest.workers.child_process import ChildProcess, link_to_parent

Made = TypeVar("Made")

_BEAT = 0.25  # seconds between chances to cancel
_BULKY = 10_000_000  # bytes: after such a file the process ends, which gives its memory back


class ParserProcess(ChildProcess):
    """A process that reads files, one at a time."""

    def __init__(self) -> None:
        super().__init__(__name__)

    def read(
        self, source: SourceFile, work: Callable[[SourceFile], Made]
    ) -> Made | UnreadableFileError:
        """Return what a function made of a file; raise if the process crashed or hangs."""
        self.send((work, replace(source, on_progress=ignore_progress)))
        limit, step = source.settings.parse_timeout, Progress("reading", 0)
        deadline = time.monotonic() + limit
        while (left := deadline - time.monotonic()) > 0:
            try:
                reply = self.replies.get(timeout=min(left, _BEAT))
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


_idle: list[ParserProcess] = []


def run_in_subprocess(work: Callable[[SourceFile], Made], source: SourceFile) -> Made:
    """Call a function on a file, in such a process. Both it and its result must pickle."""
    try:
        parser = _idle.pop()
    except IndexError:
        parser = ParserProcess()
    if parser.process.poll() is not None:
        parser.end()
        return run_in_subprocess(work, source)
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
    requests, send = link_to_parent()
    for work, source in requests:
        try:
            reply = work(replace(source, on_progress=send))
        except UnreadableFileError as error:
            reply = error
        except Exception as error:  # noqa: BLE001 - a parser may raise anything at a broken file
            logging.getLogger(__name__).warning("A parser raised %s", type(error).__name__)
            reply = UnreadableFileError(
                f"{source.name} could not be parsed. Open it and save a new copy."
            )
        send(reply)


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()
