"""What a contract or a filing says of its own names: its parties, and the terms that it defines.

Such formal documents capitalise ordinary words, so a capital alone is no sign of an entity there.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from rag.cards import document_types
from rag.cards.extraction import OPENING, describe
from rag.cards.parties import LEGAL_FORM, name_words
from rag.core.cards import Party
from rag.core.documents import Document
from rag.core.graph import NameSpan
from rag.graph.extraction.definitions import defined_terms, toggle_plural
from rag.graph.extraction.entity_types import is_evidently_a_name
from rag.graph.extraction.namesakes import distinguished
from rag.graph.extraction.proper_nouns import ParsedSentence, is_capitalised
from rag.text.words import Word, key_of

# The kinds of span. `FORMAL` marks a chunk, and `PROPER` a stretch of it that is surely a name.
FORMAL, PROPER, DEFINED = "formal", "proper", "defined"
PARTY_TYPES = {"party": "organisation", "individual": "person"}

_MARK_KEY = "(mark)"  # no text has this key, so it never becomes a name
_MIN_TERMS = 8  # a document of any type that defines so many is formal
_MAX_TERM_WORDS = 8
_INDIVIDUAL = r"\W{1,6}(?:\([^()]*\)\W{1,3})?an\s+individual"


class _Meaning(NamedTuple):
    key: str
    surface: str
    kind: str


class DocumentNames:
    """Finds the parties and defined terms of one formal document in its chunks."""

    def __init__(self, meanings: dict[str, _Meaning], lower_case_words: frozenset[str]) -> None:
        self._meanings, self._ordinary = meanings, lower_case_words
        self._first_words = {key.partition(" ")[0] for key in meanings}

    @classmethod
    def of(cls, document: Document, lower_case_words: frozenset[str]) -> "DocumentNames | None":
        """Read a document's names, or return None if it is not formal."""
        if document.record_id is not None:
            return None
        opening, terms = document.text[:OPENING], defined_terms(document.text)
        title, kind, parties = describe(document.title, opening)
        is_periodic = kind in document_types.PERIODIC
        if not (is_periodic or kind == document_types.AGREEMENT or len(terms) >= _MIN_TERMS):
            return None
        label = ", ".join(filter(None, [" – ".join(map(_bare, parties[:2])), title]))
        meanings: dict[str, _Meaning] = {}
        for term in terms:
            surface = f"{term} ({label or opening.strip().partition(chr(10))[0][:40]})"
            meaning = _Meaning(key_of(surface), surface, DEFINED)
            meanings |= {key_of(term): meaning} | {key_of(toggle_plural(term)): meaning}
        for party in parties:
            is_person = regex.search(regex.escape(party.name) + _INDIVIDUAL, opening)
            own = _Meaning(
                " ".join(name_words(party.name)), party.name, "individual" if is_person else "party"
            )
            called = [own.key, party.name, party.role, *party.short_names]
            called += ["Company", "Corporation", "Registrant"] if is_periodic else []
            meanings |= {key_of(each): own for each in called if key_of(each)}
        return cls(meanings, lower_case_words)

    def spans(
        self, text: str, parsed: Sequence[ParsedSentence], proper_nouns: Sequence[NameSpan]
    ) -> Iterator[NameSpan]:
        """Yield a chunk's mark, its parties and terms, and a mark on each other evident name."""
        yield NameSpan(_MARK_KEY, "", FORMAL, 0, 0)
        own = [span for sentence in parsed for span in self._own_names(sentence.words)]
        for run in proper_nouns:
            is_term = any(
                each.start <= run.start and _end_of_bare_name(text, run) <= each.end
                for each in own
                if each.kind != DEFINED or not self._is_name(text, run, by_cue_alone=True)
            )
            if not is_term and self._is_name(text, run, by_cue_alone=False):
                yield NameSpan(_MARK_KEY, "", PROPER, run.start, run.end)
                own = [each for each in own if each.end <= run.start or run.end <= each.start]
        for span in own:
            yield span
            if span.kind == "party":
                yield from distinguished(span.key, span.surface, _legal_form(span.surface))

    def _is_name(self, text: str, run: NameSpan, *, by_cue_alone: bool) -> bool:
        return is_evidently_a_name(text, run, self._ordinary, by_cue_alone=by_cue_alone)

    def _own_names(self, found: Sequence[Word]) -> Iterator[NameSpan]:
        """Yield the longest party or term at each capital of a sentence."""
        taken = 0
        for first, word in enumerate(found):
            if first < taken or word.key not in self._first_words or not _has_capital(word):
                continue
            for end in range(min(len(found), first + _MAX_TERM_WORDS), first, -1):
                if meaning := self._meanings.get(" ".join(each.key for each in found[first:end])):
                    yield NameSpan(*meaning, word.start, found[end - 1].end)
                    taken = end
                    break


def _has_capital(word: Word) -> bool:
    return is_capitalised(word) or not word.surface.islower()


def _bare(party: Party) -> str:
    return regex.sub(rf"(?:[\s,&]+{LEGAL_FORM.pattern})+$", "", party.name)


def _end_of_bare_name(text: str, run: NameSpan) -> int:
    form = regex.search(rf"[\s,]+{LEGAL_FORM.pattern}$", text[run.start : run.end])
    return run.start + form.start() if form else run.end


def _legal_form(name: str) -> str:
    """Return a form in which "Inc." and "Incorporated" are alike, and "Inc." and "GmbH" differ."""
    letters = "".join(key_of(name).removeprefix("the ").split()[len(name_words(name)) :])
    return regex.sub(r"^(?:inc|co).*", "inc", letters.replace("limited", "ltd"))
