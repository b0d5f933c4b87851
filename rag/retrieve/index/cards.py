"""The cards of a corpus's documents, and an index of the names that their parties go by."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import product
from pathlib import PurePosixPath

import numpy as np
import regex

from rag.cards.document_types import AGREEMENT, CURRENT_REPORT
from rag.cards.extraction import OPENING
from rag.cards.parties import name_words
from rag.core.cards import Card, Party
from rag.core.documents import Mask, Passage, Rows
from rag.text.index_terms import stems_of
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import key_of, words

_PREAMBLE = 2000  # characters
_MAX_PREAMBLES = 3  # a word in more of them names no party
_MIN_TITLE_WORDS = 4
_REMEMBERED_PARTIES = 20_000  # each version of the corpus indexes them again
_SHORTEST_CLIPPING = 5  # letters, as in "Pepsi"


class Match(IntEnum):
    """How surely some words name a party."""

    PREAMBLE = 1  # a capitalised word near the parties, in case the card lacks one
    ABBREVIATION = 2
    PART = 3
    BEGINNING = 4
    WHOLE = 5


@dataclass(frozen=True)
class Carded:
    """A whole file's rows and card. `names` are the capitalised words of its preamble."""

    start: int
    end: int
    card: Card
    names: frozenset[str]

    @cached_property
    def identity(self) -> tuple[frozenset[str], str]:
        """Whose it is, and of when. A report on an event is of its own day."""
        card = self.card
        parties = frozenset(_key_of(party) for party in card.parties)
        return parties, card.date.value if card.type.value == CURRENT_REPORT else card.period.value

    def is_comparable(self, other: "Carded") -> bool:
        """Tell whether the two agree on their parties and period, as far as both have any."""
        pairs = zip(self.identity, other.identity, strict=True)
        return all(own == its or not (own and its) for own, its in pairs)

    @cached_property
    def stems(self) -> set[str]:
        """The stems of its title, its type and its file's name."""
        card = self.card
        return set(stems_of(f"{card.title.value} {card.type.value} {card.document}"))


class CardIndex:
    """Cards by position. Records have none."""

    def __init__(self, documents: Sequence[Carded]) -> None:
        self.documents = documents
        self._starts = np.array([each.start for each in documents], dtype=np.intp)
        self._ends = np.array([*(each.end for each in documents), 0], dtype=np.intp)

    def at_row(self, row: int) -> Carded | None:
        """Return the document that a row belongs to, unless that is a record."""
        [at] = self.positions_of(np.array([row]))
        return self.documents[at] if at >= 0 else None

    def positions_of(self, rows: Rows) -> Rows:
        """Return the position of each row's document, or -1 for a record."""
        found = self._starts.searchsorted(rows, "right") - 1
        return np.where(rows < self._ends[found], found, -1)

    def are_comparable(self, row: int, other: int) -> bool:
        """Tell whether two passages' documents may speak of the same parties and period."""
        first, second = self.at_row(row), self.at_row(other)
        return not (first and second) or first.is_comparable(second)

    def comparable_with(self, row: int, size: int) -> Mask:
        """Mark, of so many rows, those that are comparable with one."""
        mask, own = np.ones(size, np.bool_), self.at_row(row)
        for each in self.documents if own and any(own.identity) else ():
            mask[each.start : each.end] = own is not None and own.is_comparable(each)
        return mask

    def has_parties(self, size: int) -> Mask:
        """Mark, of so many rows, those of the documents that are some party's."""
        mask = np.zeros(size, np.bool_)
        for each in self.documents:
            mask[each.start : each.end] = bool(each.card.parties)
        return mask

    @cached_property
    def by_name(self) -> Mapping[str, Mapping[int, Match]]:
        """For each spelling, with no spaces, the documents whose party it may name."""
        found: dict[str, dict[int, Match]] = defaultdict(dict)
        for at, each in enumerate(self.documents):
            for name in each.names:
                found[name][at] = Match.PREAMBLE
        found = defaultdict(dict, {k: v for k, v in found.items() if len(v) <= _MAX_PREAMBLES})
        spellings = defaultdict[str, set[tuple[str, Match]]](set)  # a ticker holds for all
        for party in (party for each in self.documents for party in each.card.parties):
            spellings[_key_of(party)].update(_spellings(party))
        for at, each in enumerate(self.documents):
            for spelling, match in (x for p in each.card.parties for x in spellings[_key_of(p)]):
                found[spelling][at] = max(match, found[spelling].get(at, match))
        return dict(found)

    @cached_property
    def by_title(self) -> Mapping[str, list[int]]:
        """The documents with each long title, and with each file name, as normalised words."""
        found = defaultdict(list)
        for at, each in enumerate(self.documents):
            title, path = key_of(each.card.title.value), PurePosixPath(each.card.document)
            if len(title.split()) >= _MIN_TITLE_WORDS:
                found[title].append(at)
            found[key_of(path.name)].append(at)
        return dict(found)

    @cached_property
    def editions(self) -> list[list[int]]:
        """The documents with a period, grouped by their parties, or else by their title."""
        series = defaultdict(list)
        for at, each in enumerate(self.documents):
            if each.card.period.value:
                parties = sorted(each.identity[0])
                title = regex.sub(r"\w*\d\w*", "", key_of(each.card.title.value)).split()
                series[repr(parties or title)].append(at)
        return list(series.values())


def opening_of(passages: Iterator[Passage]) -> str:
    """Put the start of a document together again from its passages and their headings."""
    pieces: list[str] = []
    above: tuple[str, ...] = ()
    for passage in passages:
        if passage.start > OPENING and pieces:
            break
        new = (each for each in passage.headings if each not in above and each != passage.text)
        pieces += [*new, passage.text]
        above = passage.headings
    return "\n\n".join(pieces)[:OPENING]


def preamble_names(card: Card, opening: str) -> frozenset[str]:
    """Return the capitalised words in the preamble of an agreement."""
    found = words(opening[:_PREAMBLE]) if card.type.value == AGREEMENT else []
    return frozenset(w.key for w in found if not w.surface.islower() and w.key not in ANY_STOPWORD)


@lru_cache(maxsize=_REMEMBERED_PARTIES)
def _key_of(party: Party) -> str:
    return "".join(name_words(party.name))


@lru_cache(maxsize=_REMEMBERED_PARTIES)
def _spellings(party: Party) -> frozenset[tuple[str, Match]]:
    return frozenset(_each_spelling(party))


def _each_spelling(party: Party) -> Iterator[tuple[str, Match]]:
    own = name_words(party.name)
    for first, last in product(range(len(own)), repeat=2):
        if first <= last and not {own[first], own[last]} <= ANY_STOPWORD:
            yield "".join(own[first : last + 1]), Match.PART if first else Match.BEGINNING
    for name in (party.name, *party.short_names):
        yield "".join(name_words(name)), Match.WHOLE
    yield from ((each, Match.ABBREVIATION) for each in _abbreviations(own))


def _abbreviations(own: Sequence[str]) -> Iterator[str]:
    """Yield initials, clippings, and two words' first letters run together, as in "AmEx"."""
    whole = "".join(own)
    yield from (whole[:length] for length in (3, *range(_SHORTEST_CLIPPING, len(whole))))
    if len(own) > 1:
        yield "".join(word[0] for word in own if word not in ANY_STOPWORD)
        yield f"{own[0][0]}n{own[1][0]}" if len(own) == 2 else whole  # as "JnJ" for J&J
        yield from (own[0][:a] + own[1][:b] for a, b in product((2, 3), repeat=2))
