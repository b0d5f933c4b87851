"""Records of who sees what: merchants, people, and the viewer that a request is served as."""

import json
from dataclasses import dataclass

from rag.core.config.server import ApiKey, Role
from rag.core.errors import ForbiddenError
from rag.core.times import Moment

DEFAULT = "default"  # the name of the file's own merchant, and of that merchant's first bot
CUSTOMER = "customer "  # how the author of a customer's conversation begins
MERCHANT_WORKSPACE = "merchant "  # and its name


@dataclass(frozen=True)
class Merchant:
    """A business with its own `collections`. It reads the `shared` ones, and cannot change them."""

    name: str
    collections: tuple[str, ...]
    shared: tuple[str, ...] = ()


@dataclass(frozen=True)
class Person:
    """Someone who has signed in through a provider. With no `role`, they may do nothing.

    `collections` and `merchant` limit them as they do a key.
    """

    id: str
    name: str
    email: str
    provider: str
    created_at: Moment
    role: Role | None = None
    collections: tuple[str, ...] | None = None
    merchant: str = ""


@dataclass(frozen=True)
class Viewer:
    """The part of a file that someone sees. `Viewer()` is its owner, who sees all of it.

    Attributes:
        author: Whose conversations are their own.
        merchant: Whose records they see. "" is the default merchant, and None is everyone's.
        collections: Those that they read. None is all but the `hidden` ones.
        shared: Those of the `collections` that they cannot change.
        sees_earlier: Whether they see the conversations that were stored with no author.
    """

    author: str = ""
    merchant: str | None = None
    collections: tuple[str, ...] | None = None
    hidden: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    sees_earlier: bool = True

    @property
    def is_restricted(self) -> bool:
        """Whether there is any collection that they may not read."""
        return self.collections is not None or bool(self.hidden)

    @property
    def is_team(self) -> bool:
        """Whether they are of the default merchant, and were granted only some collections."""
        return not self.merchant and self.collections is not None

    @property
    def workspace(self) -> str:
        """Whose profiles, question sets, grids and settings they use; "" for the file's own."""
        if self.merchant:
            return MERCHANT_WORKSPACE + self.merchant
        return "" if self.collections is None else json.dumps(sorted(self.collections))

    @property
    def own_collections(self) -> list[str]:
        """The collections that they were granted and may change."""
        return [each for each in self.collections or () if each not in self.shared]

    def may_read(self, collection: str) -> bool:
        """Tell whether they see a collection."""
        is_granted = self.collections is None or collection in self.collections
        return is_granted and collection not in self.hidden

    def require_own(self, collection: str) -> None:
        """Refuse a change to a collection that they do not see, or only read."""
        if not self.may_read(collection) or collection in self.shared:
            own = ", ".join(self.own_collections)
            remedy = f"Yours are: {own}." if own else "Choose another, or ask an admin."
            raise ForbiddenError(f"You may not change the collection {collection}. {remedy}")


def limit_in_words(holder: ApiKey | Person) -> str:
    """Say what a key or a person is limited to; nothing if they are not."""
    if holder.merchant:
        return f"merchant {holder.merchant}"
    return "" if holder.collections is None else f"only {', '.join(holder.collections)}"
