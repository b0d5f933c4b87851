"""A note beside the database that tells the command line how to reach the server holding it.

Only its owner can read the note, so the key in it stands for whoever could open the file itself.
"""

import os
from pathlib import Path
from typing import NamedTuple


class ServerAddress(NamedTuple):
    """Where the API is, and the key that lets the file's owner in."""

    url: str
    key: str


def _note(database: Path) -> Path:
    return database.with_name(f"{database.name}.server")


def url_of(host: str, port: int) -> str:
    """Return where this computer reaches the API of a server that listens at a host and a port."""
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/api"


def announce(database: Path, host: str, port: int, key: str) -> None:
    """Write the note."""
    withdraw(database)
    descriptor = os.open(_note(database), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "w") as note:
        note.write(f"{url_of(host, port)} {key}\n")


def withdraw(database: Path) -> None:
    """Remove the note."""
    _note(database).unlink(missing_ok=True)


def look_up(database: Path) -> ServerAddress | None:
    """Read the note, which a killed server may have left behind."""
    try:
        url, key = _note(database).read_text().split()
    except (OSError, ValueError):
        return None
    return ServerAddress(url, key)
