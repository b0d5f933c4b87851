"""The rows and cells of the Markdown tables in a text, as offsets."""

from collections.abc import Iterator

import regex

from rag.text.sentences import trim

Offsets = tuple[int, int]

_TABLE = regex.compile(r"(?m)^ *\|.*\n *\|?(?: *:?-+:? *\|)+(?: *:?-+:?)? *(?:\n *\|.*)+")
_CELL = regex.compile(r"(?<=(?<!\\)\|)(?:\\\||[^|])*(?=\|)|(?<=(?<!\\)\|)[^|]*[^|\s][^|]*$")


def tables_in(text: str) -> Iterator[list[Offsets]]:
    """Yield each table as its lines, the header first, and without the rule under that."""
    for table in _TABLE.finditer(text):
        header, _, *rows = (
            line.span()
            for line in regex.finditer(".+", text, pos=table.start(), endpos=table.end())
        )
        yield [header, *rows]


def cell_spans(line: str) -> list[Offsets]:
    """Return where each cell of a row stands, less the spaces round it."""
    return [trim(line, *cell.span()) for cell in _CELL.finditer(line)]
