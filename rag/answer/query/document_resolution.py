"""Which document a question is addressed to, and which section of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from rag.answer.query.document_names import (
    ASKING_WORDS,
    KIND_WORDS,
    has_kind,
    names_around,
    names_by_kind,
    names_opening,
)
from rag.answer.query.section_lookup import Reference, find_section, references_in
from rag.answer.result import Answer
from rag.core.documents import Mask, Passage
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.index.titles import Title, stems_of
from rag.text.words import key_of, words

MOST_CHOICES = 8

_SEVERAL = frozenset(["both", "each", "every", "all", "compare", "differ", "between", "which"])
_OF = regex.compile(r"\s*,?\s*(?:of|in|from|under|der|des|im|aus)\s+", regex.IGNORECASE)
_SUMMARISE = regex.compile(
    r"""
    \W*(?:(?:please|can\ you|could\ you)\s+)*
    (?: summari[sz]e | sum\ up | (?:(?:give|write)(?:\ me)?\ an?\ )?(?:short\ |brief\ )?
        (?:summary|overview)(?:\ of|:) | zusammenfassung | fasse(?=.*zusammen) )\s*
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_OPENING = 3  # passages
_MOST_OPENED = 50  # documents


class DocumentTarget(NamedTuple):
    """The documents that fit a name, each as its passages, and the sections wanted of them.

    `asks_more` is false where the text itself is wanted. `note` says why nothing was found.
    """

    documents: list[list[Passage]]
    sections: Sequence[Reference] = ()
    asks_more: bool = True
    note: str = ""

    @property
    def search_within(self) -> Passage | None:
        """A passage of the one document to search, where an ordinary question is put to it."""
        is_ordinary = len(self.documents) == 1 and self.asks_more and not self.sections
        return self.documents[0][0] if is_ordinary else None


def asks_for_summary(question: str) -> bool:
    """Tell whether a question opens by asking for a summary."""
    return bool(_SUMMARISE.match(question))


def summary_topic(question: str) -> str:
    """Drop the words that ask for a summary."""
    rest = question[match.end() :] if (match := _SUMMARISE.match(question)) else question
    return rest.strip(" .?!").removesuffix(" zusammen") if words(rest) else question


def chosen_option(choices: Sequence[Passage], reply: str) -> Passage | None:
    """Return the document that a reply to a question back picks, by its number or its words."""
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
    """Reads the names of documents in questions. `allowed` marks the rows that pass the filters.

    The document `current` is meant where a section has no document, or a name fits several.
    """

    corpus: Corpus
    allowed: Mask | None
    current: Passage | None = None

    def resolve(self, question: str, *, is_summary: bool) -> DocumentTarget:
        """Find what a question names. No documents means that it is an ordinary question."""
        sections = references_in(question)
        found = self._sections(question, sections) if sections else DocumentTarget([])
        if found.documents:
            return found
        other = self._whole(question) if is_summary else self._ambiguous(question)
        return other if other.documents else found

    def _whole(self, question: str) -> DocumentTarget:
        """Find the document to summarise, unless it is a topic."""
        name = " ".join(
            w.surface for w in words(summary_topic(question)) if w.key not in ASKING_WORDS
        )
        stems = frozenset(stems_of(name))
        fits = self.corpus.titles.fitting(name, self.allowed)
        if not stems:
            documents = self._only() or self._current_document()
        elif self._only() or has_kind(name) or any(each.beyond(stems) == 0 for each in fits):
            # In lower case, "the payment terms" are a topic, whatever a contract opens with.
            documents = self._read(fits, question) or self._by_opening(name * (not name.islower()))
        else:
            documents = []
        return DocumentTarget(self._narrowed(documents, question), asks_more=False)

    def _ambiguous(self, question: str) -> DocumentTarget:
        """Find the documents behind a name that fits several, or the one of them that is meant."""
        if _SEVERAL.isdisjoint(key_of(question).split()):
            for name in names_by_kind(words(question), as_bare_name=True):
                documents = self._read(self.corpus.titles.fitting(name, self.allowed), question)
                if 1 < len(documents) <= MOST_CHOICES:
                    return DocumentTarget(self._narrowed(documents, question))
        return DocumentTarget([])

    def _sections(self, question: str, sections: list[Reference]) -> DocumentTarget:
        start, end = sections[0].start, sections[-1].end
        before, after = question[:start], question[end:]
        of = _OF.match(after)
        names = list(names_opening(after[of.end() :]) if of else names_around(before, after))
        rest, label = f"{before} {after}", set(stems_of(question[start:end]))

        def at(documents: list[list[Passage]], name: str) -> DocumentTarget:
            narrowed = self._narrowed(documents, rest)
            return DocumentTarget(narrowed, sections, _asks_more(rest, name, narrowed))

        for loosely in (False, True):
            for name in names:
                fits = self.corpus.titles.fitting(name, self.allowed, loosely=loosely)
                if any(label <= each.title for each in fits):
                    return DocumentTarget([])  # "Part 2" is in the title itself
                if documents := self._read(fits, rest):
                    return at(documents, name)
        for name in names:
            if documents := self._by_opening(name):
                return at(documents, name)
        if of and names:
            unknown = f"No document is called “{names[-1]}”, so this is from a search of them all."
            return DocumentTarget([], note=unknown * any(map(has_kind, names)))
        is_bare = not _asks_more(rest, "", [])
        current = [
            each
            for each in ([] if any(map(has_kind, names)) else self._current_document())
            if is_bare or find_section(sections[0], each).passages
        ]
        if documents := self._only() or current:
            return at(documents, "")
        example = f"“{sections[0].label} of the supplier terms”"
        unnamed = f"This is from a search. To read a section, name its document, as in {example}."
        return DocumentTarget([], note=unnamed * is_bare)

    def _only(self) -> list[list[Passage]]:
        """Return the one document that can be meant, if the filters or the corpus leave one."""
        rows = np.arange(self.corpus.size) if self.allowed is None else self.allowed.nonzero()[0]
        is_one = len(np.unique(self.corpus.documents[rows])) == 1
        return [self.corpus.document_at(rows[0])] if is_one else []

    def _current_document(self) -> list[list[Passage]]:
        row = self.corpus.rows_of(np.array([self.current.id]))[0] if self.current else -1
        is_there = row >= 0 and (self.allowed is None or self.allowed[row])
        return [self.corpus.document_at(row)] if is_there else []

    def _by_opening(self, name: str) -> list[list[Passage]]:
        """Among the documents of a name's kind, find those whose opening has all its words."""
        kinds = [word.surface for word in words(name)[-1:] if word.key in KIND_WORDS]
        fits = self.corpus.titles.fitting("".join(kinds), self.allowed, loosely=True)
        wanted = set(stems_of(name))
        named = [
            each
            for each in fits[:_MOST_OPENED]
            if wanted <= each.stems | _stems_in(self.corpus.document_at(each.row)[:_OPENING])
        ]
        return self._read(named, name)

    def _narrowed(self, documents: list[list[Passage]], question: str) -> list[list[Passage]]:
        """Keep those that mention the question's names, and of these the one in hand."""
        if len(documents) < 2:
            return documents
        capitals = (w.surface for w in words(question)[1:] if w.surface[0].isupper())
        names = set(stems_of(" ".join(capitals)))
        counts = [len(names & _stems_in(each)) if names else 0 for each in documents]
        best = [each for each, n in zip(documents, counts, strict=True) if n == max(counts)]
        held = self.current and self.current.document_id
        return [each for each in best if each[0].document_id == held] or best

    def _read(self, fits: list[Title], question: str) -> list[list[Passage]]:
        """Read those that have most of the question's words in their names; of copies, one."""
        asked = set(stems_of(question))
        most = max((len(each.stems & asked) for each in fits), default=0)
        rows = [each.row for each in fits if len(each.stems & asked) == most]
        documents: dict[tuple[str, ...], list[Passage]] = {}
        for document in map(self.corpus.document_at, rows[: 2 * MOST_CHOICES]):
            documents.setdefault(tuple(passage.text for passage in document), document)
        return list(documents.values())


def _stems_in(passages: Sequence[Passage]) -> set[str]:
    return set(stems_of("\n".join(each.text_in_context for each in passages)))


def _asks_more(rest: str, name: str, documents: list[list[Passage]]) -> bool:
    own = "".join(f"{each[0].title} {each[0].document}" for each in documents[:1])
    spent = stems_of(f"{name} {own} {' '.join(ASKING_WORDS | KIND_WORDS)}")
    return not set(stems_of(rest)) <= set(spent)
