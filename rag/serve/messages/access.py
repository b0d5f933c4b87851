"""What the operations on keys, people and merchants take and give. Scripts depend on these keys."""

from pydantic import BaseModel

from rag.core.access import Merchant, Person
from rag.core.config.server import ApiKey, Role
from rag.core.errors import SettingsError
from rag.core.filters import Names
from rag.serve.messages import Request


class Grant(Request):
    """A role, and perhaps a limit to some `collections` or to a `merchant`."""

    role: Role = "user"
    collections: list[str] | None = None
    merchant: str = ""


class GrantChange(Request):
    """Another role or limit. What is not named stays, and `no_limit` lifts a limit."""

    role: Role | None = None
    collections: list[str] | None = None
    merchant: str = ""
    no_limit: bool = False

    def laid_over(self, holder: ApiKey | Person) -> Grant:
        """Return a key's or a person's grant with these changes."""
        if not (role := self.role or holder.role):
            raise SettingsError(f"{holder.name} has no role yet. Name one.")
        if self.collections is not None or self.merchant or self.no_limit or role == "admin":
            return Grant(role=role, collections=self.collections, merchant=self.merchant)
        names = None if holder.collections is None else list(holder.collections)
        return Grant(role=role, collections=names, merchant=holder.merchant)


class KeyRequest(Request):
    """Name a key."""

    name: str


class NewKeyRequest(Grant, KeyRequest):
    """Make a key."""


class GrantKeyRequest(GrantChange, KeyRequest):
    """Change a key's grant."""


class NewKeyReply(BaseModel):
    """The key, which cannot be shown again."""

    key: str


class KeysReply(BaseModel):
    """The keys, by name."""

    keys: list[ApiKey]


class PersonIdRequest(Request):
    """Name a person."""

    id: str


class GrantPersonRequest(GrantChange, PersonIdRequest):
    """Change a person's grant."""


class PeopleReply(BaseModel):
    """Everybody who has signed in; first those who wait for a role."""

    people: list[Person]


class MerchantRequest(Request):
    """Name a merchant."""

    name: str


class SaveMerchantRequest(MerchantRequest):
    """Add a merchant, or replace the `collections` that it owns and the `shared` that it reads.

    To leave out a collection that has documents, `release` it to the default merchant.
    """

    collections: Names
    shared: Names = ()
    release: bool = False


class MerchantsReply(BaseModel):
    """The merchants, other than the default one."""

    merchants: list[Merchant]
