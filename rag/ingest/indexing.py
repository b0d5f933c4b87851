"""Working out all that a document alone determines: chunks, vectors, terms and candidate names."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from rag.core.documents import (
    Document,
    Floats,
    IndexedChunk,
    IndexedDocument,
    Span,
    context_of,
    in_context,
)
from rag.core.settings import IngestSettings
from rag.graph.candidates import find_candidates
from rag.ingest.chunking import Chunker
from rag.models.embedder import Embedder
from rag.text.language import detect_language
from rag.text.terms import index_terms

_CHUNKS_PER_REPORT = 64


class Indexer:
    """Turns documents into rows for the store. It never touches the store itself."""

    def __init__(self, embedder: Embedder, settings: IngestSettings) -> None:
        self.embedder = embedder
        self._chunker = Chunker(embedder, settings)
        recipe = settings.model_dump_json(exclude={"parse_timeout"})
        self._recipe = f"{self._chunker.limit} {recipe}"

    def digest(self, content: bytes | Document) -> str:
        """Fingerprint a file or a document together with the way it would be chunked."""
        data = content if isinstance(content, bytes) else repr(content).encode()
        return hashlib.sha256(self._recipe.encode() + data).hexdigest()

    def embedded_text(self, title: str, headings: Sequence[str], text: str) -> str:
        """Return what the embedder reads for a chunk."""
        return in_context(self._chunker.fitted_context(title, tuple(headings)), text)

    def index(
        self, documents: Sequence[Document], file_name: str, on_share: Callable[[float], None]
    ) -> list[IndexedDocument]:
        """Index some documents of one file, reporting the share of chunks embedded so far."""
        titled = [_titled(document, file_name) for document in documents]
        chunked = [self._chunker.split(document) for document in titled]
        texts = [
            self.embedded_text(document.title, span.headings, document.text[span.start : span.end])
            for document, spans in zip(titled, chunked, strict=True)
            for span in spans
        ]
        vectors: list[Floats] = []
        for start in range(0, len(texts), _CHUNKS_PER_REPORT):
            vectors.extend(self.embedder.embed_passages(texts[start : start + _CHUNKS_PER_REPORT]))
            on_share(len(vectors) / len(texts))

        indexed, remaining = [], iter(vectors)
        for as_read, document, spans in zip(documents, titled, chunked, strict=True):
            language = detect_language(document.text, document.likely_language)
            candidates = find_candidates(as_read, spans, language)
            chunks = tuple(
                IndexedChunk(span, next(remaining), _terms(document, span, language), *found)
                for span, found in zip(spans, candidates, strict=True)
            )
            indexed.append(IndexedDocument(document, self.digest(as_read), language, chunks))
        return indexed


def _titled(document: Document, file_name: str) -> Document:
    """A file with no title of its own goes by its name."""
    if document.title or document.record_id is not None:
        return document
    return replace(
        document, title=PurePosixPath(file_name).stem.replace("_", " ").replace("-", " ")
    )


def _terms(document: Document, span: Span, language: str) -> Counter[str]:
    context = context_of(document.title, span.headings)
    return Counter(index_terms(in_context(context, document.text[span.start : span.end]), language))
