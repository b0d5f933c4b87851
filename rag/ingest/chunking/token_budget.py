"""Measuring, cutting and packing stretches of a text by an embedder's tokens."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from math import ceil

from rag.core.documents import Span
from rag.text.sentences import sentences, trim

TokenOffsets = Callable[[str], list[tuple[int, int]]]
_AT_ONCE = 100_000  # characters
_LINE = re.compile(r"\S(?:.*\S)?")


class TokenizedText:
    """A text that knows how many tokens any stretch of it holds."""

    def __init__(self, text: str, token_offsets: TokenOffsets) -> None:
        self._text = text
        self._token_offsets = token_offsets
        self._ends = array("q")
        start = 0
        while start < len(text):  # a tokenizer needs a hundred times the memory of its input
            stop = text.find("\n", start + _AT_ONCE, start + 2 * _AT_ONCE) + 1
            stop = stop or text.find(" ", start + _AT_ONCE, start + 2 * _AT_ONCE)
            stop = stop if stop > 0 else start + 2 * _AT_ONCE
            self._ends.extend(start + end for _, end in token_offsets(text[start:stop]))
            start = stop

    def size(self, start: int, end: int) -> int:
        """Count the tokens in a stretch."""
        return bisect_left(self._ends, end + 1) - bisect_left(self._ends, start + 1)

    def pack(self, parts: Iterable[Span], room: int, *, enough: float | None = None) -> list[Span]:
        """Join neighbouring parts while they fit, and until they hold `enough`."""
        packed: list[Span] = []
        for part in parts:
            fits = packed and self.size(packed[-1].start, part.end) <= room
            if fits and self.size(packed[-1].start, packed[-1].end) < (enough or room):
                packed[-1] = replace(packed[-1], end=part.end)
            else:
                packed.append(part)
        return packed

    def cut(self, block: Span, room: int) -> list[Span]:
        """Cut a block that overflows into even parts: prose between sentences, code at lines."""
        size = self.size(block.start, block.end)
        if size <= room:
            return [block]
        parts = (self.sentences if block.kind == "text" else self.by_lines)(block, room)
        return self.pack(parts, room, enough=size / ceil(size / room))

    def sentences(self, block: Span, room: int) -> list[Span]:
        """Cut a block into sentences, none of which overflows."""
        return [
            replace(block, start=start, end=end)
            for first, last in sentences(self._text[block.start : block.end])
            for start, end in self._cut_sentence(block.start + first, block.start + last, room)
        ]

    def by_lines(self, block: Span, room: int) -> list[Span]:
        """Cut a block into lines, none of which overflows."""
        return [
            replace(block, start=start, end=end)
            for line in _LINE.finditer(self._text, block.start, block.end)
            for start, end in self._cut_sentence(*line.span(), room)
        ]

    def window(self, start: int, end: int, room: int) -> tuple[int, int]:
        """Return as much of a stretch as fits, up to a space where it has one."""
        beyond = bisect_right(self._ends, start) + room
        stop = min(end, self._ends[beyond]) if beyond < len(self._ends) else end
        # Counted anew, since the rest of a word that was cut may need more tokens than it did.
        tokens = self._token_offsets(self._text[start:stop])
        stop = start + tokens[room - 1][1] if len(tokens) > room else stop
        space = max(self._text.rfind(gap, start, stop + 1) for gap in " \n")
        return trim(
            self._text, start, space if (start + stop) // 2 < space and stop < end else stop
        )

    def step_back(self, start: int, end: int, tokens: int) -> int:
        """Return the start of a word some tokens before a stretch ends, at most half way back."""
        last = bisect_right(self._ends, end) - 1
        first = last - min(tokens, self.size(start, end) // 2)
        place = self._ends[first] if first < last else end
        space = self._text.find(" ", place, end)
        return space if space >= 0 else place

    def _cut_sentence(self, start: int, end: int, room: int) -> Iterator[tuple[int, int]]:
        if self.size(start, end) <= room:
            yield start, end
            return
        while start < end:
            _, stop = self.window(start, end, room)
            yield start, stop
            start, end = trim(self._text, stop, end)
