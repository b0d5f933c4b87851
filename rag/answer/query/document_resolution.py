"""Document resolution: which document a question names, and which section of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from rag.answer.query.document_names import (
    DOCUMENT_TYPE_WORDS,
    REQUEST_WORDS,
    has_document_type,
    names_around,
    names_at_start,
    names_ending_in_type,
)
from rag.answer.query.section_lookup import Reference, find_section, references_in
from rag.answer.result import Answer
from rag.core.documents import Mask, Passage
from rag.core.scope import Scope
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.index.titles import Title
from rag.text.index_terms import stems_of
from rag.text.words import key_of, words

MAX_CHOICES = 8

_MULTI_DOCUMENT_WORDS = frozenset(
    ["both", "each", "every", "all", "compare", "differ", "between", "which"]
)
_SUMMARY_WORDS = ("summary", "overview", "results", "key", "points", "main", "highlights")
_OF = regex.compile(r"\s*+,?\s*+(?:of|in|from|under|der|des|im|aus)\s+", regex.IGNORECASE)
_SUMMARISE = regex.compile(
    r"""
    \W*(?:(?:please|can\ you|could\ you)\s+)*
    (?: summari[sz]e | sum\ up | (?:(?:give|write)(?:\ me)?\ an?\ )?(?:short\ |brief\ )?
        (?:summary|overview)(?:\ of|:) | zusammenfassung | fasse(?=.*zusammen) )\s*
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


class DocumentTarget(NamedTuple):
    """What a question names.

    Attributes:
        documents: The documents that fit the name, each as its passages. Several mean that the
            name is ambiguous, and none that the question is for an ordinary search.
        sections: The sections that are wanted of them.
        has_question: False where the text itself is wanted, as in "Article 3 of the lease".
        note: Why no document was found, if the user should be told.
    """

    documents: list[list[Passage]]
    sections: Sequence[Reference] = ()
    has_question: bool = True
    note: str = ""

    @property
    def search_within(self) -> Passage | None:
        """A passage of the one document to search, where an ordinary question is put to it."""
        is_ordinary = len(self.documents) == 1 and self.has_question and not self.sections
        return self.documents[0][0] if is_ordinary else None


def asks_for_summary(question: str) -> bool:
    """Tell whether a question opens by asking for a summary."""
    return bool(_SUMMARISE.match(question))


def summary_topic(question: str) -> str:
    """Drop the words that ask for a summary."""
    rest = question[match.end() :] if (match := _SUMMARISE.match(question)) else question
    return rest.strip(" .?!").removesuffix(" zusammen") if words(rest) else question


def chosen_option(choices: Sequence[Passage], reply: str) -> Passage | None:
    """Return the document that a reply to "Which document?" picks, by number or by name."""
    if (key := key_of(reply)).isdecimal() and 0 < int(key) <= len(choices):
        return choices[int(key) - 1]
    wanted = set(stems_of(reply)) - {"one", "mean", "pleas"}
    named = [each for each in choices if key == key_of(each.document)] or [
        each for each in choices if wanted <= set(stems_of(f"{each.title} {each.location}"))
    ]
    return named[0] if len(named) == 1 else None


def current_document(earlier: Sequence[Answer]) -> Passage | None:
    """Return a passage of the document that the last answer was about, if it was about one."""
    if not earlier:
        return None
    last = earlier[-1].leaves[-1]
    passages = [each.passage for each in last.sources if each.cited] or last.drew_on[:1]
    return passages[0] if len({each.document_id for each in passages}) == 1 else None


@dataclass(frozen=True)
class DocumentResolver:
    """Finds the documents that a question names. `allowed` marks the rows that pass the filters.

    `scope` is the question's. Beyond that, "Summarise" or "Article 3 of" may come before any title.

    `current` is a passage of the document that the conversation is about. That document is meant
    where a section is named without a document, or a name fits several.
    """

    corpus: Corpus
    allowed: Mask | None
    scope: Scope
    current: Passage | None = None

    def resolve(self, question: str, *, is_summary: bool) -> DocumentTarget:
        """Find what a question names. No documents means that it is an ordinary question."""
        sections = references_in(question)
        found = self._resolve_sections(question, sections) if sections else DocumentTarget([])
        if found.documents:
            return found
        other = (
            self._resolve_summary(question)
            if is_summary
            else self._resolve_ambiguous_name(question)
        )
        return other if other.documents else found

    def _resolve_summary(self, question: str) -> DocumentTarget:
        """Find the document to summarise, unless it is a topic."""
        name = " ".join(
            w.surface for w in words(summary_topic(question)) if w.key not in REQUEST_WORDS
        )
        stems = frozenset(stems_of(name))
        titles = self.corpus.titles.fitting(name, self.allowed)
        if self._in_scope() and _is_only_a_request(summary_topic(self.scope.keywords)):
            documents = self._in_scope()
        elif not stems:
            documents = self._only_document() or self._current_document()
        elif (
            self._only_document()
            or has_document_type(name)
            or any(each.beyond(stems) == 0 for each in titles)
        ):
            documents = self._load_best_matches(titles, question)
        else:
            documents = []
        return DocumentTarget(self._narrow(documents, question), has_question=False)

    def _resolve_ambiguous_name(self, question: str) -> DocumentTarget:
        """Find the documents behind a name that fits several, or the one of them that is meant."""
        has_one = self.scope.is_firm and len(self.scope.best) == self.scope.sides
        if not has_one and _MULTI_DOCUMENT_WORDS.isdisjoint(key_of(question).split()):
            for name in names_ending_in_type(words(question), as_bare_name=True):
                documents = self._load_best_matches(
                    self.corpus.titles.fitting(name, self.allowed), question
                )
                if 1 < len(documents) <= MAX_CHOICES:
                    return DocumentTarget(self._narrow(documents, question))
        return DocumentTarget([])

    def _resolve_sections(self, question: str, sections: list[Reference]) -> DocumentTarget:
        """Find the document whose sections a question names."""
        start, end = sections[0].start, sections[-1].end
        before, after = question[:start], question[end:]
        of = _OF.match(after)
        names = list(names_at_start(after[of.end() :]) if of else names_around(before, after))
        rest, label = f"{before} {after}", set(stems_of(question[start:end]))

        def target_in(documents: list[list[Passage]], name: str) -> DocumentTarget:
            narrowed = self._narrow(documents, rest)
            return DocumentTarget(narrowed, sections, _has_question(rest, name, narrowed))

        for loosely in (False, True):
            for name in names:
                titles = self.corpus.titles.fitting(name, self.allowed, loosely=loosely)
                if any(label <= each.title for each in titles):
                    return DocumentTarget([])  # "Part 2" is in the title itself
                if documents := self._load_best_matches(titles, rest):
                    return target_in(documents, name)
        if documents := self._in_scope():
            return target_in(documents, self.scope.reference)
        if of and names:
            unknown = f"No document is called “{names[-1]}”, so this is from a search of them all."
            return DocumentTarget([], note=unknown if any(map(has_document_type, names)) else "")
        is_bare = not _has_question(rest, "", [])
        current = [
            each
            for each in ([] if any(map(has_document_type, names)) else self._current_document())
            if is_bare or find_section(sections[0], each).passages
        ]
        if documents := self._only_document() or current:
            return target_in(documents, "")
        example = f"“{sections[0].label} of the supplier terms”"
        unnamed = f"This is from a search. To read a section, name its document, as in {example}."
        return DocumentTarget([], note=unnamed if is_bare else "")

    def _only_document(self) -> list[list[Passage]]:
        """Return the one document that can be meant, if the filters or the corpus leave one."""
        rows = np.arange(self.corpus.size) if self.allowed is None else self.allowed.nonzero()[0]
        is_one = len(np.unique(self.corpus.documents[rows])) == 1
        return [self.corpus.document_at(rows[0])] if is_one else []

    def _current_document(self) -> list[list[Passage]]:
        row = self.corpus.rows_of(np.array([self.current.id]))[0] if self.current else -1
        is_there = row >= 0 and (self.allowed is None or self.allowed[row])
        return [self.corpus.document_at(row)] if is_there else []

    def _in_scope(self) -> list[list[Passage]]:
        """Return the documents that fit a firm scope best, if the question names them."""
        best = self.scope.best[: 2 * MAX_CHOICES] if self.scope.is_firm and self.scope.names else []
        rows = self.corpus.rows_of(np.array([each.passage.id for each in best], dtype=np.intp))
        return [self.corpus.document_at(row) for row in rows if row >= 0]

    def _narrow(self, documents: list[list[Passage]], question: str) -> list[list[Passage]]:
        """Keep the documents that mention the question's names, and prefer the current one."""
        if len(documents) < 2:
            return documents
        capitals = (w.surface for w in words(question)[1:] if w.surface[0].isupper())
        names = set(stems_of(" ".join(capitals)))
        counts = [len(names & _stems_in(each)) if names else 0 for each in documents]
        best = [each for each, n in zip(documents, counts, strict=True) if n == max(counts)]
        current_id = self.current and self.current.document_id
        return [each for each in best if each[0].document_id == current_id] or best

    def _load_best_matches(self, titles: list[Title], question: str) -> list[list[Passage]]:
        """Load the documents whose names share most words with the question, less duplicates."""
        asked = set(stems_of(question))
        most = max((len(each.stems & asked) for each in titles), default=0)
        rows = [each.row for each in titles if len(each.stems & asked) == most]
        documents: dict[tuple[str, ...], list[Passage]] = {}
        for document in map(self.corpus.document_at, rows[: 2 * MAX_CHOICES]):
            documents.setdefault(tuple(passage.text for passage in document), document)
        return list(documents.values())


def _stems_in(passages: Sequence[Passage]) -> set[str]:
    return set(stems_of("\n".join(each.text_in_context for each in passages)))


def _is_only_a_request(text: str) -> bool:
    return set(stems_of(text)) <= set(stems_of(" ".join([*REQUEST_WORDS, *_SUMMARY_WORDS])))


def _has_question(rest: str, name: str, documents: list[list[Passage]]) -> bool:
    """Tell whether the rest of a question has any word beyond naming and requesting the text."""
    own = "".join(f"{each[0].title} {each[0].document}" for each in documents[:1])
    explained = stems_of(f"{name} {own} {' '.join(REQUEST_WORDS | DOCUMENT_TYPE_WORDS)}")
    return not set(stems_of(rest)) <= set(explained)
