"""The kinds of collection, and what the columns of a table of records mean."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

DOCUMENTS, PRODUCTS, FAQ, SUMMARIES = "documents", "products", "faq", "summaries"
# In the order in which ties between results go. Any other kind comes after these.
CATALOGUE = (PRODUCTS, "categories", "manufacturers", "suppliers")
KINDS = (DOCUMENTS, *CATALOGUE, FAQ, "articles")

Role = Literal[
    "id",
    "name",
    "text",
    "question",
    "answer",
    "language",
    "image",
    "url",
    "brand",
    "category",
    "supplier",
    "field",
]
# The roles that become edges of the graph, and the kind of thing that each leads to.
LINKED = {"brand": "manufacturers", "category": "categories", "supplier": "suppliers"}

# Corrections to the roles that were guessed, by column; or that the rows are no records at all.
Columns = dict[str, Role] | Literal["table"]


class Link(NamedTuple):
    """Where a record's text gives a brand, a supplier, a category or that category's parent."""

    start: int
    end: int
    role: str


@dataclass(frozen=True)
class Column:
    """A column as it was read: its role, the type of its values, and the first few of them."""

    name: str
    role: Role
    type: str
    examples: tuple[str, ...]


class Preview(NamedTuple):
    """How a file's rows would be read. With no `records`, it stays one table."""

    columns: tuple[Column, ...]
    kind: str
    records: int
    notes: tuple[str, ...]
