"""API keys. Each is 256 random bits, so a plain SHA-256 is all the hashing that it needs."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256

from pydantic import TypeAdapter

from rag.core.config.server import ROLES, ApiKey, Role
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
        self._by_digest: dict[str, ApiKey] | None = None

    def listing(self) -> list[ApiKey]:
        """List the keys' names, roles and creation times, sorted by name."""
        return list(self._loaded().values())

    def find(self, digest: str) -> ApiKey | None:
        """Return the key that has a hash, if any has."""
        return self._loaded().get(digest)

    def add(self, name: str, role: Role = "user") -> str:
        """Create an API key.

        Args:
            name: What to call it.
            role: "readonly", "user" or "admin".

        Returns:
            The key. Only its hash is stored, so it cannot be shown again.

        Raises:
            SettingsError: The name is invalid or taken, or the role is unknown.
        """
        name, key = checked_name(name, "key"), PREFIX + secrets.token_urlsafe(32)
        if role not in ROLES:
            raise SettingsError(f"A role cannot be {role!r}. Use {', '.join(ROLES)}.")
        with self._changing() as cursor:
            if API_KEYS.get(cursor, name):
                raise SettingsError(f"There is a key {name}. Revoke it, or choose another name.")
            _put(cursor, digest_of(key), ApiKey(name, role, datetime.now()))
        return key

    def revoke(self, name: str) -> None:
        """Revoke a key, which also ends its tokens and sign-ins.

        Args:
            name: The key's name.

        Raises:
            NotFoundError: There is no such key.
        """
        with self._changing() as cursor:
            if not API_KEYS.get(cursor, name):
                raise NotFoundError(f"There is no key {name}. `throughline keys list` lists them.")
            API_KEYS.remove(cursor, name)

    @contextmanager
    def preserved(self) -> Iterator[None]:
        """Keep the current keys across a restore, which must not bring back a revoked one."""
        before = self._loaded()
        yield
        with self._changing() as cursor:
            for name in API_KEYS.names(cursor):
                API_KEYS.remove(cursor, name)
            for digest, key in before.items():
                _put(cursor, digest, key)

    def _loaded(self) -> dict[str, ApiKey]:
        if (known := self._by_digest) is not None:
            return known
        with self._lock, self._database.read() as cursor:
            details = (API_KEYS.get(cursor, name) or "" for name in API_KEYS.names(cursor))
            self._by_digest = known = dict(map(_STORED.validate_json, details))
        return known

    @contextmanager
    def _changing(self) -> Iterator[Cursor]:
        with self._lock:
            with self._database.record() as cursor:
                yield cursor
            self._by_digest = None


def _put(cursor: Cursor, digest: str, key: ApiKey) -> None:
    API_KEYS.put(cursor, key.name, _STORED.dump_json((digest, key)).decode())
