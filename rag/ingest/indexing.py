"""Working out all that a document alone determines: chunks, vectors, terms and candidate names."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from rag.core.documents import (
    Document,
    Findings,
    Floats,
    IndexedChunk,
    IndexedDocument,
    Span,
    context_of,
    in_context,
)
from rag.core.settings import Settings
from rag.graph.candidates import find_candidates
from rag.ingest import readers
from rag.ingest.chunking import Chunker
from rag.models.embedder import Embedder
from rag.text.language import detect_language
from rag.text.terms import index_terms

_CHUNKS_PER_REPORT = 32

KnownVectors = Callable[[Sequence[int]], Mapping[int, Floats]]  # by fingerprint


class Indexer:
    """Turns documents into rows for the store. It never touches the store itself."""

    def __init__(self, embedder: Embedder, settings: Settings) -> None:
        self.embedder = embedder
        self._chunker = Chunker(embedder, settings.ingest)
        cutting = settings.ingest.model_dump(include={"chunking", "chunk_overlap", "child_tokens"})
        recipe = (readers.VERSION, self._chunker.limit, cutting)
        self._recipe, self._vision_model = repr(recipe).encode(), settings.llm.vision_model

    def digest(self, content: bytes | Document, how: tuple[object, ...] = ()) -> str:
        """Fingerprint a file or a document together with the way it would be read and chunked."""
        digest = hashlib.sha256(self._recipe + repr(how).encode())
        digest.update(content if isinstance(content, bytes) else repr(content).encode())
        digest.update(self._vision_model.encode() * isinstance(content, bytes))
        return digest.hexdigest()

    def embedded_text(self, title: str, headings: Sequence[str], text: str) -> str:
        """Return what the embedder reads for a chunk."""
        return in_context(self._chunker.fitted_context(title, tuple(headings)), text)

    def index(
        self,
        documents: Sequence[Document],
        file_name: str,
        known: KnownVectors,
        on_share: Callable[[float], None],
    ) -> tuple[list[IndexedDocument], int]:
        """Index some documents of one file, and count the chunks that had to be embedded."""
        chunked = [self._chunker.split(_titled(document, file_name)) for document in documents]
        texts = [
            self.embedded_text(document.title, span.headings, document.text[span.start : span.end])
            for document, spans in chunked
            for span in spans
        ]
        prints = list(map(_fingerprint, texts))
        vectors = dict(known(prints))
        new = list({p: t for p, t in zip(prints, texts, strict=True) if p not in vectors}.items())
        for start in range(0, len(new), _CHUNKS_PER_REPORT):
            on_share(start / len(new))
            keys, batch = zip(*new[start : start + _CHUNKS_PER_REPORT], strict=True)
            vectors.update(zip(keys, self.embedder.embed_passages(batch), strict=True))

        indexed, remaining = [], iter(prints)
        for as_read, (document, spans) in zip(documents, chunked, strict=True):
            language = document.language or detect_language(document.text, document.likely_language)
            has_own_title = bool(as_read.title)
            findings = examine(document, spans, language, has_own_title=has_own_title)
            chunks = tuple(
                IndexedChunk(span, vectors[key], key, found)
                for span, found, key in zip(spans, findings, remaining, strict=False)
            )
            digest = self.digest(as_read)
            indexed.append(IndexedDocument(document, digest, language, chunks, has_own_title))
        return indexed, len(new)


def examine(
    document: Document, spans: Sequence[Span], language: str, *, has_own_title: bool
) -> Iterator[Findings]:
    """Yield each chunk's terms and candidate names. A file's name gives terms, but no names."""
    as_read = document if has_own_title else replace(document, title="")
    for span, candidates in zip(spans, find_candidates(as_read, spans, language), strict=True):
        context = context_of(document.title, span.headings)
        text = in_context(context, document.text[span.start : span.end])
        yield Findings(Counter(index_terms(text, language)), *candidates)


def _fingerprint(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)


def _titled(document: Document, file_name: str) -> Document:
    """A file with no title of its own goes by its name."""
    if document.title or document.record_id is not None:
        return document
    return replace(
        document, title=PurePosixPath(file_name).stem.replace("_", " ").replace("-", " ")
    )
