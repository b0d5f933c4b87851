"""The documents' cards as a user sees them: listing, filtering and correcting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from rag.core.cards import Card
from rag.core.errors import AmbiguousNameError, NotFoundError, SettingsError
from rag.core.filters import FilterOptions, Filters
from rag.retrieve.filters import filter_mask
from rag.retrieve.index.cards import Carded
from rag.retrieve.index.corpus import Corpus
from rag.text.encoding import clean
from rag.text.humanize import list_some
from rag.text.periods import dates_in, periods_in
from rag.text.words import words
from store import files
from store.database import Database

_LONGEST_VALUE = 300


@dataclass(frozen=True)
class Cards:
    """The card of each file that is one document. Corrections outlast a new version of the file."""

    _database: Database
    _corpus: Callable[[], Corpus]

    def listing(self, **filters: Unpack[FilterOptions]) -> list[Card]:
        """List the cards.

        Args:
            **filters: As for a search. `metadata={"card.type": "agreement"}` filters on a field.

        Returns:
            The cards, by collection and path.

        Raises:
            NotFoundError: A filter names something that does not exist.
        """
        return [each.card for each in passing_cards(self._corpus(), Filters.checked(filters))]

    def correct(
        self,
        name: str,
        *,
        collection: str | None = None,
        title: str | None = None,
        type: str | None = None,
        parties: Sequence[str] | None = None,
        date: str | None = None,
        period: str | None = None,
    ) -> Card:
        """Correct some fields of a card. None leaves a field as it is, and "" empties it.

        Args:
            name: The file's name or path.
            collection: Where to look, if the name is used in several collections.
            title: Its title.
            type: Its kind, such as "agreement" or "annual report".
            parties: Its parties, or the company that it is about.
            date: Its date, such as "2024-06-03".
            period: Its year or quarter, such as "2023" or "Q2 2023".

        Returns:
            The corrected card.

        Raises:
            NotFoundError: No file with a card has that name.
            AmbiguousNameError: Several have.
            SettingsError: The date or the period cannot be read, or a value is too long.
        """
        given = {
            "title": None if title is None else [title],
            "type": None if type is None else [type.lower()],
            "parties": [parties] if isinstance(parties, str) else parties,
            "date": None if date is None else [_as_date(date)],
            "period": None if period is None else [_as_period(period)],
        }
        changes = {field: _tidy(values) for field, values in given.items() if values is not None}
        return self._save(name, collection, lambda earlier: earlier | changes)

    def reset(self, name: str, *, collection: str | None = None) -> Card:
        """Take back all corrections to a card.

        Args:
            name: The file's name or path.
            collection: Where to look, if the name is used in several collections.

        Returns:
            The card as it is read from the document.

        Raises:
            NotFoundError: No file with a card has that name.
            AmbiguousNameError: Several have.
        """
        return self._save(name, collection, lambda _: {})

    def _save(
        self,
        name: str,
        collection: str | None,
        change: Callable[[dict[str, list[str]]], dict[str, list[str]]],
    ) -> Card:
        corpus = self._corpus()
        found = passing_cards(corpus, Filters.checked({"document": name, "collection": collection}))
        if not found:
            raise NotFoundError(f"{name} has no card. Only a file that is one document has one.")
        if len(found) > 1:
            places = list_some(
                [f"{each.card.location} in {each.card.collection}" for each in found]
            )
            raise AmbiguousNameError(f"{name} may be {places}. Give its path or its collection.")
        [first] = corpus.passages(np.array([found[0].start]))
        self._database.viewer.require_own(first.collection)
        with self._database.write() as cursor:
            earlier = files.card_corrections(cursor).get(first.file_id, {})
            files.save_card_corrections(cursor, first.file_id, change(earlier))
        return self.listing(document=first.location, collection=first.collection)[0]


def passing_cards(corpus: Corpus, filters: Filters) -> list[Carded]:
    """Return the whole files that pass some filters."""
    mask = filter_mask(filters, corpus)
    return [each for each in corpus.cards.documents if mask is None or mask[each.start]]


def _tidy(values: Sequence[str]) -> list[str]:
    kept = [" ".join(clean(value).split()) for value in values if words(value)]
    if any(len(value) > _LONGEST_VALUE for value in kept):
        raise SettingsError(f"A value of a card can have at most {_LONGEST_VALUE} characters.")
    return kept


def _as_date(text: str) -> str:
    if text.strip() and not (found := dates_in(text)):
        raise SettingsError(f"{text} is not a date. Write it like 2024-06-03.")
    return found[0].date.isoformat() if text.strip() else ""


def _as_period(text: str) -> str:
    found = [each for each in periods_in(text) if each.year]
    if text.strip() and len(found) != 1:
        raise SettingsError(f"{text} is not one period. Write it like 2023 or Q2 2023.")
    return str(found[0]) if found else ""
