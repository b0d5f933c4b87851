"""Cutting long tables into pieces that each have the header.

The header is written into the document's text, so a chunk is still a stretch of that text.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate

from rag.core.documents import Document, Span
from rag.ingest.chunking.token_budget import TokenizedText


def split_long_tables(
    document: Document, text: TokenizedText, room: Callable[[Span], int]
) -> Document:
    """Return a document in which no table overflows a chunk, or the same one if none did."""
    insertions: list[tuple[int, str]] = []
    blocks, shift = [], 0
    for block in document.blocks:
        is_long = block.kind == "table" and text.size(block.start, block.end) > room(block)
        header, pieces = _cut(document.text, block, text, room(block)) if is_long else ("", [block])
        for at, piece in enumerate(pieces):
            start = piece.start + shift
            if at and header:
                gap = "\n" if document.text[piece.start - 1] == "\n" else "\n\n"
                insertions.append((piece.start, gap + header))
                start, shift = start + len(gap), shift + len(gap + header)
            blocks.append(replace(piece, start=start, end=piece.end + shift))
    if len(blocks) == len(document.blocks):
        return document
    places = [place for place, _ in insertions]
    shifts = list(accumulate((len(added) for _, added in insertions), initial=0))
    parts = zip([0, *places], [*insertions, (len(document.text), "")], strict=True)
    regions = (
        region._replace(
            start=region.start + shifts[bisect_right(places, region.start)],
            end=region.end + shifts[bisect_right(places, region.end - 1)],
        )
        for region in document.regions
    )
    whole = "".join(document.text[start:place] + added for start, (place, added) in parts)
    return replace(document, text=whole, blocks=tuple(blocks), regions=tuple(regions))


def _cut(whole: str, table: Span, text: TokenizedText, room: int) -> tuple[str, list[Span]]:
    """Return a table's header and its pieces. A header that would crowd out the rows stays put."""
    lines = list(_lines(whole, table))
    body = lines[2].start if len(lines) > 2 else table.end
    left = room - text.size(table.start, body)
    if left < room / 3 or len(lines) < 3:
        return "", text.pack((part for line in lines for part in text.by_lines(line, room)), room)
    pieces = text.pack((part for line in lines[2:] for part in text.by_lines(line, left)), left)
    return whole[table.start : body], [replace(pieces[0], start=table.start), *pieces[1:]]


def _lines(whole: str, table: Span) -> Iterator[Span]:
    start = table.start
    for line in whole[table.start : table.end].split("\n"):
        yield replace(table, start=start, end=start + len(line))
        start += len(line) + 1
