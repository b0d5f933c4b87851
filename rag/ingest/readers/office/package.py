"""What Office, OpenDocument and EPUB files share with archives: each is a zip."""

import zipfile
from collections.abc import Callable
from io import BytesIO
from typing import TypeVar

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import SourceFile

Opened = TypeVar("Opened")

_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"


def open_package(source: SourceFile, program: str, load: Callable[[BytesIO], Opened]) -> Opened:
    """Check a file's container and what it unpacks to, then load it with a library."""
    name, limit = source.name, source.settings.max_unpacked_mb
    if source.content.startswith(_OLD_CONTAINER):
        is_locked = "EncryptedPackage".encode("utf-16-le") in source.content
        cause = "is password-protected" if is_locked else "is in an old format under a new name"
        raise UnreadableFileError(
            f"{name} {cause}. Open it in {program} and save a new copy, with no password."
        )
    try:
        # The sizes can be trusted: zipfile never unpacks more than an entry declares.
        with zipfile.ZipFile(BytesIO(source.content)) as package:
            unpacked = sum(entry.file_size for entry in package.infolist()) / 1e6
        if unpacked <= limit:
            return load(BytesIO(source.content))
    except Exception:  # noqa: BLE001 - each library has errors of its own for a broken part
        raise UnreadableFileError(
            f"{name} is damaged, or was not made by {program}. Open it there and save a new copy."
        ) from None
    raise UnreadableFileError(
        f"{name} unpacks to {unpacked:,.0f} MB, over the limit of {limit:g} MB. "
        "Split it, or raise ingest.max_unpacked_mb."
    )
