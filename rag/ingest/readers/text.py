"""Plain text."""

import re

from rag.core.documents import Document, Span
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.text.encoding import decode
from rag.text.sentences import trim

_BLANK_LINES = re.compile(r"\n\s*\n")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")  # of a terminal, in a log


def read(source: SourceFile) -> ReadResult:
    """Read a text file as one document."""
    text, remarks = decode(source.content, source.name)
    text = _COLOUR.sub("", text)
    return ReadResult([Document(text, paragraphs(text))], remarks=remarks)


def paragraphs(text: str) -> tuple[Span, ...]:
    """Split a text at its blank lines."""
    cuts = [match.end() for match in _BLANK_LINES.finditer(text)]
    spans = (trim(text, *span) for span in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return tuple(Span(start, end) for start, end in spans if start < end)
