"""Who is party to what: documents as nodes, tied to the parties on their cards."""

from collections import Counter
from collections.abc import Sequence

import regex

from rag.cards.document_types import AGREEMENT
from rag.cards.parties import name_words
from rag.core.cards import Card
from rag.core.graph import Edge, Entity, Subgraph

_MOST_DOCUMENTS = 150
# What a contract calls a party may also be a trade name, which is no role.
_ROLE = regex.compile(
    r"[\p{L} -]{0,40}(?:er|or|ee|ant|ent|ate|ive|ity|ncy|company|bank|fund|trust)s?"
)


def party_map(cards: Sequence[Card]) -> Subgraph:
    """Draw the documents that have parties. Names that differ only in legal form are one."""
    with_parties = [card for card in cards if card.parties]
    shown = with_parties[:_MOST_DOCUMENTS]
    names: dict[str, str] = {}
    documents, edges, seen = [], [], Counter[str]()
    for card in shown:
        title = " ".join(filter(None, [card.title.value or card.document, card.period.value]))
        seen[title] += 1
        title += f" ({seen[title]})" if seen[title] > 1 else ""
        documents.append(Entity(card.location, title, "document", 1, "document"))
        for party in card.parties:
            name = names.setdefault(" ".join(name_words(party.name)), party.name)
            role = party.role.lower().removeprefix("the ")
            role = role if _ROLE.fullmatch(role) else ""
            role = role or ("party" if card.type.value == AGREEMENT else "issuer")
            edges.append(Edge(name, title, f"{role} of", "text", 1.0, card.label, card.document))
    counts = Counter(edge.source for edge in edges)
    parties = [Entity(key, name, "party", counts[name], "party") for key, name in names.items()]
    return Subgraph((*parties, *documents), tuple(edges), len(with_parties) - len(shown))
