"""API keys. Each is 256 random bits, so a plain SHA-256 is all the hashing that it needs."""

import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256

from pydantic import TypeAdapter

from rag.access.grants import carry_saved_items, granted, keeping_an_admin
from rag.core.config.server import ApiKey, Role
from rag.core.config.validation import checked_name
from rag.core.errors import NotFoundError, SettingsError
from store.database import Cursor, Database
from store.key_value import API_KEYS

PREFIX = "tl_"
_STORED = TypeAdapter(tuple[str, ApiKey])


def digest_of(key: str) -> str:
    """Return the hash that a key is stored under."""
    return sha256(key.encode(errors="replace")).hexdigest()


class Keys:
    """The API keys. They are cached in memory, since every request looks one up."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.RLock()
        self._cached: tuple[int, dict[str, ApiKey]] | None = None  # with its generation

    def listing(self) -> list[ApiKey]:
        """List the keys' names, roles, limits and creation times, sorted by name."""
        return list(self._loaded().values())

    def find(self, digest: str) -> ApiKey | None:
        """Return the key that has a hash, if any has."""
        return self._loaded().get(digest)

    def add(
        self,
        name: str,
        role: Role = "user",
        *,
        collections: Iterable[str] | None = None,
        merchant: str = "",
    ) -> str:
        """Create an API key.

        Args:
            name: What to call it.
            role: "readonly", "user" or "admin".
            collections: The only ones that it sees. By default, all but those of merchants.
            merchant: The merchant whose collections and records it sees, in place of those.

        Returns:
            The key. Only its hash is stored, so it cannot be shown again.

        Raises:
            SettingsError: The name is invalid or taken, or the role and limits do not fit.
            NotFoundError: There is no such merchant.
        """
        name, key = checked_name(name, "key"), PREFIX + secrets.token_urlsafe(32)
        with self._changing() as cursor:
            if API_KEYS.get(cursor, name):
                raise SettingsError(f"There is a key {name}. Revoke it, or choose another name.")
            new = ApiKey(name, role, datetime.now(), sees_earlier=False)
            _put(cursor, digest_of(key), granted(cursor, new, role, collections, merchant))
        return key

    def revoke(self, name: str) -> None:
        """Revoke a key, which also ends its tokens and sign-ins.

        Args:
            name: The key's name.

        Raises:
            NotFoundError: There is no such key.
            SettingsError: It is the last admin.
        """
        with self._changing() as cursor, keeping_an_admin(cursor):
            _stored(cursor, name)
            API_KEYS.remove(cursor, name)

    def get(self, name: str) -> ApiKey:
        """Look up a key.

        Args:
            name: The key's name.

        Returns:
            What is known of it, which is not the key itself.

        Raises:
            NotFoundError: There is no such key.
        """
        with self._database.read() as cursor:
            return _STORED.validate_json(_stored(cursor, name))[1]

    def grant(
        self, name: str, role: Role, *, collections: Iterable[str] | None = None, merchant: str = ""
    ) -> ApiKey:
        """Replace a key's role and limits. Its tokens and sign-ins follow at once.

        Args:
            name: The key's name.
            role: As for `add`, as are `collections` and `merchant`.

        Returns:
            What is now known of the key.

        Raises:
            NotFoundError: There is no such key or merchant.
            SettingsError: The limits do not go together, or it is the last admin.
        """
        with self._changing() as cursor:
            digest, before = _STORED.validate_json(_stored(cursor, name))
            after = granted(cursor, before, role, collections, merchant)
            with keeping_an_admin(cursor):
                _put(cursor, digest, after)
        carry_saved_items(self._database, before, after)
        return after

    def _loaded(self) -> dict[str, ApiKey]:
        with self._lock:
            generation = self._database.generation
            if self._cached is None or self._cached[0] != generation:
                with self._database.read() as cursor:
                    stored = API_KEYS.items(cursor).values()
                self._cached = generation, dict(map(_STORED.validate_json, stored))
            return self._cached[1]

    @contextmanager
    def _changing(self) -> Iterator[Cursor]:
        with self._lock:
            with self._database.record() as cursor:
                yield cursor
            self._cached = None


def _stored(cursor: Cursor, name: str) -> str:
    if found := API_KEYS.get(cursor, name):
        return found
    raise NotFoundError(f"There is no key {name}. `throughline keys list` lists them.")


def _put(cursor: Cursor, digest: str, key: ApiKey) -> None:
    API_KEYS.put(cursor, key.name, _STORED.dump_json((digest, key)).decode())
