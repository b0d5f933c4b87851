"""Candidate names: all that one document says about entities, whatever else is in the corpus."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rag.core.documents import Document, Span
from rag.core.graph import NameSpan, WordCase
from rag.graph.runs import capitalised_runs, count_cases, parse
from rag.graph.subjects import subjects
from rag.text.stopwords import stopwords


class Candidates(NamedTuple):
    """One chunk's candidate names and word cases."""

    names: tuple[NameSpan, ...]
    cases: dict[str, WordCase]


def find_candidates(
    document: Document, chunks: Sequence[Span], language: str
) -> Iterator[Candidates]:
    """Yield the candidates of each chunk of a document."""
    stop = stopwords(language)
    for previous, chunk in zip([None, *chunks], chunks, strict=False):
        text = document.text[chunk.start : chunk.end]
        parsed = parse(text)
        names = [name for sentence in parsed for name in capitalised_runs(text, sentence, stop)]
        names += list(subjects(document, chunk, previous, names))
        yield Candidates(tuple(names), count_cases(text, parsed))
