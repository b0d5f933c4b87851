"""Excerpts: the sentences of a passage, the unit of quoting, prompt compression and checking."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import regex

from rag.answer.result import Source
from rag.core.documents import Floats, Passage, in_context
from rag.text.index_terms import term_set
from rag.text.sentences import sentences
from rag.text.words import words

Scorer = Callable[[str, Sequence[str]], Floats]
Offsets = tuple[int, int]

_TABLE_RULE = regex.compile(r"[\s|:-]+")
_TIGHT_RULE = regex.compile(r"^\|[-:](?=[-:| ]*$)", regex.MULTILINE)


class Excerpt(NamedTuple):
    """A sentence of a passage. A table's row is read under the table's `header`."""

    passage: Passage
    start: int
    end: int
    header: Offsets | None = None

    @property
    def text(self) -> str:
        """The sentence as written."""
        return self.passage.text[self.start : self.end]

    @property
    def spans(self) -> list[Offsets]:
        """Its offsets in the passage, preceded by its header's if it is a table row."""
        return [*filter(None, [self.header]), (self.start, self.end)]

    @property
    def first_cell(self) -> str:
        """What a table's row goes by. Any other sentence has none."""
        return self.text.split("|")[1] if self.header else ""

    @property
    def text_under_header(self) -> str:
        """The sentence, after its table's header if it is a row."""
        return "\n".join(self.passage.text[start:end] for start, end in self.spans)

    @property
    def text_in_context(self) -> str:
        """The sentence under its title, headings and table header, for a model to read."""
        return in_context(self.passage.context, self.text_under_header)

    @property
    def prose(self) -> str:
        """The sentence on one line. In a table row, each cell follows the name of its column."""
        if not self.header:
            return " ".join(self.text.split())
        return row_as_prose(self.passage.text[slice(*self.header)], self.text)

    @property
    def terms(self) -> frozenset[str]:
        """The index terms of its text in context."""
        return term_set(self.text_in_context, self.passage.language)


def row_as_prose(header: str, row: str) -> str:
    """Put each cell of a table's row after the name of its column."""
    columns = zip_longest(header.split("|"), row.split("|"), fillvalue="")
    pairs = ((name.strip(), cell.strip()) for name, cell in columns)
    return ", ".join(f"{name}: {cell}".lstrip(": ") for name, cell in pairs if cell) + "."


def split_excerpts(passage: Passage) -> list[Excerpt]:
    """Split a passage into sentences, list items and table rows."""
    # Only a line that opens with a bar and a space starts a row. The readers write |-|-|.
    spans = sentences(_TIGHT_RULE.sub("| ", passage.text))
    texts = [passage.text[start:end] for start, end in spans]
    is_rule = ["|" in text and bool(_TABLE_RULE.fullmatch(text)) for text in texts]
    header, found = None, []
    for span, text, rule, is_header in zip(
        spans, texts, is_rule, [*is_rule[1:], False], strict=False
    ):
        if is_header:
            header = span
        elif not rule:
            found.append(Excerpt(passage, *span, header if text.startswith("|") else None))
    return found or [Excerpt(passage, 0, len(passage.text))]


def mark_cited(sources: Iterable[Source], used: Sequence[Excerpt]) -> tuple[Source, ...]:
    """Mark the sources that some excerpts come from as cited, at those places."""
    marked = []
    for source in sources:
        spans = [(each.start, each.end) for each in used if each.passage == source.passage]
        quotes = tuple(dict.fromkeys([*source.quotes, *spans]))
        marked.append(replace(source, cited=source.cited or bool(quotes), quotes=quotes))
    return tuple(marked)


def number_sources(passages: Iterable[Passage], first_citation: int) -> tuple[Source, ...]:
    """Make sources of passages, none of them cited yet."""
    return tuple(
        Source(n, each, False) for n, each in enumerate(dict.fromkeys(passages), first_citation)
    )


def word_overlap_scores(question: str, texts: Sequence[str]) -> Floats:
    """Score texts by their share of the question's words, for when no cross-encoder loads."""
    wanted = {word.key for word in words(question)}
    shares = [len(wanted & {word.key for word in words(text)}) / len(wanted) for text in texts]
    return np.array(shares, dtype=np.float32)
