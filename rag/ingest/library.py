"""Finding what was ingested by name, to show it or to delete it."""

from pathlib import PurePosixPath
from typing import NamedTuple

from rag.core.documents import Deleted, StoredDocument, StoredFile
from rag.core.errors import AmbiguousNameError, NotFoundError
from rag.core.paths import located
from rag.graph.linking import refresh_graph
from rag.text.encoding import clean
from rag.text.phrasing import some_of
from store import documents, files
from store.database import Cursor, Database


class _Match(NamedTuple):
    file: StoredFile
    record: int | None = None  # a document id; None stands for the whole file


def show(database: Database, name: str, collection: str | None) -> list[StoredDocument]:
    """Return the named record, or the documents of the named file."""
    with database.read() as cursor:
        match = _resolve(cursor, name, collection)
        contents = documents.contents(cursor, _document_ids(cursor, match))
    file = match.file
    return [
        StoredDocument(record_id or file.path, title, text, file.collection, file.location)
        for record_id, title, text in contents
    ]


def delete(database: Database, name: str, collection: str | None) -> Deleted:
    """Delete the named record or file."""
    with database.write() as cursor:
        match = _resolve(cursor, name, collection)
        ids = _document_ids(cursor, match)
        if len(ids) == match.file.documents:
            files.remove(cursor, match.file.id)
        else:
            documents.remove(cursor, ids)
            files.set_digest(cursor, match.file.id, None)
    refresh_graph(database)
    return Deleted(len(ids), match.file.collection, match.file.location)


def _document_ids(cursor: Cursor, match: _Match) -> list[int]:
    if match.record is not None:
        return [match.record]
    return [state.id for state in documents.in_file(cursor, match.file.id).values()]


def _resolve(cursor: Cursor, name: str, collection: str | None) -> _Match:
    """Try a full path first; then a record id or the end of a path; then a path from here."""
    name = clean(name)
    known = {
        file.id: file for file in files.listing(cursor) if collection in (None, file.collection)
    }
    location, _, record_id = name.rpartition("#")
    by_id = [
        _Match(known[file_id], document_id)
        for wanted, within in ((name, ""), (record_id, location))
        for file_id, document_id in documents.records_named(cursor, wanted)
        if file_id in known and (wanted == name or _ends_in(known[file_id], within))
    ]
    from_here = located(name).as_posix()
    matches = (
        [_Match(file) for file in known.values() if file.location == name]
        or list(dict.fromkeys(by_id))
        + [_Match(file) for file in known.values() if _ends_in(file, name)]
        or [_Match(file) for file in known.values() if file.location == from_here]
    )
    if not matches:
        raise NotFoundError(
            f"No file or record is named {name}. `throughline list` lists the files."
        )
    if len(matches) > 1:
        full_names = [
            f"{file.location}{'' if record is None else '#' + record_id} (in {file.collection})"
            for file, record in matches
        ]
        raise AmbiguousNameError(
            f"{name} could be {some_of(full_names)}. Give the full name, or --collection."
        )
    return matches[0]


def _ends_in(file: StoredFile, path: str) -> bool:
    return file.location == path or file.location.endswith(f"/{PurePosixPath(path)}")
