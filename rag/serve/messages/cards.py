"""What the operations on documents' cards take and give."""

from pydantic import BaseModel

from rag.core.cards import Card
from rag.core.filters import Filters
from rag.serve.messages import Request


class CardsRequest(Request, Filters):
    """List the cards of the documents that pass some filters."""


class CardRequest(Request):
    """Name a file whose card is meant."""

    name: str
    collection: str | None = None


class CorrectCardRequest(CardRequest):
    """Correct some fields of a card. One that is left out stays, and "" empties it."""

    title: str | None = None
    type: str | None = None
    parties: list[str] | None = None
    date: str | None = None
    period: str | None = None


class CardsReply(BaseModel):
    """Cards, by collection and path."""

    cards: list[Card]
