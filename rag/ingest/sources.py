"""Finding the files to ingest: on disk, among uploads, or among those stored."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, field
from hashlib import sha256
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Literal, Self

from rag.core.config.paths import located
from rag.core.config.settings import IngestSettings
from rag.core.documents import UPLOADS, FileKey
from rag.core.errors import SettingsError, UnreadableFileError
from rag.core.jobs import Item, subject_of
from rag.ingest.readers.base import is_document
from rag.ingest.virus_scan import require_clean
from rag.text.encoding import clean
from store import files, jobs, versions
from store.database import Cursor

_LEAST_WEIGHT = 3_000  # bytes' worth of time that any file takes

Origin = Literal["disk", "upload", "stored", "gone"]


@dataclass(frozen=True)
class IncomingFile:
    """A file on its way in. `asked_for` is False for one that was merely found in a folder."""

    key: FileKey
    origin: Origin
    path: str = ""  # on disk, where it may hold bytes that a key cannot
    asked_for: bool = True
    error: str = ""
    content: bytes | None = field(default=None, repr=False)
    replaces: Sequence[str] = ()  # of an upload: the SHA-256s that its name may hold by then

    def as_item(self) -> Item:
        """Make a step of a job of it."""
        detail = {name: value for name, value in asdict(self).items() if name != "content"}
        try:
            size = Path(self.path).stat().st_size if self.path else len(self.content or b"")
        except (OSError, ValueError):
            size = 0
        # Most of a large file is pictures, which cost no time.
        weight = _LEAST_WEIGHT + size**0.9
        subject = subject_of(self.key.collection, self.key.location)
        return Item(
            self.key.path, subject, detail | {"key": astuple(self.key)}, weight, self.content
        )

    @classmethod
    def of(cls, item: Item) -> Self:
        """Undo `as_item`."""
        return cls(**{**item.detail, "key": FileKey(*item.detail["key"]), "content": item.content})


def from_path(path: str | Path, collection: str) -> Iterator[IncomingFile]:
    """Yield a file, or those in a folder less hidden and lock files."""

    def incoming(
        root: Path, file: Path, *, asked_for: bool = True, error: str = ""
    ) -> IncomingFile:
        key = FileKey(collection, clean(root.as_posix()), clean(file.relative_to(root).as_posix()))
        return IncomingFile(key, "disk", str(file), asked_for, clean(error))

    _check_name(collection)
    if not str(path).strip():
        raise SettingsError("An empty path names no file. For the working folder, write: .")
    root = located(path)
    if not is_folder(root):
        yield incoming(
            root.parent, root, error="" if os.path.lexists(root) else f"{path} does not exist."
        )
        return
    errors: list[OSError] = []
    walked = list(_walk(root, errors.append))
    for file in walked:
        linked = f"{file} links to another folder. To ingest that too, name it."
        yield incoming(root, file, asked_for=False, error=linked if is_folder(file) else "")
    for error in errors:
        message = f"Cannot list the folder {error.filename}: {error.strerror}."
        yield incoming(root, Path(error.filename), error=message)
    if not walked and not errors:
        yield incoming(root.parent, root, error=f"The folder {path} holds no files.")


def gone_from(folder: str, collection: str, stored: Sequence[FileKey]) -> Iterator[IncomingFile]:
    """Yield the stored files that are no longer in a folder.

    An empty folder is what a drive that is not mounted looks like, so nothing has gone from it.
    """
    if next(_walk(Path(folder), lambda _: None), None) is None:
        return
    locations = {key.location for key in stored if key.collection == collection}
    for key in (each for each in stored if locations.isdisjoint(each.holders)):
        is_within = key.collection == collection and Path(key.location).is_relative_to(folder)
        if is_within and is_missing(key):
            yield IncomingFile(key, "gone")


def is_missing(key: FileKey) -> bool:
    """Tell whether a file is surely not on disk. One that cannot be reached may still be there."""
    try:
        os.lstat(key.location)
    except (FileNotFoundError, NotADirectoryError):
        return "\ufffd" not in key.location  # else that is not how the disk spells it
    except OSError:
        pass
    return False


def is_folder(path: Path) -> bool:
    """Like Path.is_dir, which however raises on a name that is too long."""
    return os.path.isdir(path)  # noqa: PTH112


def check_size(name: str, size: int, settings: IngestSettings) -> None:
    """Raise an UnreadableFileError for a file that is over the limit."""
    if size > settings.max_file_mb * 1e6:
        raise UnreadableFileError(
            f"{name} is {size / 1e6:,.1f} MB, over the limit of {settings.max_file_mb:g} MB. "
            "Split it, or raise ingest.max_file_mb."
        )


def from_uploads(
    cursor: Cursor,
    contents: Iterable[tuple[str, bytes]],
    collection: str,
    settings: IngestSettings,
    *,
    replace: bool,
) -> list[IncomingFile]:
    """Name uploads by their bare file names. Other bytes under a name in use get a number.

    The bytes of one that is too large or has a virus are let go here, before anything stores them.
    """
    _check_name(collection)
    incoming: dict[FileKey, IncomingFile] = {}
    waiting = jobs.waiting_contents(cursor)
    for name, content in contents:
        bare, digest = clean(PureWindowsPath(name).name), sha256(content).hexdigest()
        for key in _numbered(bare, collection):
            held = (waiting.get(subject_of(collection, key.location)), _latest(cursor, key))
            others = tuple(filter(None, held))
            may_replace = replace and key.path == bare
            if key not in incoming and (not others or others[0] == digest or may_replace):
                replaces = others if may_replace else ()
                try:
                    check_size(bare, len(content), settings)
                    require_clean(bare, content, settings.clamd)
                    incoming[key] = IncomingFile(key, "upload", content=content, replaces=replaces)
                except UnreadableFileError as error:
                    incoming[key] = IncomingFile(key, "upload", error=str(error))
                break
    return list(incoming.values())


def is_name_taken(cursor: Cursor, upload: IncomingFile) -> bool:
    """Tell whether another upload took this one's name while it waited to be retried."""
    digest = sha256(upload.content or b"").hexdigest()
    return _latest(cursor, upload.key) not in (None, digest, *upload.replaces)


def _latest(cursor: Cursor, key: FileKey) -> str | None:
    known = files.find(cursor, key)
    return versions.listing(cursor, known.id)[0].sha256 if known else None


def _numbered(name: str, collection: str) -> Iterator[FileKey]:
    yield FileKey(collection, UPLOADS, name)
    path = PureWindowsPath(name)
    yield from (FileKey(collection, UPLOADS, f"{path.stem} ({n}){path.suffix}") for n in count(2))


def _check_name(collection: str) -> None:
    if not collection.strip() or clean(collection) != collection:
        raise SettingsError(f"{collection!r} is no name for a collection. Try: documents")


def _walk(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    for folder, folders, names in os.walk(root, onerror=on_error):
        folders[:] = sorted(filter(is_document, folders))
        names += [name for name in folders if Path(folder, name).is_symlink()]
        yield from (Path(folder, name) for name in sorted(names) if is_document(name))
