"""Cutting a document into chunks that fit the embedder, by one of several strategies."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from rag.core.config.settings import IngestSettings
from rag.core.documents import Document, Span, context_of
from rag.ingest.chunking.table_splitter import split_long_tables
from rag.ingest.chunking.token_budget import TokenizedText
from rag.models.embedder import Embedder
from rag.text.sentences import trim

# No fixed cosine tells a change of topic: neighbours in one paragraph often score under 0.65.
_TOPIC_CHANGE = 20  # percentile of the likeness of neighbouring sentences
_SMALLEST_TOPIC = 1 / 5  # of a chunk's room


class Chunker:
    """Cuts documents so that a chunk and its context line hold at most `limit` tokens."""

    def __init__(self, embedder: Embedder, settings: IngestSettings) -> None:
        self._embedder = embedder
        self._settings = settings
        self.limit = min(settings.chunk_tokens, embedder.window)

    def split(self, document: Document) -> tuple[Document, list[Span]]:
        """Cut a document by the settings' strategy. It comes back with table headers repeated."""
        strategy = {
            "fixed": self._fixed,
            "semantic": self._semantic,
            "parent-child": self._parent_child,
        }.get(self._settings.chunking)
        text = TokenizedText(document.text, self._embedder.token_offsets)
        cut = split_long_tables(document, text, partial(self._room, document))
        if cut is not document:
            document, text = cut, TokenizedText(cut.text, self._embedder.token_offsets)
        spans: list[Span] = []
        # Tables and code have a structure of their own, which no other strategy may cut across.
        for own, blocks in groupby(document.blocks, lambda b: b.kind == "text" and strategy):
            spans += (own or self._structural)(replace(document, blocks=tuple(blocks)), text)
        return document, _on_their_pages(spans, document)

    def fitted_context(self, title: str, headings: tuple[str, ...]) -> str:
        """Return the context line to embed: its last part, if it would crowd out the text."""
        context = context_of(title, headings)
        offsets, most = self._embedder.token_offsets(context), self.limit // 3
        return context if len(offsets) <= most else context[offsets[-most][0] :]

    def _structural(self, document: Document, text: TokenizedText) -> Iterator[Span]:
        """Pack whole paragraphs together; cut a long one between sentences."""
        for blocks in _sections(document):
            room = self._room(document, blocks[0])
            yield from text.pack((part for block in blocks for part in text.cut(block, room)), room)

    def _fixed(self, document: Document, text: TokenizedText) -> Iterator[Span]:
        """Slide a window over the whole text. It has the headings and page of its start."""
        starts = [block.start for block in document.blocks]
        start, end = (starts[0], document.blocks[-1].end) if starts else (0, 0)
        while start < end:
            block = document.blocks[bisect_right(starts, start) - 1]
            _, stop = text.window(start, end, self._room(document, block))
            yield replace(block, start=start, end=stop)
            overlap = self._settings.chunk_overlap if stop < end else 0
            start, _ = trim(document.text, text.step_back(start, stop, overlap), end)

    def _semantic(self, document: Document, text: TokenizedText) -> Iterator[Span]:
        """Within each section, cut where neighbouring sentences are least alike."""
        for blocks in _sections(document):
            room = self._room(document, blocks[0])
            parts = [part for block in blocks for part in text.sentences(block, room)]
            smallest, first = room * _SMALLEST_TOPIC, 0
            for at in self._topic_changes(document, parts):
                before = text.size(parts[first].start, parts[at - 1].end)
                if min(before, text.size(parts[at].start, parts[-1].end)) >= smallest:
                    yield from text.cut(replace(parts[first], end=parts[at - 1].end), room)
                    first = at
            yield from text.cut(replace(parts[first], end=parts[-1].end), room)

    def _parent_child(self, document: Document, text: TokenizedText) -> Iterator[Span]:
        """Cut each structural chunk into small ones, which remember it as their parent."""
        for parent in self._structural(document, text):
            child = replace(parent, parent=(parent.start, parent.end))
            yield from text.cut(child, self._settings.child_tokens)

    def _topic_changes(self, document: Document, sentences: list[Span]) -> list[int]:
        if len(sentences) < 2:
            return []
        vectors = self._embedder.embed_passages([document.text[s.start : s.end] for s in sentences])
        likeness = np.einsum("ij,ij->i", vectors[:-1], vectors[1:])
        changes = np.flatnonzero(likeness <= np.percentile(likeness, _TOPIC_CHANGE))
        return [int(at) + 1 for at in changes]

    def _room(self, document: Document, block: Span) -> int:
        context = self.fitted_context(document.title, block.headings)
        return self.limit - len(self._embedder.token_offsets(context))


def _on_their_pages(spans: list[Span], document: Document) -> list[Span]:
    """Give each chunk the page that it starts on, since a paragraph may run over several."""
    if not document.regions:
        return spans
    ends = [region.end for region in document.regions]
    firsts = (min(bisect_right(ends, span.start), len(ends) - 1) for span in spans)
    pages = (document.regions[first].page for first in firsts)
    return [replace(span, page=page) for span, page in zip(spans, pages, strict=True)]


def _sections(document: Document) -> Iterator[list[Span]]:
    """Yield the runs of blocks that share a heading path and a page."""
    return (list(run) for _, run in groupby(document.blocks, lambda b: (b.headings, b.page)))
