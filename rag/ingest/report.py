"""What became of each file."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["added", "updated", "unchanged", "partial", "skipped", "failed"]


@dataclass(frozen=True)
class FileReport:
    """One file's outcome. `documents` and `chunks` count what was indexed this time.

    `partial` means that some of the file could not be read; `skipped`, that a file found in a
    folder is in no known format. `message` then says why, as it does for `failed`. A file that
    is wholly in has a message only where something in it deserves a look.
    """

    path: str
    status: Status
    documents: int = 0
    chunks: int = 0
    message: str = ""


@dataclass(frozen=True)
class IngestReport:
    """The outcome of one ingest."""

    files: tuple[FileReport, ...]
    seconds: float

    @property
    def ok(self) -> bool:
        """True unless a file failed or was read only in part, or every file was skipped."""
        statuses = {file.status for file in self.files}
        return not statuses & {"failed", "partial"} and statuses != {"skipped"}
