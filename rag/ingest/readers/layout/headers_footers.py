"""Running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rag.ingest.readers.layout.lines import Line, Page, PageTable, body_type, rows_of

_MARGIN = 0.15  # of a page's height
_ROWS = 3  # at the top, and at the bottom
_PRINTERS_MARK = 7  # points: smaller type is not meant for the reader
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(r"(?i)\W*+(?:page|seite|p\.)?\W*+(\d{1,9})(?:\s*(?:of|von|/)\s*\d+)?\W*")


class Placed(NamedTuple):
    """A line, and the number of its page."""

    page: int
    line: Line


def remove_headers_footers(pages: Sequence[Page]) -> tuple[list[Page], list[Placed]]:
    """Remove running headers and footers. Also return one of each repeated line that says anything.

    Such a line may be all that gives a document's date or version.
    """
    margins = [(page.number, row) for page in pages for row in _margin_rows(page)]
    repeated = list(_repeated(margins, len(pages), body_type(pages)[0]))
    running = {*(each for group in repeated for each in group), *_numbered(pages, margins)}
    for number, row in margins:
        if sum((number, line) in running for line in row) > len(row) / 2:
            running.update(Placed(number, line) for line in row)
    characters = sum(len(line.text) for page in pages for line in page.lines)
    has_tables = any(isinstance(line, PageTable) for page in pages for line in page.lines)
    if sum(len(each.line.text) for each in running) >= characters and not has_tables:
        return list(pages), []
    bare = [
        page._replace(lines=[line for line in page.lines if (page.number, line) not in running])
        for page in pages
    ]
    firsts = {group[0].line.text: group[0] for group in repeated if _says_anything(group[0].line)}
    return bare, list(firsts.values())


def _says_anything(line: Line) -> bool:
    is_legible = line.upright and line.size >= _PRINTERS_MARK
    return is_legible and any(map(str.isalpha, line.text)) and not _PAGE_NUMBER.fullmatch(line.text)


def _margin_rows(page: Page) -> list[list[Line]]:
    rows = rows_of(line for line in page.lines if line.upright and type(line) is Line)
    top = [row for row in rows[:_ROWS] if row[0].bottom < page.height * _MARGIN]
    bottom = [row for row in rows[-_ROWS:] if row[0].top > page.height * (1 - _MARGIN)]
    return [*top, *bottom, *([line] for line in page.lines if not line.upright)]


def _repeated(
    margins: list[tuple[int, list[Line]]], pages: int, body_size: float
) -> Iterator[list[Placed]]:
    """Yield the lines that recur at one height, alike but for numbers that follow the page's."""
    alike: dict[str, list[Placed]] = defaultdict(list)
    for page, row in margins:
        for line in row:
            alike[_NUMBER.sub("#", line.text)].append(Placed(page, line))
    for group in alike.values():
        model = group[len(group) // 2]
        same = [each for each in group if _is_same(each, model)]
        # A slide's title may well stand on several slides.
        share = 0.6 if model.line.size > body_size * 1.15 else 0.25
        if len({each.page for each in same}) >= max(2 if pages <= 3 else 3, pages * share):
            yield same


def _is_same(one: Placed, other: Placed) -> bool:
    numbers = zip(_NUMBER.findall(one.line.text), _NUMBER.findall(other.line.text), strict=True)
    return abs(one.line.middle - other.line.middle) < other.line.size and all(
        int(a) - int(b) in (0, one.page - other.page) for a, b in numbers
    )


def _numbered(pages: Sequence[Page], margins: list[tuple[int, list[Line]]]) -> Iterator[Placed]:
    """Yield the rows that hold the page's number, whatever chapter's name stands beside it."""
    # A web page that was printed has its numbers right under the text, at any height.
    last = [
        (page.number, row)
        for page in pages
        for row in rows_of(line for line in page.lines if line.upright)[-2:]
        if len(row) == 1
    ]
    found = {
        (int(number[1]) - page, len(row) > 1 and round(line.middle / 10), page): row
        for page, row in (*margins, *last)
        for line in row
        if (number := _PAGE_NUMBER.fullmatch(line.text))
    }
    counts = Counter(key[:2] for key in found)
    offsets = {offset for (offset, _), n in counts.items() if n >= max(2, min(len(pages) / 4, 5))}
    for (offset, height, page), row in found.items():
        if offset in offsets and (not height or counts[offset, height] > 1):
            yield from (Placed(page, line) for line in row)
