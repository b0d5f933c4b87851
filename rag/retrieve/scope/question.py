"""A question as the scope resolver reads it, and what a part of the resolver finds in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import regex

from rag.cards import document_types as types
from rag.cards.document_types import TypeWord, type_words_in
from rag.core.documents import Mask
from rag.retrieve.index.cards import Carded
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.scope.periods import covered_periods, covers, weigh_by_period
from rag.retrieve.scope.subject import Reference, merged
from rag.text.index_terms import stems_of
from rag.text.periods import Period, dates_in, periods_in
from rag.text.words import Word, key_of, words

_FORECAST = regex.compile(r"(?i)\b(?:expect|guidance|forecast|outlook|project(?:ed|ion)|will\b)")
_ANY_AGREEMENT = frozenset(["agreement", "agreements", "contract", "contracts", "deal", "vertrag"])

Side = dict[int, float]  # the weight of each document, by its position among the cards


@dataclass
class Found:
    """The documents that some words name. `covered` is set if they lack the years asked for."""

    sides: list[Side] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    is_firm: bool = True
    covered: str = ""


@dataclass(frozen=True)
class Question:
    """A question's text, and the documents that the filters allow it to be about."""

    text: str
    corpus: Corpus
    allowed: Mask | None

    @property
    def documents(self) -> Sequence[Carded]:
        """All documents that have a card."""
        return self.corpus.cards.documents

    @cached_property
    def visible(self) -> set[int]:
        """The positions of those that are allowed."""
        starts = np.array([each.start for each in self.documents], dtype=np.intp)
        is_allowed = np.ones(len(starts)) if self.allowed is None else self.allowed[starts]
        return set(is_allowed.nonzero()[0].tolist())

    @cached_property
    def words(self) -> list[Word]:
        """Its words."""
        return words(self.text)

    @cached_property
    def periods(self) -> list[Period]:
        """The years and quarters that it names."""
        return periods_in(self.text)

    @cached_property
    def type_words(self) -> list[TypeWord]:
        """Its words for kinds of document."""
        return type_words_in(self.text)

    def is_generic(self, word: TypeWord) -> bool:
        """Tell "contract" and "annual report" from "licence", which may as well be a subject."""
        is_any_agreement = key_of(self.text[word.start : word.end]) in _ANY_AGREEMENT
        return is_any_agreement or word.type in types.PERIODIC

    def may_call(self, at: int, word: TypeWord) -> bool:
        """Tell whether a document may be called by a word for a type."""
        document = self.documents[at]
        is_broad = word.type != types.AGREEMENT or self.is_generic(word)
        is_in_name = set(stems_of(self.text[word.start : word.end])) <= document.stems
        return is_in_name or (is_broad and word.fits(document.card.type.value))

    def adjoins(self, span: TypeWord | Reference, others: Sequence[Reference]) -> bool:
        """Tell whether only little words and periods part a span from any of some others."""
        periods = [Reference(each.start, each.end) for each in self.periods]
        together = merged(self.text, [Reference(span.start, span.end), *others, *periods])
        own = next(each for each in together if each.start <= span.start < each.end)
        return any(own.start <= each.start < own.end for each in others)

    def stand_in(self, at: int) -> str:
        """Return the words that stand for a document in a subject."""
        kind = self.documents[at].card.type.value
        noun = kind if kind in (types.AGREEMENT, types.PAPER, "policy", "manual") else "document"
        return f"this {'report' if kind in types.PERIODIC else noun}"

    def by_period(self, named: Sequence[int], whose: str) -> Found:
        """Weigh some documents by the periods that are asked for."""
        cards = {at: self.documents[at].card for at in named}
        days = {each.date.isoformat() for each in dates_in(self.text)}
        sides = weigh_by_period(
            cards, self.periods, days, is_forecast=bool(_FORECAST.search(self.text))
        )
        found = Found(sides or weigh_by_period(cards, []))
        if sides and any(card.type.value in types.PERIODIC for card in cards.values()):
            latest = max(cards[at].year or 0 for side in sides for at in side if side[at] == 1)
            # A later year stays in the subject, since it is what a forecast is about.
            past = (each for each in self.periods if (each.year or 0) <= latest and not days)
            found.references = [Reference(each.start, each.end) for each in past]
        if not (sides and covers(list(cards.values()), self.periods)):
            found.covered = f"{whose} documents cover {covered_periods(list(cards.values()))}."
        return found
