"""Finding what the user means by a name: a file's path, the end of one, or a record's id."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from rag.core.config.paths import located
from rag.core.errors import AmbiguousNameError, NotFoundError
from rag.text.encoding import clean
from rag.text.humanize import list_some
from store import documents, files
from store.database import Cursor


class Named(NamedTuple):
    """A file, or if `record` is set one record of it."""

    file_id: int
    collection: str
    location: str
    record: str | None = None


def resolve(cursor: Cursor, name: str, collection: str | None) -> Named:
    """Find the stored file or record that a name stands for."""
    known = {
        id_: Named(id_, key.collection, key.location) for id_, key in files.keys(cursor).items()
    }
    name = clean(name)
    ids = {name, *(name[at + 1 :] for at, sign in enumerate(name) if sign == "#")}
    records = [
        known[file_id]._replace(record=record_id)
        for record_id in sorted(ids)
        for file_id, _ in documents.records_named(cursor, record_id)
        if file_id in known
    ]
    return choose(name, collection, [*records, *known.values()])


def resolve_file(cursor: Cursor, name: str, collection: str | None) -> int:
    """Return the id of the named file, or of the named record's."""
    return resolve(cursor, name, collection).file_id


def choose(name: str, collection: str | None, candidates: Iterable[Named]) -> Named:
    """Try a full path first; then a record id or the end of a path; then a path from here."""
    name, from_here = clean(name), clean(located(name).as_posix())
    known = [each for each in candidates if collection in (None, each.collection)]
    whole = [each for each in known if each.record is None]
    matches = (
        [each for each in whole if each.location == name]
        or [each for each in known if _fits(each, name)]
        or [each for each in whole if each.location == from_here]
    )
    if not matches:
        raise NotFoundError(
            f"No file or record is named {name}. `throughline list` lists the files."
        )
    if len(matches) > 1:
        full_names = [
            f"{each.location}{'#' + each.record if each.record else ''} (in {each.collection})"
            for each in matches
        ]
        raise AmbiguousNameError(
            f"{name} could be {list_some(full_names)}. Give the full name, or --collection."
        )
    return matches[0]


def ends_in(location: str, path: str) -> bool:
    """Tell whether a path is the whole of a location, or its last parts."""
    return location == path or location.endswith(f"/{PurePosixPath(path)}")


def _fits(candidate: Named, name: str) -> bool:
    if candidate.record is None:
        return ends_in(candidate.location, name)
    file = name.removesuffix(f"#{candidate.record}")
    return name == candidate.record or (file != name and ends_in(candidate.location, file))
