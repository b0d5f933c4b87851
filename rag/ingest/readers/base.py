"""What every reader takes and gives."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rag.core.config.settings import IngestSettings, LlmSettings
from rag.core.documents import Document, OnProgress, ignore_progress
from rag.core.errors import UnreadableFileError
from rag.core.records import DOCUMENTS, Column, Columns

_NOT_DOCUMENTS = (".", "~$", "~WRL", "__MACOSX", "__pycache__", "node_modules", "$RECYCLE.BIN")
_LITTER = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class SourceFile:
    """A file to read. A reader reports progress before each step that takes a second or more."""

    name: str
    content: bytes = field(repr=False)
    settings: IngestSettings = field(default_factory=IngestSettings)
    password: str | None = field(default=None, repr=False)
    llm: LlmSettings = field(default_factory=LlmSettings)
    on_progress: OnProgress = ignore_progress
    kind: str = DOCUMENTS  # of its collection
    columns: Columns | None = None
    encoding: str | None = None  # None to detect it
    inherited: Collection[str] = ()  # of `columns`: an earlier version's, which may have gone

    def check_pages(self, count: int) -> None:
        """Refuse a file with more pages than the settings allow."""
        if count > self.settings.max_pages:
            raise UnreadableFileError(
                f"{self.name} has {count:,} pages, over the limit of {self.settings.max_pages:,}. "
                "Split it, or raise ingest.max_pages."
            )


class Attachment(NamedTuple):
    """A file inside a mail or an archive."""

    name: str
    content: bytes


@dataclass(frozen=True)
class ReadResult:
    """A file's documents.

    `problems` has a sentence on each part that could not be read, and `remarks` on each that was
    read but deserves a look. A damaged file may lack any part, so it replaces no stored version.
    """

    documents: Sequence[Document]
    problems: Sequence[str] = ()
    remarks: Sequence[str] = ()
    is_damaged: bool = False
    columns: tuple[Column, ...] = ()
    attachments: Sequence[Attachment] = field(default=(), repr=False)


Reader = Callable[[SourceFile], ReadResult]


def is_document(name: str) -> bool:
    """Tell a user's file or folder from the hidden and lock files that programs leave."""
    return not name.startswith(_NOT_DOCUMENTS) and name.lower() not in _LITTER
