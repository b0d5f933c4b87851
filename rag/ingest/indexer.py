"""Working out all that a document alone determines: chunks, vectors, terms and candidate names."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from rag.core.config.settings import EmbeddingSettings, IngestSettings, Settings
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
from rag.core.tables import Cell
from rag.graph.extraction.candidates import find_candidates
from rag.ingest import readers
from rag.ingest.chunking.chunker import Chunker
from rag.ingest.workers.local import Workers
from rag.models.embedder import Embedder, load_embedder
from rag.tables.cells import read_cells
from rag.text.index_terms import index_terms
from rag.text.language import detect_language

_CHUNKS_PER_CALL = 64

KnownVectors = Callable[[Sequence[int]], Mapping[int, Floats]]  # by fingerprint


class _Cut(NamedTuple):
    """A document's chunks, and the text to embed for each."""

    document: Document
    spans: list[Span]
    texts: list[str]
    has_own_title: bool


class Indexer:
    """Turns documents into rows for the store. It never touches the store itself."""

    def __init__(self, embedder: Embedder, settings: Settings) -> None:
        self.embedder, self._settings = embedder, settings.ingest
        self._turn = threading.Lock()
        self._chunker = Chunker(embedder, settings.ingest)
        cutting = settings.ingest.model_dump(include={"chunking", "chunk_overlap", "child_tokens"})
        recipe = (readers.VERSION, self._chunker.limit, cutting)
        self._recipe, self._vision_model = repr(recipe).encode(), settings.llm.vision_model

    def __reduce__(self) -> tuple[object, ...]:
        """Travel to a worker as settings, from which it loads the model once."""
        return _rebuilt, (self.embedder.settings, self._settings)

    def digest(self, content: bytes | Document, how: tuple[object, ...] = ()) -> str:
        """Fingerprint a file or a document together with the way it would be read and chunked."""
        digest = hashlib.sha256(self._recipe + repr(how).encode())
        if isinstance(content, bytes):
            digest.update(content)
            digest.update(self._vision_model.encode())
        else:
            digest.update(repr(content).encode())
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
        workers: Workers,
    ) -> tuple[list[IndexedDocument], int]:
        """Index some documents of one file, and count the chunks that had to be embedded."""
        cuts = workers.start(self._cut, documents, file_name)(partial(on_share, 0))
        examined = workers.start(_examine_all, cuts)
        texts = [text for cut in cuts for text in cut.texts]
        prints = list(map(_fingerprint, texts))
        vectors = dict(known(prints))
        new = {key: text for key, text in zip(prints, texts, strict=True) if key not in vectors}
        keys, size = list(new), _CHUNKS_PER_CALL
        parts = [keys[start : start + size] for start in range(0, len(keys), size)]
        embedding = [workers.start(self._embed, [new[key] for key in part]) for part in parts]
        # Batches take turns, or they would all be done with the embedder at once and leave it idle.
        with self._turn:
            for done, (part, pending) in enumerate(zip(parts, embedding, strict=True)):
                made = pending(partial(on_share, done / len(parts)))
                vectors.update(zip(part, made, strict=True))
        findings = examined(partial(on_share, 1))

        indexed, remaining = [], iter(prints)
        for as_read, cut, (language, found, cells) in zip(documents, cuts, findings, strict=True):
            chunks = tuple(
                IndexedChunk(span, vectors[key], key, each)
                for span, each, key in zip(cut.spans, found, remaining, strict=False)
            )
            digest = self.digest(as_read)
            indexed.append(
                IndexedDocument(cut.document, digest, language, chunks, cut.has_own_title, cells)
            )
        return indexed, len(new)

    def _cut(self, documents: Sequence[Document], file_name: str) -> list[_Cut]:
        cuts = []
        for as_read in documents:
            document, spans = self._chunker.split(_titled(as_read, file_name))
            parts = ((span.headings, document.text[span.start : span.end]) for span in spans)
            texts = [self.embedded_text(document.title, *part) for part in parts]
            cuts.append(_Cut(document, spans, texts, bool(as_read.title)))
        return cuts

    def _embed(self, texts: Sequence[str]) -> Floats:
        return self.embedder.embed_passages(texts)


@lru_cache(maxsize=1)
def _rebuilt(embedding: EmbeddingSettings, ingest: IngestSettings) -> Indexer:
    return Indexer(load_embedder(embedding), Settings(ingest=ingest))


def _examine_all(cuts: Sequence[_Cut]) -> list[tuple[str, list[Findings], tuple[Cell, ...]]]:
    """Return each document's language, its chunks' findings and its tables' cells."""
    examined = []
    for document, spans, _, has_own_title in cuts:
        language = document.language or detect_language(document.text, document.likely_language)
        found = examine(document, spans, language, has_own_title=has_own_title)
        examined.append((language, list(found), tuple(read_cells(document))))
    return examined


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
