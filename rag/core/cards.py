"""A document's card: what it is, whose it is, and of when."""

from dataclasses import dataclass
from typing import Literal

Origin = Literal["", "first page", "heading or metadata", "file name", "corrected"]


@dataclass(frozen=True)
class Fact:
    """A field of a card, and where it was read. Both are empty if it was not found."""

    value: str = ""
    source: Origin = ""


@dataclass(frozen=True)
class Party:
    """A party to a document, or the company that it is about.

    `short_names` are others that it goes by, such as a ticker. `role` is what an agreement calls
    it, such as "Licensee".
    """

    name: str
    source: Origin
    short_names: tuple[str, ...] = ()
    role: str = ""


@dataclass(frozen=True)
class Card:
    """What tells a document from others like it.

    Attributes:
        document: Its name, as the `document` filter takes it.
        collection: The collection that holds it.
        location: The full path of its file.
        title: The title that the document gives itself.
        type: Its kind, such as "agreement" or "annual report".
        parties: Its parties, or the company that it is about.
        date: The day that it was made or that its period ended, as YYYY-MM-DD.
        period: The year or quarter that it reports on or holds for, as "2023" or "Q2 2023".
    """

    document: str
    collection: str
    location: str
    title: Fact = Fact()
    type: Fact = Fact()
    parties: tuple[Party, ...] = ()
    date: Fact = Fact()
    period: Fact = Fact()

    @property
    def year(self) -> int | None:
        """The year of its period, or else of its date."""
        digits = self.period.value[-4:] or self.date.value[:4]
        return int(digits) if digits else None

    @property
    def quarter(self) -> int | None:
        """The quarter of its period, if that is one."""
        return int(self.period.value[1]) if self.period.value.startswith("Q") else None

    @property
    def label(self) -> str:
        """Its title, with whichever of its parties and period the title does not give."""
        title = self.title.value or self.document
        names = [p.name for p in self.parties[:2] if p.name.split()[0].lower() not in title.lower()]
        period = self.period.value if self.period.value[-4:] not in title else ""
        details = ", ".join(filter(None, [" and ".join(names), period]))
        return f"{title} ({details})" if details else title

    def facts(self) -> dict[str, Fact]:
        """Return each field by its name, with the parties as one."""
        sources = [party.source for party in self.parties]
        source: Origin = sources[0] if sources else ""
        return {
            "title": self.title,
            "type": self.type,
            "parties": Fact("; ".join(party.name for party in self.parties), source),
            "date": self.date,
            "period": self.period,
        }
