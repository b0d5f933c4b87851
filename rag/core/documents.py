"""Documents and chunks, on their way into the store and out of it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rag.core.graph import NameSpan, WordCase
from rag.core.records import DOCUMENTS, SUMMARIES, Link
from rag.core.tables import Box, Cell
from rag.core.times import Moment

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

UPLOADS = "uploads"
DEFAULT_COLLECTION = "documents"

BlockKind = Literal["text", "table", "code"]


class Region(NamedTuple):
    """Where on a page a stretch of a document's text is printed."""

    start: int
    end: int
    page: int
    box: Box


@dataclass(frozen=True)
class Span:
    """A stretch of a document's text (a paragraph or a chunk) and its place in the outline.

    `parent` is the start and end of a larger stretch to answer from, if there is one.
    """

    start: int
    end: int
    headings: tuple[str, ...] = ()
    page: int | None = None
    parent: tuple[int, int] | None = None
    kind: BlockKind = "text"


@dataclass(frozen=True)
class Document:
    """What a reader makes of a file, or of one record in it."""

    text: str
    blocks: tuple[Span, ...]
    title: str = ""
    record_id: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    pages: int | None = None
    likely_language: str = "en"  # for where the text is too short to tell
    regions: tuple[Region, ...] = ()
    language: str = ""  # where a column states it
    kind: str = DOCUMENTS  # as its columns suggest; a collection's own kind overrides it
    links: tuple[Link, ...] = ()


class Findings(NamedTuple):
    """A chunk's terms, candidate names and word cases."""

    terms: Mapping[str, int]
    names: tuple[NameSpan, ...]
    cases: Mapping[str, WordCase]


@dataclass(frozen=True)
class IndexedChunk:
    """A chunk with its vector, index terms and candidate names."""

    span: Span
    vector: Floats
    fingerprint: int  # of the text that was embedded
    findings: Findings


@dataclass(frozen=True)
class IndexedDocument:
    """A document that is ready to commit."""

    document: Document
    digest: str
    language: str
    chunks: tuple[IndexedChunk, ...]
    has_own_title: bool
    cells: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class FileKey:
    """A file's identity: its collection, its source (a folder or the uploads) and its path."""

    collection: str
    source: str
    path: str

    @property
    def location(self) -> str:
        """The source and path as one string, whichever parent folder the file came in with."""
        return f"{self.source.rstrip('/')}/{self.path}"

    @property
    def holders(self) -> list[str]:
        """The locations above it: of folders, and of any mail or archive that it came in."""
        return [self.location[:at] for at, sign in enumerate(self.location) if sign == "/"]


@dataclass(frozen=True)
class StoredFile:
    """A file in the knowledge base.

    Unless it `is_whole`, the `message` says what is missing. `copy_of` is the location of an
    earlier file with the same bytes.
    """

    id: int
    collection: str
    path: str
    location: str
    documents: int
    chunks: int
    size: int
    ingested_at: Moment
    pages: int | None
    entities: int
    version: int
    seconds: float | None
    is_whole: bool
    message: str
    copy_of: str | None
    kind: str


@dataclass(frozen=True)
class Version:
    """One state of a file that was ingested. Only the latest few have their bytes kept."""

    number: int
    sha256: str
    size: int
    ingested_at: Moment
    is_kept: bool


@dataclass(frozen=True)
class Folder:
    """A folder that was ingested whole, and so can be synced."""

    collection: str
    path: str


@dataclass(frozen=True)
class StoredDocument:
    """A document in the knowledge base. `name` is a record's id or a file's path."""

    name: str
    title: str
    text: str
    collection: str
    location: str
    chunks: tuple[Span, ...]


@dataclass(frozen=True)
class Deleted:
    """A deleted file, or if `record` is set one record of it. Old answers may still quote it.

    `records` are the ids of all the records that went.
    """

    documents: int
    collection: str
    location: str
    file_id: int
    record: str | None
    records: tuple[str, ...]

    def contains(self, passage: "Passage") -> bool:
        """Tell whether a passage came from any version of the deleted file or record."""
        if passage.kind == SUMMARIES and not set(self.records).isdisjoint(
            passage.metadata.get("cites", ())
        ):
            return True
        is_here = (passage.collection, passage.location) == (self.collection, self.location)
        is_in_file = is_here or passage.file_id == self.file_id
        return is_in_file and self.record in (None, passage.document)


@dataclass(frozen=True, slots=True)
class Passage:
    """A stored chunk. `start` and `end` are offsets into its document's text.

    `document` is a record's id or a file's path; where two files of a collection share a path,
    it is their full `location`.
    """

    id: int
    document_id: int
    document: str
    title: str
    collection: str
    location: str
    headings: tuple[str, ...]
    page: int | None
    start: int
    end: int
    text: str
    language: str
    store: str
    parent: str | None = None
    parent_start: int | None = None
    file_id: int = 0
    kind: str = DOCUMENTS
    record_id: str | None = None
    metadata_json: str = "{}"

    @property
    def metadata(self) -> dict[str, Any]:
        """Its record's fields."""
        return dict(json.loads(self.metadata_json))

    @property
    def is_shared(self) -> bool:
        """Whether it comes from another file, whose ids are negated to keep them apart."""
        return self.id < 0

    @property
    def to_answer_from(self) -> "Passage":
        """The parent passage under parent-child chunking, or else the passage itself."""
        if self.parent is None or self.parent_start is None:
            return self
        start, end = self.parent_start, self.parent_start + len(self.parent)
        return replace(self, start=start, end=end, text=self.parent, parent=None, parent_start=None)

    @property
    def blank(self) -> "Passage":
        """A copy with the text, title and metadata removed, keeping only where it came from."""
        bare = replace(self, title="", headings=(), text="", metadata_json="{}")
        return replace(bare, parent=None, parent_start=None)

    @property
    def is_in_pdf(self) -> bool:
        """Whether it has a page that can be drawn."""
        is_here = bool(self.page and self.text) and not self.is_shared
        return is_here and self.location.lower().endswith(".pdf")

    @property
    def place(self) -> str:
        """Its document, and any page."""
        return self.document + (f", page {self.page}" if self.page else "")

    @property
    def context(self) -> str:
        """The title and heading path, as indexed with the text."""
        return context_of(self.title, self.headings)

    def context_within(self, is_scoped: bool) -> str:
        """Return what it is judged under. Within a scope, all passages have the same title."""
        return context_of("", self.headings[-2:]) if is_scoped else self.context

    @property
    def text_in_context(self) -> str:
        """The text under its title and heading path."""
        return in_context(self.context, self.text)


def context_of(title: str, headings: tuple[str, ...]) -> str:
    """Join a title and a heading path into a breadcrumb: "Title > Section > Subsection"."""
    return " > ".join(dict.fromkeys(part for part in (title, *headings) if part))


def in_context(context: str, text: str) -> str:
    """Prefix a text with its breadcrumb, which is the form that models are given."""
    return f"{context}\n{text}" if context else text


@dataclass(frozen=True)
class EmbeddingModel:
    """The model that a file's vectors came from. Its `weights` are "repository@revision"."""

    name: str
    dimension: int
    passage_prefix: str
    is_quantised: bool = False
    weights: str = ""


@dataclass(frozen=True)
class Stats:
    """What the knowledge base holds."""

    files: int
    documents: int
    chunks: int
    entities: int
    edges: int
    collections: dict[str, int]
    embedding_model: str | None
    embedding: EmbeddingModel | None = None


@dataclass(frozen=True)
class Progress:
    """How far a long piece of work has come, from 0 to 1."""

    message: str
    fraction: float


OnProgress = Callable[[Progress], None]


def ignore_progress(_: Progress) -> None:
    """Do nothing: the default for every `on_progress`."""
