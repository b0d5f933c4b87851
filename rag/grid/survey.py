"""Chat's questions of every document: "Which contracts renew?" and "… in each contract"."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from rag.answer.result import STOPPED, Answer, Source
from rag.cards.document_types import type_words_in
from rag.core.filters import Filters
from rag.core.grid import GridCell, GridColumn
from rag.grid.cell_reader import CellReader, Document
from rag.grid.yes_or_no import UNCLEAR
from rag.retrieve.trace import Trace
from rag.text.humanize import excerpt, pluralize

_KINDS = r"(?P<kind>(?:\w+\s)?(?:document|file|contract|agreement|lease|report|filing|paper|manual"
_KINDS += r"|handbook|polic(?:y|ie)|invoice))"
_WHICH = regex.compile(
    rf"(?i)(?:which|what|how\s+many|list(?:\s+all)?)\s+(?:of\s+)?(?:(?:the|my|our|these)\s+)?"
    rf"{_KINDS}s\s+(?:that\s+)?(?:(?:(?:do|have)\s+(?:you|we|I)\s+(?:have|got)\s+|are\s+(?:there\s+)?)?"
    r"(?:about|on|mention|discuss|cover)\s+(?P<topic>.+?)|(?P<claim>.+?))\W*"
)
_EACH = regex.compile(
    rf"(?i)\b(?:each|every|all(?=.{{0,30}}s\b))\s+(?:of\s+)?(?:(?:the|my|our|these)\s+)?{_KINDS}s?\b"
)
_CLAIM = regex.compile(
    r"(?i)(?:(?P<verb>are|were|can|may|do)(?:\s?(?P<denied>not|n?['’]t))?\s+)?"
    r"(?:(?P<denied>never)\s+)?(?P<rest>.+)"
)
_LACKS = regex.compile(r"(?i)^(?:have\s+no|contain\s+no|lack)\b")
# "Which documents do I need?" and "…are required for closing?" ask for no stored ones.
_OTHER_QUESTION = regex.compile(
    r"(?i)(?:do|can|may)\s+(?:I|we|you|the)\b|(?:did|does|should|must|will|make\s+up)\b"
    r"|are\s+(?:there\W*$|required|needed|necessary)"
)
_OF_A_RULE = regex.compile(r"(?i)\b(?:must|shall|should|will|is|are|list|show)\s+$")
_COMPARES = regex.compile(r"(?i)\b(?:before|after|than|over|under|above|below)\W+\p{Sc}?\d")
_MOST_DOCUMENTS = 100
_LONGEST_QUOTE = 200


class Survey(NamedTuple):
    """A question for each document of a kind. `wants` is the answer that makes one a match."""

    column: GridColumn
    kind: str
    wants: bool | None
    topic: str = ""

    def read(self, document: Document, reader: CellReader) -> GridCell:
        """Ask one document."""
        cell = reader.mention(self.topic, document) if self.topic else None
        return cell or reader.read(self.column, document)


def read_survey(question: str) -> Survey | None:
    """Read a question that is asked of every document; None for any other."""
    if match := _WHICH.fullmatch(question.strip()):
        if topic := match["topic"]:
            return Survey(GridColumn(f"What is said about {topic}?"), match["kind"], True, topic)
        if _OTHER_QUESTION.match(claim := match["claim"]):
            return None  # "Which documents do I need for a visa?"
        return _of_claim(claim, match["kind"])
    match = _EACH.search(question)
    if match and not _OF_A_RULE.search(question[: match.start()]):
        asked = f"{question[: match.start()]}this document{question[match.end() :]}"
        return Survey(GridColumn.of(asked), match["kind"], None)
    return None


def _of_claim(claim: str, kind: str) -> Survey:
    """Ask each document whether a claim holds, with any denial taken out of it."""
    positive = _LACKS.sub("have", claim)
    parts = _CLAIM.fullmatch(positive)
    assert parts
    verbs = {"are": "is", "were": "was", "do": "does"}
    verb = (parts["verb"] or "do").lower()
    asked = f"{verbs.get(verb, verb).capitalize()} this document {parts['rest']}?"
    return Survey(GridColumn(asked, "yes or no"), kind, positive == claim and not parts["denied"])


def answer_survey(
    draft: Answer, reader: CellReader, first_citation: int, stop: threading.Event
) -> Answer | None:
    """Read each document; None unless the question is a survey, and there are several to read."""
    survey = read_survey(draft.question)
    documents = _of_kind(reader.documents(draft.trace.filters), survey.kind) if survey else []
    if not survey or len(documents) < 2:
        return None
    chosen = _likeliest(documents, survey, reader, draft.trace.filters)
    read = [(each, survey.read(each, reader)) for each in chosen if not stop.is_set()]
    verdicts = [_verdict(cell, survey) for _, cell in read]
    listed = [pair for pair, x in zip(read, verdicts, strict=True) if x or survey.wants is None]
    unsure = [pair for pair, x in zip(read, verdicts, strict=True) if x is None]
    lines, sources = [_counts(len(documents), verdicts, survey)], list[Source]()
    for title, pairs in (
        ("", listed),
        ("### Uncertain", unsure if survey.wants is not None else []),
    ):
        lines += [title] if title and pairs else []
        lines += (_line(*pair, survey, sources, first_citation) for pair in pairs)
    drew_on = tuple(first.blank for (first, _), _ in (*listed, *unsure))
    answer = replace(draft, text="\n".join(lines), layer="quoted", sources=tuple(sources))
    notes = [STOPPED] if len(read) < len(chosen) else []
    if survey.wants is not None and _COMPARES.search(survey.column.question):
        notes.append("Chat does not compare values. Sort a typed column on the Compare page.")
    if len(chosen) < len(documents):
        notes.append("Only the likeliest documents were read. The Compare page reads them all.")
    return replace(answer.with_notes(*notes), drew_on=drew_on)


def _of_kind(documents: Sequence[Document], kind: str) -> list[Document]:
    """Keep the documents of a type, and of those any whose cards have the word before it."""
    *qualifier, noun = regex.sub("ie$", "y", kind.lower()).split()
    named = type_words_in(" ".join([*qualifier, noun]))
    is_spent = any(each.start == 0 for each in named)
    kept = [x for x in documents if not named or named[-1].fits(x[1].type.value)]
    return [x for x in kept if is_spent or all(w in x[1].label.lower() for w in qualifier)] or kept


def _likeliest(
    documents: list[Document], survey: Survey, reader: CellReader, filters: Filters
) -> list[Document]:
    if len(documents) <= _MOST_DOCUMENTS:
        return documents
    profile = reader.profile.replace(top_k=_MOST_DOCUMENTS, per_document=True, hops=1)
    trace: Trace = reader.retriever.search(survey.column.question, filters, profile)
    found = {each.passage.document_id for each in trace.results}
    return sorted(documents, key=lambda each: each[0].document_id not in found)[:_MOST_DOCUMENTS]


def _verdict(cell: GridCell, survey: Survey) -> bool | None:
    """Tell whether a document matches; None where that is uncertain."""
    is_comparison = survey.wants is not None and _COMPARES.search(survey.column.question)
    if is_comparison or (cell.found and (cell.value == UNCLEAR or cell.confidence == "low")):
        return None
    holds = bool(cell.found) and (cell.value != "no" or survey.wants is None)
    return holds == (survey.wants is not False)


def _counts(total: int, verdicts: Sequence[bool | None], survey: Survey) -> str:
    read = pluralize(len(verdicts), "document") + (
        f" of {total:,}" if total > len(verdicts) else ""
    )
    verb = "answered" if survey.wants is None else "matched"
    return f"Read {read}: {verdicts.count(True)} {verb}, {verdicts.count(None)} uncertain."


def _line(
    document: Document, cell: GridCell, survey: Survey, sources: list[Source], first_citation: int
) -> str:
    """Write a document's line, and add its source."""
    first, card = document
    name = f"{card.label} ({first.document})" if not card.parties else card.label
    if not cell.found:
        return f"- {name}: {cell.shown}"
    source, number = cell.sources[0], first_citation + len(sources)
    sources.append(Source(number, source.passage, True, ((source.start, source.end),)))
    quote = excerpt(" ".join(source.quote.split()), _LONGEST_QUOTE)
    value = cell.value if survey.wants is None else quote
    doubt = " (uncertain)" if survey.wants is None and cell.confidence == "low" else ""
    return f"- {name}: {value}{doubt} [{number}]"
