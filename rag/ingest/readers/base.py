"""What every reader takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rag.core.config.settings import IngestSettings, LlmSettings
from rag.core.documents import Document, OnProgress, ignore_progress
from rag.core.errors import UnreadableFileError
from rag.core.records import DOCUMENTS, Column, Columns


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

    def check_pages(self, count: int) -> None:
        """Refuse a file with more pages than the settings allow."""
        if count > self.settings.max_pages:
            raise UnreadableFileError(
                f"{self.name} has {count:,} pages, over the limit of {self.settings.max_pages:,}. "
                "Split it, or raise ingest.max_pages."
            )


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


Reader = Callable[[SourceFile], ReadResult]
