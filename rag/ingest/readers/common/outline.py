"""Placing a reader's headings and paragraphs in a document's outline."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from rag.core.documents import BlockKind, Document, Region, Span
from rag.ingest.readers.common.clauses import find_clauses
from rag.ingest.readers.common.markdown_tables import Grid, table_lines
from rag.ingest.readers.common.tick_boxes import spell_ticks
from rag.text.encoding import clean
from rag.text.sentences import trim


class Part(NamedTuple):
    """A paragraph, or a heading if it has a level: 1 is the highest, and -1 ends all sections.

    A heading that `is_on_cover` holds only to the end of its page.
    """

    start: int
    end: int
    level: int = 0
    heading: str = ""
    page: int | None = None
    kind: BlockKind = "text"
    is_on_cover: bool = False


def outlined(
    text: str, parts: Sequence[Part], *, title: str = "", pages: int | None = None
) -> Document:
    """Give each paragraph its heading path. A lone top heading at the start is the title."""
    blocks = []
    path: list[Part] = []
    parts = list(_split_at_clauses(text, parts))
    for part, following in zip_longest(parts, parts[1:]):
        path = [above for above in path if not above.is_on_cover or above.page == part.page]
        if part.level < 0:
            path = []
            continue
        if part.level:
            path = [*(above for above in path if above.level < part.level), part]
        # A heading with nothing under it would otherwise never be indexed.
        childless = following is None or 0 != following.level <= part.level
        if (not part.level or childless) and part.start < part.end:
            headings = tuple(above.heading for above in path if above.heading)
            blocks.append(Span(part.start, part.end, headings, part.page, kind=part.kind))
    tops = [part for part in parts if part.level == 1]
    if not title and len(tops) == 1 and tops[0] is parts[0]:
        title = tops[0].heading
    return Document(text, tuple(blocks), title, pages=pages)


def _split_at_clauses(text: str, parts: Sequence[Part]) -> Iterator[Part]:
    """Make headings of numbered clauses, below those that the format itself marks."""
    prose = [(part.start, part.end) for part in parts if not part.level and part.kind == "text"]
    clauses = deque(find_clauses(text, prose))
    top = 1 + max([1, *(part.level for part in parts)])
    for part in parts:
        start = part.start
        while clauses and clauses[0].start < part.end:
            clause = clauses.popleft()
            yield from _unless_blank(text, part._replace(start=start, end=clause.start))
            yield Part(clause.start, clause.end, top + clause.depth, clause.heading, part.page)
            start = clause.end
        yield from (
            [part] if start == part.start else _unless_blank(text, part._replace(start=start))
        )


def _unless_blank(text: str, part: Part) -> list[Part]:
    start, end = trim(text, part.start, part.end)
    return [part._replace(start=start, end=end)] if start < end else []


class DocumentBuilder:
    """Writes out a document whose format is not text, a block at a time."""

    def __init__(self) -> None:
        self.page: int | None = None
        self._texts: list[str] = []
        self._parts: list[Part] = []
        self._regions: list[Region] = []

    @property
    def blocks(self) -> int:
        """How many blocks have been written."""
        return len(self._parts)

    def heading(self, text: str, level: int) -> None:
        """Add a heading; 1 is the highest level."""
        self.block(" ".join(clean(text).split()), level=level)

    def paragraph(self, text: str) -> None:
        """Add a paragraph, with its line breaks but no runs of spaces."""
        lines = (" ".join(line.split()) for line in spell_ticks(clean(text)).splitlines())
        self.block("\n".join(filter(None, lines)))

    def table(self, grid: Grid, header_rows: int = 1) -> None:
        """Add a table. One with a single row or column is only a frame round some text."""
        rows = [list(map(spell_ticks, row)) for row in grid if any(map(str.strip, row))]
        if len(rows) > 1 and any(cell.strip() for row in rows for cell in row[1:]):
            self.block("\n".join(table_lines(rows, header_rows)), kind="table")
        else:
            for row in rows:
                self.paragraph("\n".join(row))

    def block(
        self,
        text: str,
        *,
        level: int = 0,
        kind: BlockKind = "text",
        regions: Iterable[Region] = (),
        is_on_cover: bool = False,
    ) -> None:
        """Add clean text as it is. The offsets of `regions` count from its start."""
        if not text.strip():
            return
        start = self._parts[-1].end + 2 if self._parts else 0
        self._texts.append(text)
        heading = text if level else ""
        self._parts.append(
            Part(start, start + len(text), level, heading, self.page, kind, is_on_cover)
        )
        self._regions += (r._replace(start=r.start + start, end=r.end + start) for r in regions)

    def close_sections(self) -> None:
        """Let what follows stand under no heading."""
        if self._parts:
            end = self._parts[-1].end
            self._parts.append(Part(end, end, level=-1))

    def document(self, *, title: str = "", pages: int | None = None) -> Document:
        """Return what has been written."""
        title = " ".join(clean(title).split())
        document = outlined("\n\n".join(self._texts), self._parts, title=title, pages=pages)
        return replace(document, regions=tuple(self._regions))
