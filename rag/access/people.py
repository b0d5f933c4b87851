"""The people who sign in through a provider such as Google."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from pydantic import TypeAdapter

from rag.access.grants import carry_saved_items, granted, keeping_an_admin
from rag.core.access import Person
from rag.core.config.server import Role
from rag.core.errors import NotFoundError
from rag.text.encoding import clean
from rag.text.humanize import excerpt
from store.database import Cursor, Database
from store.key_value import PEOPLE

_PERSON = TypeAdapter(Person)
_MOST_WAITING = 100  # anybody may try to sign in, so only the latest strangers are kept


class Identity(NamedTuple):
    """Who a provider says that someone is. Only the `issuer` and the `subject` are relied on."""

    provider: str
    issuer: str
    subject: str
    name: str
    email: str


@dataclass(frozen=True)
class People:
    """Everybody who has signed in. A stranger is listed with no role, for an admin to give one."""

    _database: Database

    def listing(self) -> list[Person]:
        """List the people: first those who wait for a role, and then by name."""
        with self._database.read() as cursor:
            return sorted(_everybody(cursor), key=lambda x: (bool(x.role), x.name.casefold()))

    def find(self, id_: str) -> Person | None:
        """Return a person, if there is one with that id."""
        with self._database.read() as cursor:
            stored = PEOPLE.get(cursor, id_)
        return _PERSON.validate_json(stored) if stored else None

    def meet(self, identity: Identity) -> Person:
        """Note someone who has just signed in, and return what they are granted."""
        id_ = sha256(f"{identity.issuer}\n{identity.subject}".encode()).hexdigest()[:24]
        name, email = (excerpt(clean(each), 120) for each in (identity.name, identity.email))
        with self._database.record() as cursor:
            person = self.find(id_) or Person(id_, "", "", identity.provider, datetime.now())
            _put(cursor, person := replace(person, name=name or email or "Unnamed", email=email))
            waiting = [each for each in _everybody(cursor) if not each.role]
            for each in sorted(waiting, key=lambda x: x.created_at)[:-_MOST_WAITING]:
                PEOPLE.remove(cursor, each.id)
        return person

    def grant(
        self, id_: str, role: Role, *, collections: Iterable[str] | None = None, merchant: str = ""
    ) -> Person:
        """Replace a person's role and limits, as `Keys.grant` does a key's."""
        with self._database.record() as cursor, keeping_an_admin(cursor):
            before = self.get(id_)
            _put(cursor, after := granted(cursor, before, role, collections, merchant))
        carry_saved_items(self._database, before, after)
        return after

    def remove(self, id_: str) -> None:
        """Forget a person, which ends their sign-ins."""
        with self._database.record() as cursor, keeping_an_admin(cursor):
            PEOPLE.remove(cursor, self.get(id_).id)

    def get(self, id_: str) -> Person:
        """Return a person, or raise a NotFoundError."""
        if found := self.find(id_):
            return found
        raise NotFoundError(f"There is no person {id_}. `throughline people list` lists them.")


def _everybody(cursor: Cursor) -> list[Person]:
    return [_PERSON.validate_json(each) for each in PEOPLE.items(cursor).values()]


def _put(cursor: Cursor, person: Person) -> None:
    PEOPLE.put(cursor, person.id, _PERSON.dump_json(person).decode())
