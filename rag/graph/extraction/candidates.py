"""Candidate names in one document. `name_filter` later decides, corpus-wide, which are names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rag.core.documents import Document, Span
from rag.core.graph import NameSpan, WordCase
from rag.graph.extraction.definitions import find_definitions
from rag.graph.extraction.document_names import DocumentNames
from rag.graph.extraction.keyphrases import find_identifiers, find_keyphrases
from rag.graph.extraction.name_variants import company_forms
from rag.graph.extraction.namesakes import title_namesakes
from rag.graph.extraction.proper_nouns import count_cases, parse_sentences, proper_noun_spans
from rag.graph.extraction.record_fields import field_names
from rag.graph.extraction.short_forms import ShortForms
from rag.graph.extraction.subjects import find_subjects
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
    texts = [document.text[chunk.start : chunk.end] for chunk in chunks]
    parses = [parse_sentences(text) for text in texts]
    cases = list(map(count_cases, texts, parses))
    lower = (word for counts in cases for word, case in counts.items() if case.lower and word[1:])
    ordinary = frozenset(lower)
    short_forms, own_names = ShortForms(ordinary), DocumentNames.of(document, ordinary)
    namesakes = list(title_namesakes(document))
    for at, (chunk, text) in enumerate(zip(chunks, texts, strict=True)):
        previous = chunks[at - 1] if at else None
        if previous and previous.headings != chunk.headings:
            short_forms.new_section()
        proper_nouns, others = [], list(find_identifiers(text))
        for sentence in parses[at]:
            in_sentence = list(proper_noun_spans(text, sentence, stop))
            proper_nouns += in_sentence
            others += [
                *find_definitions(text, sentence, in_sentence, stop),
                *find_keyphrases(text, sentence, stop),
            ]
        subjects = list(find_subjects(document, chunk, previous, proper_nouns, language))
        others += [form for name in (*subjects, *proper_nouns) for form in company_forms(name)]
        names = short_forms.resolve([*subjects, *proper_nouns, *others])
        if fields := field_names(document, chunk):  # a field says where its name starts and ends
            names = [
                each for each in names if not each.end or each.end <= _first_field_start(fields)
            ]
        own = own_names.spans(text, parses[at], proper_nouns) if own_names else ()
        yield Candidates((*names, *fields, *dict.fromkeys([*own, *namesakes])), cases[at])


def _first_field_start(fields: Sequence[NameSpan]) -> int:
    return min(each.start for each in fields if each.end)
