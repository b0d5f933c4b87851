"""What every reader takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rag.core.documents import Document
from rag.core.settings import IngestSettings


@dataclass(frozen=True)
class Source:
    """A file to read."""

    name: str
    content: bytes = field(repr=False)
    settings: IngestSettings = field(default_factory=IngestSettings)
    password: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Reading:
    """A file's documents.

    `problems` has a sentence on each part that could not be read, and `remarks` on each that was
    read but deserves a look. A damaged file may lack any part, so it replaces no stored version.
    """

    documents: Sequence[Document]
    problems: Sequence[str] = ()
    remarks: Sequence[str] = ()
    is_damaged: bool = False


Reader = Callable[[Source], Reading]
