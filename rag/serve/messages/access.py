"""What the operations on keys, people and merchants take and give. Scripts depend on these keys."""

from pydantic import BaseModel

from rag.core.access import Merchant, Person
from rag.core.config.server import ApiKey, Role
from rag.core.filters import Names
from rag.serve.messages import Request


class Grant(Request):
    """A role, and perhaps a limit to some `collections` or to a `merchant`."""

    role: Role = "user"
    collections: list[str] | None = None
    merchant: str = ""


class KeyRequest(Request):
    """Name a key."""

    name: str


class NewKeyRequest(Grant, KeyRequest):
    """Make a key, or replace its grant."""


class NewKeyReply(BaseModel):
    """The key, which cannot be shown again."""

    key: str


class KeysReply(BaseModel):
    """The keys, by name."""

    keys: list[ApiKey]


class PersonIdRequest(Request):
    """Name a person."""

    id: str


class GrantPersonRequest(Grant, PersonIdRequest):
    """Replace a person's grant."""


class PeopleReply(BaseModel):
    """Everybody who has signed in; first those who wait for a role."""

    people: list[Person]


class MerchantRequest(Request):
    """Name a merchant."""

    name: str


class SaveMerchantRequest(MerchantRequest):
    """Add a merchant, or replace the `collections` that it owns and the `shared` that it reads."""

    collections: Names
    shared: Names = ()


class MerchantsReply(BaseModel):
    """The merchants, other than the default one."""

    merchants: list[Merchant]
