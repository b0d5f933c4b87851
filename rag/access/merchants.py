"""Merchants: the businesses that share a file, and the collections of each."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pydantic import TypeAdapter

from rag.core.access import DEFAULT, Merchant, Viewer
from rag.core.config.validation import checked_name
from rag.core.errors import NotFoundError, SettingsError
from store import files
from store.database import Cursor, Database
from store.key_value import MERCHANTS

_MERCHANT = TypeAdapter(Merchant)
_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def checked_slug(name: str, kind: str) -> str:
    """Return the name of a merchant or a bot, which stands in its webhook's address."""
    if not _SLUG.fullmatch(name):
        raise SettingsError(
            f"A {kind}'s name has 1 to 40 lower-case letters, digits and hyphens, as in acme-shop."
        )
    return name


def checked_collections(names: Iterable[str]) -> tuple[str, ...]:
    """Return the names of some collections, which need not exist yet, each once and in order."""
    given = [names] if isinstance(names, str) else names
    return tuple(sorted({checked_name(each, "collection") for each in given}))


def stored_merchants(cursor: Cursor) -> dict[str, Merchant]:
    """Return every merchant but the default one, by name."""
    return {name: _MERCHANT.validate_json(each) for name, each in MERCHANTS.items(cursor).items()}


@dataclass(frozen=True)
class Merchants:
    """The merchants. The default one is not stored, and has every collection that no other has."""

    _database: Database

    def listing(self) -> list[Merchant]:
        """List the merchants by name."""
        with self._database.read() as cursor:
            return list(stored_merchants(cursor).values())

    def get(self, name: str) -> Merchant:
        """Return a merchant, or raise a NotFoundError."""
        if found := next((each for each in self.listing() if each.name == name), None):
            return found
        raise NotFoundError(f"There is no merchant {name}.")

    def save(
        self,
        name: str,
        collections: Iterable[str],
        shared: Iterable[str] = (),
        *,
        release: bool = False,
    ) -> Merchant:
        """Add a merchant, or replace its collections. One with documents needs a `release`."""
        if checked_slug(name, "merchant") == DEFAULT:
            raise SettingsError(f"The merchant {DEFAULT} is built in. Choose another name.")
        merchant = Merchant(name, checked_collections(collections), checked_collections(shared))
        if not merchant.collections:
            raise SettingsError("A merchant needs a collection of its own, which may be a new one.")
        with self._database.record() as cursor:
            known = stored_merchants(cursor)
            _require_apart((known | {name: merchant}).values())
            dropped = set(known.get(name, merchant).collections) - set(merchant.collections)
            if not release and (held := sorted(dropped & files.collection_kinds(cursor).keys())):
                raise SettingsError(
                    f"Without {name} as their owner, every user who has no limit could read the "
                    f"documents in {', '.join(held)}. List those too, or release them."
                )
            MERCHANTS.put(cursor, name, _MERCHANT.dump_json(merchant).decode())
        return merchant

    def viewer(
        self,
        merchant: str,
        collections: tuple[str, ...] | None = None,
        *,
        author: str = "",
        sees_earlier: bool = False,
    ) -> Viewer:
        """Work out what someone of a merchant sees who is no admin. "" is the default merchant."""
        merchants = {each.name: each for each in self.listing()}
        if merchant in ("", DEFAULT):
            owned = (name for each in merchants.values() for name in each.collections)
            hidden = tuple(sorted(owned)) if collections is None else ()
            return Viewer(author, "", collections, hidden, sees_earlier=sees_earlier)
        own = merchants.get(merchant, Merchant(merchant, ()))
        readable = (*own.collections, *own.shared)
        return Viewer(author, merchant, readable, shared=own.shared, sees_earlier=False)


def read_beside(
    collection: str, existing: Iterable[str], merchants: Collection[Merchant]
) -> set[str]:
    """Return the collections that some merchant reads together with one, the default included."""
    owned = {name for each in merchants for name in each.collections}
    groups = [set(existing) - owned, *({*each.collections, *each.shared} for each in merchants)]
    return {name for group in groups if collection in group for name in group}


def _require_apart(merchants: Collection[Merchant]) -> None:
    owners: dict[str, str] = {}
    for merchant in merchants:
        for name in merchant.collections:
            if owners.setdefault(name, merchant.name) != merchant.name:
                raise SettingsError(
                    f"{name} cannot belong to both {owners[name]} and {merchant.name}. "
                    "Make it a shared collection of each."
                )
    if owned := next((x for each in merchants for x in each.shared if x in owners), None):
        raise SettingsError(f"{owned} belongs to {owners[owned]}, so it cannot be shared.")
