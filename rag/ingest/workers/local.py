"""Where the work that needs no database is done: here, or on a cluster (see cluster.py)."""

from collections.abc import Callable
from typing import Any, TypeVar

from rag.ingest.readers import read
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.workers.parser_process import run_in_subprocess

Made = TypeVar("Made")
# Waits for a result. It is given a function to call meanwhile, which may raise to give up.
Pending = Callable[[Callable[[], None]], Made]


class Workers:
    """This machine. `width` is how many batches are worth having under way at once.

    With three, the embedder has one batch and the next waits, while the last is examined.
    """

    width = 3

    def read(self, source: SourceFile) -> ReadResult:
        """Read a file, or raise an UnreadableFileError."""
        return run_in_subprocess(read, source)

    def start(self, work: Callable[..., Made], *arguments: Any) -> Pending[Made]:
        """Hand in a call that pickles. Here, it is made by the thread that waits for it."""

        def result(on_beat: Callable[[], None]) -> Made:
            on_beat()
            return work(*arguments)

        return result
