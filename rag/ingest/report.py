"""What became of each file."""

from dataclasses import dataclass
from typing import Literal

Status = Literal[
    "added",
    "updated",
    "unchanged",
    "copy",
    "partial",
    "skipped",
    "failed",
    "gone",
    "removed",
    "waiting",
]


@dataclass(frozen=True)
class FileReport:
    """One file's outcome; docs/documents.md explains each status.

    `documents` and `chunks` count what was indexed this time, with what a stopped ingest of the
    file had left, and `embedded` the chunks that had no vector yet.
    `pages`, `entities` and `version` are of the file as it is stored.
    """

    path: str
    status: Status
    documents: int = 0
    chunks: int = 0
    message: str = ""
    embedded: int = 0
    seconds: float = 0
    collection: str = ""
    location: str = ""
    pages: int | None = None
    entities: int | None = None
    version: int | None = None


@dataclass(frozen=True)
class IngestReport:
    """The outcome of one ingest, and the id of its `job`."""

    files: tuple[FileReport, ...]
    seconds: float
    job: int

    @property
    def ok(self) -> bool:
        """True unless a file failed or was read only in part, or every file was skipped."""
        statuses = {file.status for file in self.files}
        return not statuses & {"failed", "partial", "waiting"} and statuses != {"skipped"}
