"""What keys and people have in common: a role, and a limit to some collections or a merchant."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from rag.access.merchants import checked_collections, stored_merchants
from rag.core.access import DEFAULT, Person, Viewer
from rag.core.config.server import ROLES, ApiKey, Role
from rag.core.errors import NotFoundError, SettingsError
from store.access import owners
from store.database import Cursor, Database
from store.key_value import API_KEYS, PEOPLE

Holder = TypeVar("Holder", ApiKey, Person)


def granted(
    cursor: Cursor, holder: Holder, role: Role, collections: Iterable[str] | None, merchant: str
) -> Holder:
    """Return a key or a person with another grant, or say what is wrong with that."""
    names = None if collections is None else checked_collections(collections)
    merchant = "" if merchant == DEFAULT else merchant
    if role not in ROLES:
        raise SettingsError(f"A role cannot be {role!r}. Use {', '.join(ROLES)}.")
    if role == "admin" and (merchant or names is not None):
        raise SettingsError("An admin sees everything. To limit someone, give them the role user.")
    if names == ():
        raise SettingsError("Name at least one collection, or leave the limit out.")
    if merchant and names is not None:
        raise SettingsError("Name either collections or a merchant, whose collections then hold.")
    if merchant and merchant not in stored_merchants(cursor):
        raise NotFoundError(f"There is no merchant {merchant}.")
    return replace(holder, role=role, collections=names, merchant=merchant)


def holders(cursor: Cursor) -> list[dict[str, Any]]:
    """Return the stored fields of every key and person."""
    keys = (json.loads(each)[1] for each in API_KEYS.items(cursor).values())
    return [*keys, *map(json.loads, PEOPLE.items(cursor).values())]


@contextmanager
def keeping_an_admin(cursor: Cursor) -> Iterator[None]:
    """Refuse the changes of a block if they take away the last admin."""

    def has_admin() -> bool:
        return any(each["role"] == "admin" for each in holders(cursor))

    had_one = has_admin()
    yield
    if had_one and not has_admin():
        raise SettingsError("That is the last admin. Make another one first.")


def carry_saved_items(database: Database, before: Holder, after: Holder) -> None:
    """Let someone who is granted more keep the profiles, question sets and grids of their team."""
    if before.collections is not None and not after.merchant:
        viewer = Viewer(merchant="", collections=after.collections)
        if before.collections != after.collections and all(
            map(viewer.may_read, before.collections)
        ):
            with database.seen_by(viewer).record() as cursor:
                owners.copy_workspace(cursor, replace(viewer, collections=before.collections))
