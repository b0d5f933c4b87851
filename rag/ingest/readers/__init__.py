"""Readers, one a format: bytes in, documents out."""

from pathlib import PurePosixPath

from rag.core.errors import UnreadableFileError
from rag.ingest.readers import jsonl, markdown, pdf, text
from rag.ingest.readers.reading import Reader, Reading, Source

READERS: dict[str, Reader] = {
    ".pdf": pdf.read,
    ".md": markdown.read,
    ".markdown": markdown.read,
    ".txt": text.read,
    ".text": text.read,
    ".jsonl": jsonl.read,
    ".ndjson": jsonl.read,
}


def reader_for(name: str) -> Reader:
    """Choose a reader by a file's extension."""
    if reader := READERS.get(PurePosixPath(name).suffix.lower()):
        return reader
    raise UnreadableFileError(
        f"{name} is not in a format that can be read. Save it as PDF, Markdown, text or JSONL."
    )


def read(source: Source) -> Reading:
    """Read a file, or raise an UnreadableFileError that says why it cannot be."""
    if not source.content:
        raise UnreadableFileError(f"{source.name} is empty.")
    reading = reader_for(source.name)(source)
    if not any(document.blocks for document in reading.documents):
        raise UnreadableFileError(" ".join([f"{source.name} holds no text.", *reading.problems]))
    return reading
