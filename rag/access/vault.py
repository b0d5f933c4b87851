"""Encrypting the secrets that the file holds, under a key that it does not."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from rag.core.config.paths import expanded
from rag.core.config.settings import Settings
from rag.core.errors import SettingsError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class Vault:
    """The key file is made with the first secret, and only its owner can read it."""

    def __init__(self, settings: Settings) -> None:
        database, named = settings.store.path, settings.server.key_file
        self._file = database.parent / (expanded(named) if named else f"{database.name}.key")
        self._lock = threading.Lock()

    def seal(self, text: str) -> str:
        """Encrypt and sign a text."""
        return self._cipher(may_create=True).encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        """Undo `seal`, or raise a SettingsError if the key is not the one that it had."""
        from cryptography.fernet import InvalidToken

        try:
            return self._cipher(may_create=False).decrypt(sealed).decode()
        except InvalidToken:
            raise self._error("it is not the one that encrypted the credentials") from None

    def _cipher(self, *, may_create: bool) -> "Fernet":
        from cryptography.fernet import Fernet

        try:
            with self._lock:
                if may_create and not self._file.exists():
                    _write_private(self._file, Fernet.generate_key())
                return Fernet(self._file.read_bytes().strip())
        except OSError as error:
            raise self._error(str(error.strerror).lower()) from None
        except ValueError:
            raise self._error("it holds no key") from None

    def _error(self, cause: str) -> SettingsError:
        return SettingsError(
            f"Cannot use the key file {self._file.name}: {cause}. Put the right one in its place, "
            "or enter the channel's credentials again."
        )


def _write_private(file: Path, content: bytes) -> None:
    draft = file.with_name(f"{file.name}.draft")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as out:
        out.write(content)
        out.flush()
        os.fsync(out.fileno())
    draft.replace(file)
