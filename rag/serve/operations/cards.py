"""The operations on documents' cards."""

from rag.core.graph import Subgraph
from rag.graph.explore.party_map import party_map
from rag.serve.messages import cards as m
from rag.serve.operations.base import Operations, operation


class CardService(Operations):
    """The part of the Service that says what each document is."""

    TAG = "library"

    @operation("readonly", "POST /cards")
    def cards(self, request: m.CardsRequest) -> m.CardsReply:
        """List each document's title, type, parties, date and period.

        Args:
            request: The filters.

        Returns:
            The cards, with where each field was read.

        Raises:
            NotFoundError: A filter names something that does not exist.
        """
        return m.CardsReply(cards=self._workbench.cards.listing(**request.model_dump()))

    @operation("readonly")
    def party_map(self) -> Subgraph:
        """Return the documents as nodes, tied to their parties by role."""
        return party_map(self._workbench.cards.listing())

    @operation("user", "POST /cards/correct")
    def correct_card(self, request: m.CorrectCardRequest) -> m.CardsReply:
        """Correct some fields of a document's card.

        Args:
            request: The file, and the new values.

        Returns:
            The corrected card.

        Raises:
            NotFoundError: No file with a card has that name.
            SettingsError: The date or the period cannot be read.
        """
        return m.CardsReply(cards=[self._workbench.cards.correct(**request.model_dump())])

    @operation("user", "POST /cards/reset")
    def reset_card(self, request: m.CardRequest) -> m.CardsReply:
        """Take back the corrections to a document's card.

        Args:
            request: The file.

        Returns:
            The card as it is read from the document.

        Raises:
            NotFoundError: No file with a card has that name.
        """
        return m.CardsReply(cards=[self._workbench.cards.reset(**request.model_dump())])
