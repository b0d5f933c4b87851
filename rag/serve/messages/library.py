"""What the operations on files, jobs and backups take and give. Scripts depend on these keys."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field

from rag.core.config.settings import Chunking, ExportFormat
from rag.core.documents import DEFAULT_COLLECTION, Folder, StoredDocument, StoredFile, Version
from rag.core.jobs import Job
from rag.core.records import DOCUMENTS, Column, Columns
from rag.ingest.report import FileReport, IngestReport
from rag.maintenance.reports import Backup, Problem
from rag.serve.messages import Id, Request

Encoding = Annotated[
    str | None, Field(description="That of text files, such as cp1252. By default it is detected.")
]


class SyncRequest(Request):
    """Ingest again the folders of a collection, or of all. `remove_gone` deletes what left them.

    In the `background`, the reply comes at once, and its `job` can be followed.
    """

    background: bool = False
    collection: str | None = None
    password: str | None = None
    remove_gone: bool = False


class IngestRequest(SyncRequest):
    """Ingest files and folders of the machine that the app runs on.

    `ray` is the HOST:PORT of a Ray cluster to parse, chunk and embed on. It needs the role admin.
    """

    paths: list[str] = Field(min_length=1)
    collection: str = DEFAULT_COLLECTION
    kind: str | None = None
    chunking: Chunking | None = None
    columns: Columns | None = None
    encoding: Encoding = None
    ray: str | None = None


class UploadRequest(Request):
    """How to ingest files that were sent."""

    collection: str = DEFAULT_COLLECTION
    kind: str | None = None
    chunking: Chunking | None = None
    password: str | None = None
    encoding: Encoding = None
    replace: bool = False
    background: bool = False


class PreviewRequest(Request):
    """Say how the rows of a file would be read, in a collection of some kind."""

    name: str
    content: bytes
    kind: str = DOCUMENTS
    columns: Columns | None = None
    encoding: Encoding = None


class PreviewReply(BaseModel):
    """Each column's role, and the kind and number of the records. With none, it stays a table."""

    columns: tuple[Column, ...]
    kind: str
    records: int
    warnings: tuple[str, ...]


class NameRequest(Request):
    """Name a file or a record."""

    name: str
    collection: str | None = None


class DeleteRequest(NameRequest):
    """Delete a file or a record. A `purge` clears its text from answers and labels too."""

    purge: bool = False


class RechunkRequest(NameRequest):
    """Index a file again from its stored original. With `reembed`, no vector is reused."""

    chunking: Chunking | None = None
    columns: Columns | None = None
    encoding: Encoding = None
    password: str | None = None
    reembed: bool = False


class WatchRequest(Request):
    """Name a folder to watch, or to `stop` watching."""

    path: str
    collection: str = DEFAULT_COLLECTION
    stop: bool = False


class WatchReply(BaseModel):
    """The folders that are watched."""

    folders: list[Folder]


class RepointRequest(Request):
    """Say that a folder has moved."""

    old: str = Field(min_length=1)
    new: str = Field(min_length=1)


class ReembedRequest(Request):
    """Switch to an embedding model; by default that of the settings."""

    model: str | None = None


class JobRequest(Request):
    """Name a job."""

    id: Id


class RetryRequest(JobRequest):
    """Name a job, and perhaps the `password` of its files and the paths of some to `skip`."""

    password: str | None = None
    skip: list[str] = Field(default_factory=list)


class CheckRequest(Request):
    """Check the file, and perhaps `repair` it."""

    repair: bool = False


class BackupRequest(Request):
    """Name a new file; by default one in the backup folder."""

    file: str | None = None


class RestoreRequest(Request):
    """Name a backup."""

    file: str


class ExportRequest(Request):
    """Name a new or empty folder."""

    folder: str = Field(min_length=1)
    format: ExportFormat = "jsonl"


class IngestReply(BaseModel):
    """What became of each file. In the background, `ok` says only that the job is queued."""

    ok: bool
    files: tuple[FileReport, ...]
    seconds: float
    job: int

    @classmethod
    def of(cls, report: IngestReport) -> Self:
        """Describe an ingest."""
        return cls(ok=report.ok, files=report.files, seconds=report.seconds, job=report.job)


class ListReply(BaseModel):
    """The ingested files."""

    files: list[StoredFile]


class ShowReply(BaseModel):
    """The indexed text of a record, or of each document in a file."""

    documents: list[StoredDocument]


class VersionsReply(BaseModel):
    """A file's versions, latest first."""

    versions: list[Version]


class DeleteReply(BaseModel):
    """How many documents were deleted and from which file, and where a purged text remains.

    `record` is set if only that record of the file went.
    """

    deleted: int
    location: str
    record: str | None = None
    warnings: tuple[str, ...] = ()


class RepointReply(BaseModel):
    """How many files moved."""

    files: int


class JobReply(BaseModel):
    """A job, and of an ingest what has become of each file so far."""

    job: Job
    files: tuple[FileReport, ...]


class JobsReply(BaseModel):
    """The latest jobs, newest first."""

    jobs: list[Job]


class CheckReply(BaseModel):
    """What is wrong. It is `ok` if nothing is left to mend."""

    ok: bool
    chunks: int
    problems: tuple[Problem, ...]
    warnings: tuple[str, ...]


class BackupsReply(BaseModel):
    """The backup folder, and its backups newest first."""

    folder: Path
    backups: list[Backup]


class RestoreReply(BaseModel):
    """Where the file that was replaced is kept, if there was one."""

    replaced: Path | None


class ExportReply(BaseModel):
    """How many rows each file has."""

    files: dict[str, int]
