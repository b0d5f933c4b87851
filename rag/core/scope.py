"""A question's scope: which documents it is about, and what it asks of them."""

import re
from dataclasses import dataclass

from rag.core.documents import Passage

_MOST_LISTED = 3
_NO_KEYWORD = re.compile(
    r"(?i)\bthis (?:agreement|report|paper|policy|manual|document)\b|\bthe company\b"
    r"|\b(?:says?|mentions?|clauses?|provisions?)\b|\bnon-"
)


@dataclass(frozen=True)
class ScopedDocument:
    """A document in a scope. `passage` has no text, and only says which document it is.

    `weight` is 1 for those that fit best, and less for such as a later year's report. In a
    comparison, `side` numbers the side that it belongs to.
    """

    passage: Passage
    label: str
    weight: float = 1.0
    side: int = 0


@dataclass(frozen=True)
class Scope:
    """What a question says about where to look.

    Attributes:
        subject: What is searched for. In a firm scope, it lacks the words that name the documents.
        reference: Those words.
        names: Each party or document among them, without any period.
        documents: The documents that they name, best first.
        is_firm: Whether only those are searched. Otherwise they are merely preferred.
        unknown_names: Names in the question that are no document's party.
        missing_periods: The periods that it asks for, if none of the documents covers any.
        covered: In that case, a sentence on what they do cover.
        stand_in: What the subject has in the place of a document's name, such as "this agreement".
    """

    subject: str
    reference: str = ""
    names: tuple[str, ...] = ()
    documents: tuple[ScopedDocument, ...] = ()
    is_firm: bool = False
    unknown_names: tuple[str, ...] = ()
    missing_periods: tuple[str, ...] = ()
    covered: str = ""
    stand_in: str = ""

    def without_name(self, text: str) -> str:
        """Put the stand-in where a text repeats the name of the one document that was searched."""
        if not (self.is_firm and self.stand_in and len(self.documents) == len(self.names) == 1):
            return text
        name = r"\W+".join(re.findall(r"\w+", self.names[0]))
        full_stop_of_inc = r"(?:\.(?=,? \w))?"
        return re.sub(rf"(?i)\b(?:the )?{name}\b{full_stop_of_inc}", self.stand_in, text)

    @property
    def keywords(self) -> str:
        """The subject without the words about documents, such as "this agreement" and "clause"."""
        return _NO_KEYWORD.sub(" ", self.subject) if self.is_firm else self.subject

    @property
    def best(self) -> list[ScopedDocument]:
        """The documents that fit best."""
        return [each for each in self.documents if each.weight == 1]

    @property
    def in_words(self) -> str:
        """A sentence on where the search looked; nothing if it had no preference."""
        labels = [each.label for each in self.best]
        more = len(self.documents) - min(len(labels), _MOST_LISTED)
        listed = "; ".join(labels[:_MOST_LISTED]) + (f", and {more} more" if more else "")
        return f"{'Searched in' if self.is_firm else 'Preferred'}: {listed}" if labels else ""

    @property
    def sides(self) -> int:
        """How many sides it has; more than one for a comparison."""
        return len({each.side for each in self.documents})
