"""Cutting a document into chunks that follow its headings and sentences and fit the embedder."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from math import ceil

from rag.core.documents import Document, Span, context_of
from rag.text.sentences import sentences, trim

TokenOffsets = Callable[[str], list[tuple[int, int]]]


class Chunker:
    """Cuts documents so that a chunk and its context line hold at most `limit` tokens."""

    def __init__(self, token_offsets: TokenOffsets, limit: int) -> None:
        self._token_offsets = token_offsets
        self._limit = limit

    def split(self, document: Document) -> list[Span]:
        """Pack whole paragraphs together; cut a long one between sentences, into even parts."""
        text = _Measured(document.text, self._token_offsets)
        chunks: list[Span] = []
        for (headings, _), blocks in groupby(document.blocks, lambda b: (b.headings, b.page)):
            context = self.fitted_context(document.title, headings)
            room = self._limit - len(self._token_offsets(context))
            chunks += text.pack((part for block in blocks for part in text.cut(block, room)), room)
        return chunks

    def fitted_context(self, title: str, headings: tuple[str, ...]) -> str:
        """Return the context line to embed: its last part, if it would crowd out the text."""
        context = context_of(title, headings)
        offsets, most = self._token_offsets(context), self._limit // 3
        return context if len(offsets) <= most else context[offsets[-most][0] :]


class _Measured:
    """A text that knows how many tokens any stretch of it holds."""

    def __init__(self, text: str, token_offsets: TokenOffsets) -> None:
        self._text = text
        self._ends = [end for _, end in token_offsets(text)]

    def size(self, start: int, end: int) -> int:
        return bisect_left(self._ends, end + 1) - bisect_left(self._ends, start + 1)

    def pack(self, parts: Iterable[Span], room: int, *, enough: float | None = None) -> list[Span]:
        packed: list[Span] = []
        for part in parts:
            fits = packed and self.size(packed[-1].start, part.end) <= room
            if fits and self.size(packed[-1].start, packed[-1].end) < (enough or room):
                packed[-1] = replace(packed[-1], end=part.end)
            else:
                packed.append(part)
        return packed

    def cut(self, block: Span, room: int) -> list[Span]:
        size = self.size(block.start, block.end)
        if size <= room:
            return [block]
        parts = (
            replace(block, start=start, end=end)
            for first, last in sentences(self._text[block.start : block.end])
            for start, end in self._cut_sentence(block.start + first, block.start + last, room)
        )
        return self.pack(parts, room, enough=size / ceil(size / room))

    def _cut_sentence(self, start: int, end: int, room: int) -> Iterator[tuple[int, int]]:
        """Cut a sentence that overflows by itself, at a space where it has one."""
        while self.size(start, end) > room:
            # A word cut in two may need more tokens than it did whole: leave a margin.
            stop = self._ends[bisect_left(self._ends, start + 1) + room * 7 // 8 - 1]
            space = max(
                self._text.rfind(" ", start, stop + 1), self._text.rfind("\n", start, stop + 1)
            )
            stop = space if space > (start + stop) // 2 else stop
            yield trim(self._text, start, stop)
            start, end = trim(self._text, stop, end)
        if start < end:
            yield start, end
