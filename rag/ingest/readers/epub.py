"""EPUB books: their chapters in reading order, as one document."""

import warnings
from io import BytesIO

from ebooklib import epub

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.html import PageWriter
from rag.ingest.readers.office.package import open_package
from rag.text.encoding import decode


def read(source: SourceFile) -> ReadResult:
    """Read a book as one document."""
    book, pages = (
        open_package(source, "an e-book editor", _load),
        PageWriter(source, DocumentBuilder()),
    )
    for identifier, _ in book.spine:
        chapter = book.get_item_with_id(identifier)
        if isinstance(chapter, epub.EpubHtml) and chapter.is_chapter() and chapter.content:
            if b"<" not in chapter.content[:8]:
                raise UnreadableFileError(f"{source.name} is copy-protected, so it cannot be read.")
            pages.write(decode(chapter.content, source.name).text)
    return ReadResult([pages.writer.document(title=book.title)], pages.problems, pages.remarks)


def _load(content: BytesIO) -> epub.EpubBook:
    with warnings.catch_warnings(action="ignore"):
        return epub.read_epub(content, {"ignore_ncx": True})
