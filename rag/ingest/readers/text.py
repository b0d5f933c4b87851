"""Plain text."""

import re

from rag.core.documents import Span
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.outline import Part, outlined
from rag.text.encoding import decode
from rag.text.sentences import trim

_BLANK_LINES = re.compile(r"\n\s*\n")
_ANSI_COLOUR = r"\x1b\[[\d;]*[mK]"


def read(source: SourceFile) -> ReadResult:
    """Read a text file as one document."""
    # A log's colour codes go first, since so many control bytes would mark the file as binary.
    content = re.sub(_ANSI_COLOUR.encode(), b"", source.content)
    text, remarks = decode(content, source.name, source.encoding)
    text = re.sub(_ANSI_COLOUR, "", text)  # in UTF-16 they show only once decoded
    parts = [Part(each.start, each.end) for each in paragraphs(text)]
    return ReadResult([outlined(text, parts)], remarks=remarks)


def paragraphs(text: str) -> tuple[Span, ...]:
    """Split a text at its blank lines."""
    cuts = [match.end() for match in _BLANK_LINES.finditer(text)]
    spans = (trim(text, *span) for span in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return tuple(Span(start, end) for start, end in spans if start < end)
