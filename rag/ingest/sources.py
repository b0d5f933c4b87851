"""Finding the files to ingest, on disk or among uploads."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path, PureWindowsPath

from rag.core.documents import UPLOADS, FileKey
from rag.core.errors import SettingsError, UnreadableFileError
from rag.core.paths import located
from rag.text.encoding import clean
from store import files
from store.database import Database

_NOT_DOCUMENTS = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Incoming:
    """A file on its way in. `asked_for` is False for one that was merely found in a folder."""

    key: FileKey
    load: Callable[[], bytes]
    asked_for: bool = True
    error: str = ""


def from_paths(paths: Iterable[str | Path], collection: str) -> list[Incoming]:
    """List the named files and those in the named folders, less hidden and lock files."""
    _check_name(collection)
    found: dict[str, Incoming] = {}
    for path in paths:
        for incoming in _from_path(path, collection):
            found.setdefault(incoming.key.location, incoming)
    return list(found.values())


def from_uploads(
    database: Database, contents: Iterable[tuple[str, bytes]], collection: str, *, replace: bool
) -> list[Incoming]:
    """Name uploads by their bare file names. Other bytes under a name in use get a number."""
    _check_name(collection)
    incoming: dict[FileKey, Incoming] = {}
    with database.read() as cursor:
        for name, content in contents:
            bare = clean(PureWindowsPath(name).name)
            for key in _numbered(bare, collection):
                known = None if replace and key.path == bare else files.find(cursor, key)
                if key not in incoming and (
                    not known or files.original(cursor, known[0]) == content
                ):
                    incoming[key] = Incoming(key, partial(bytes, content))
                    break
    return list(incoming.values())


def _numbered(name: str, collection: str) -> Iterator[FileKey]:
    yield FileKey(collection, UPLOADS, name)
    path = PureWindowsPath(name)
    yield from (FileKey(collection, UPLOADS, f"{path.stem} ({n}){path.suffix}") for n in count(2))


def _check_name(collection: str) -> None:
    if not collection.strip() or clean(collection) != collection:
        raise SettingsError(f"{collection!r} is no name for a collection. Try: documents")


def _from_path(path: str | Path, collection: str) -> Iterator[Incoming]:
    def incoming(root: Path, file: Path, *, asked_for: bool = True, error: str = "") -> Incoming:
        key = FileKey(collection, clean(root.as_posix()), clean(file.relative_to(root).as_posix()))
        return Incoming(key, partial(_load, file), asked_for, error)

    if not str(path).strip():
        raise SettingsError("An empty path names no file. For the working folder, write: .")
    root = located(path)
    if not os.path.isdir(root):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        yield incoming(
            root.parent, root, error="" if os.path.lexists(root) else f"{path} does not exist."
        )
        return
    errors: list[OSError] = []
    walked = list(_walk(root, errors.append))
    for file in walked:
        linked = f"{file} links to another folder. To ingest that too, name it."
        yield incoming(root, file, asked_for=False, error=linked if os.path.isdir(file) else "")  # noqa: PTH112
    for error in errors:
        message = f"Cannot list the folder {error.filename}: {error.strerror}."
        yield incoming(root, Path(error.filename), error=message)
    if not walked and not errors:
        yield incoming(root.parent, root, error=f"The folder {path} holds no files.")


def _walk(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    for folder, folders, names in os.walk(root, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith(_NOT_DOCUMENTS))
        names += [name for name in folders if Path(folder, name).is_symlink()]
        yield from (Path(folder, n) for n in sorted(names) if not n.startswith(_NOT_DOCUMENTS))


def _load(file: Path) -> bytes:
    try:
        if file.exists() and not file.is_file():
            raise UnreadableFileError(f"{file.name} is not an ordinary file.")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableFileError(f"Cannot read {file.name}: {error.strerror}.") from None
