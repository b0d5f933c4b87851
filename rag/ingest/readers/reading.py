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
    """A file's documents, and a sentence on each part of it that could not be read."""

    documents: Sequence[Document]
    problems: Sequence[str] = ()


Reader = Callable[[Source], Reading]
