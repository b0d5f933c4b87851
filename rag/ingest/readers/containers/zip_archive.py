"""ZIP archives. Each member becomes a file of its own."""

import zlib
from contextlib import suppress
from pathlib import PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from rag.core.errors import PasswordError, UnreadableFileError
from rag.ingest.readers.base import Attachment, ReadResult, SourceFile, is_document
from rag.ingest.readers.office.package import open_package
from rag.text.humanize import list_some

_ENCRYPTED, _UTF_8 = 0x1, 0x800  # flags of a member


def read(source: SourceFile) -> ReadResult:
    """Unpack an archive in memory, less hidden and lock files."""
    members, unread = [], []
    with open_package(source, "a ZIP program", ZipFile) as archive:
        for entry in archive.infolist():
            parts = _path(entry)
            if entry.is_dir() or not parts or not all(map(is_document, parts)):
                continue
            try:
                content = archive.read(entry, (source.password or "").encode() or None)
                members.append(Attachment("/".join(parts), content))
            except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
                if entry.flag_bits & _ENCRYPTED and not isinstance(error, NotImplementedError):
                    raise PasswordError.of(source.name, source.password) from None
                unread.append("/".join(parts))
    problem = (
        f"Damaged, or packed in a way that cannot be read: {list_some(unread)}. Unpack it first."
    )
    if not members:
        raise UnreadableFileError(
            f"{source.name} holds no files. {problem if unread else ''}".strip()
        )
    return ReadResult([], [problem] if unread else [], attachments=members)


def _path(entry: ZipInfo) -> list[str]:
    name = entry.filename
    if not entry.flag_bits & _UTF_8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    path = PureWindowsPath(name)
    return [part for part in path.parts if part not in (path.anchor, "..")]
