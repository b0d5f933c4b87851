"""Where the work that needs no database is done: here, or on a cluster (see ray_cluster.py)."""

from collections.abc import Callable
from typing import Any, TypeVar

from rag.ingest.readers import read
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.workers.parser_process import run_in_subprocess
from rag.models.onnx_runtime import usable_cores

_MOST_PARSERS = 4

Made = TypeVar("Made")
# Waits for a result. It is given a function to call meanwhile, which may raise to give up.
Pending = Callable[[Callable[[], None]], Made]


class Workers:
    """This machine. `width` is how many batches are worth having under way at once.

    With three, the embedder has one batch and the next waits, while the last is examined.
    """

    width = 3

    @property
    def files_at_once(self) -> int:
        """How many files are worth preparing at once. Each takes a parser's process."""
        return min(usable_cores(), _MOST_PARSERS)

    def works_ahead_on(self, name: str) -> bool:
        """Tell whether a file is so slow to read that it is prepared before its turn."""
        return name.lower().endswith(".pdf")

    def read(self, source: SourceFile) -> ReadResult:
        """Read a file, or raise an UnreadableFileError."""
        return run_in_subprocess(read, source)

    def start(self, work: Callable[..., Made], *arguments: Any) -> Pending[Made]:
        """Hand in a call that pickles. Here, it is made by the thread that waits for it."""

        def result(on_beat: Callable[[], None]) -> Made:
            on_beat()
            return work(*arguments)

        return result
