"""Which document a question is addressed to, and which section of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from rag.answer.sections import Reference, reference_in
from rag.core.documents import Mask, Passage
from rag.retrieve.corpus import Corpus
from rag.retrieve.titles import Title, stems_of
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, key_of, words

MOST_CHOICES = 8

_KINDS = """
    agreement contract terms policy handbook manual report minutes memo lease licence license plan
    guide guidelines specification charter regulation regulations act statute bylaws proposal
    invoice vertrag richtlinie handbuch bericht protokoll bedingungen
"""
_ASKING = """
    say says said state states cover covers contain contains mean means provide provides show
    tell give quote read explain find get open please text full whole entire content contents
    document file summarise summarize summary steht sagt besagt regelt
"""
_KIND_WORDS, _ASKING_WORDS = frozenset(_KINDS.split()), frozenset(_ASKING.split())
_NO_NAME = ANY_STOPWORD | _ASKING_WORDS
_ARTICLES = frozenset(["the", "our", "this", "der", "die", "das", "des", "dem", "im"])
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
_LONGEST_NAME = 12  # words


class Address(NamedTuple):
    """The documents that fit a name, each as its passages; the section; and what else is asked."""

    documents: list[list[Passage]]
    section: Reference | None = None
    asks_more: bool = True


def asks_for_summary(question: str) -> bool:
    """Tell whether a question opens by asking for a summary."""
    return bool(_SUMMARISE.match(question))


def topic_of(question: str) -> str:
    """Drop the words that ask for a summary."""
    rest = question[match.end() :] if (match := _SUMMARISE.match(question)) else question
    return rest.strip(" .?!").removesuffix(" zusammen") if words(rest) else question


def chosen_from(choices: Sequence[Passage], reply: str) -> Passage | None:
    """Return the document that a reply to a question back picks, by its number or its words."""
    if (key := key_of(reply)).isdecimal() and 0 < int(key) <= len(choices):
        return choices[int(key) - 1]
    wanted = set(stems_of(reply)) - {"one", "mean", "pleas"}
    named = [each for each in choices if key == key_of(each.document)] or [
        each for each in choices if wanted <= set(stems_of(f"{each.title} {each.location}"))
    ]
    return named[0] if len(named) == 1 else None


@dataclass(frozen=True)
class Addresser:
    """Reads the names of documents in questions. `allowed` marks the rows that pass the filters."""

    corpus: Corpus
    allowed: Mask | None

    def address(self, question: str, *, is_summary: bool) -> Address:
        """Find what a question names. No documents means that it is an ordinary question."""
        if (section := reference_in(question)) and (found := self._section(question, section)):
            return found
        if is_summary:
            topic = topic_of(question)
            name = " ".join(w.surface for w in words(topic) if w.key not in _ASKING_WORDS)
            fits = self.corpus.titles.fitting(name, self.allowed)
            documents = self._read(fits, question) if stems_of(name) else self._only()
            is_named = any(each.beyond(frozenset(stems_of(name))) == 0 for each in fits)
            if self._only() or is_named or _KIND_WORDS.intersection(key_of(name).split()):
                return Address(documents, asks_more=False)
        elif _SEVERAL.isdisjoint(key_of(question).split()):
            for name in _names_by_kind(words(question), after_article=True):
                documents = self._read(self.corpus.titles.fitting(name, self.allowed), question)
                if 1 < len(documents) <= MOST_CHOICES:
                    return Address(documents)
        return Address([])

    def _section(self, question: str, section: Reference) -> Address | None:
        before, after = question[: section.start], question[section.end :]
        of = _OF.match(after)
        names = [
            *_names_opening(after[of.end() :] if of else ""),
            *(() if of else _names_by_kind(words(f"{before} the {after}"), after_article=False)),
            *(() if of else [" ".join(w.surface for w in _run_ending(words(before)))]),
        ]
        rest, label = f"{before} {after}", set(stems_of(question[section.start : section.end]))
        for loosely in (False, True):
            for name in names:
                fits = self.corpus.titles.fitting(name, self.allowed, loosely=loosely)
                if any(label <= each.title for each in fits):
                    return None  # "Part 2" is in the title itself
                if documents := self._read(fits, rest):
                    return Address(documents, section, _asks_more(rest, name, documents))
        if not (of and stems_of(after) and names) and (documents := self._only()):
            return Address(documents, section, _asks_more(rest, "", documents))
        return None

    def _only(self) -> list[list[Passage]]:
        """Return the one document that can be meant, if the filters or the corpus leave one."""
        rows = np.arange(self.corpus.size) if self.allowed is None else self.allowed.nonzero()[0]
        is_one = len(np.unique(self.corpus.documents[rows])) == 1
        return [self.corpus.document_at(rows[0])] if is_one else []

    def _read(self, fits: list[Title], question: str) -> list[list[Passage]]:
        """Read those that have most of the question's words in their names; of copies, one."""
        asked = set(stems_of(question))
        most = max((len(each.stems & asked) for each in fits), default=0)
        rows = [each.row for each in fits if len(each.stems & asked) == most]
        documents: dict[tuple[str, ...], list[Passage]] = {}
        for document in map(self.corpus.document_at, rows[: 2 * MOST_CHOICES]):
            documents.setdefault(tuple(passage.text for passage in document), document)
        return list(documents.values())


def _names_opening(text: str) -> Iterator[str]:
    """Yield the names that a text may open with, longest first."""
    found = words(text)
    for count in range(min(len(found), _LONGEST_NAME), 0, -1):
        last, following = found[count - 1], found[count : count + 1]
        is_whole = (
            not following
            or following[0].key in _NO_NAME
            or last.key in _KIND_WORDS
            or text[last.end] in ",:;?"
        )
        if is_whole and last.key not in _NO_NAME:
            yield text[: last.end]


def _names_by_kind(found: list[Word], *, after_article: bool) -> Iterator[str]:
    """Yield each run of words that ends in a kind of document, as "the supplier terms" does."""
    for at, word in enumerate(found):
        if word.key in _KIND_WORDS:
            run = _run_ending(found[: at + 1])
            before = {each.key for each in found[: at + 1 - len(run)][-1:]}
            if before & _ARTICLES or not after_article:
                yield " ".join(each.surface for each in run)


def _run_ending(found: list[Word]) -> list[Word]:
    found = found[:-1] if found and found[-1].key == "s" else found
    breaks = [at for at, word in enumerate(found) if word.key in _NO_NAME]
    return found[breaks[-1] + 1 :] if breaks else found


def _asks_more(rest: str, name: str, documents: list[list[Passage]]) -> bool:
    first = documents[0][0]
    spent = stems_of(f"{name} {first.title} {first.document} {_ASKING} {_KINDS}")
    return not set(stems_of(rest)) <= set(spent)
