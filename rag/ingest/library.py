"""What was ingested: showing it, deleting it, and following a folder that has moved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from rag.core.config.paths import located
from rag.core.documents import (
    Deleted,
    FileKey,
    Folder,
    Passage,
    StoredDocument,
    StoredFile,
    Version,
)
from rag.core.errors import AmbiguousNameError, NotFoundError
from rag.core.records import DOCUMENTS, Columns, Preview
from rag.core.tables import Table
from rag.graph.build.incremental_update import refresh_graph
from rag.ingest import readers
from rag.ingest.name_lookup import Named, resolve, resolve_file
from rag.ingest.page_preview import render_page, render_page_preview
from rag.ingest.readers.base import SourceFile
from rag.ingest.sources import is_folder
from rag.ingest.workers.parser_process import run_in_subprocess
from rag.tables.cells import as_tables
from rag.text.encoding import check_encoding, clean
from store import cells, documents, files, versions
from store.database import Cursor, Database
from store.graph import extractions
from store.support import conflicts


@dataclass(frozen=True)
class Library:
    """The stored files. A name is a file's path, the end of one, or a record's id."""

    _database: Database

    def files(self) -> list[StoredFile]:
        """List the ingested files."""
        with self._database.read() as cursor:
            return files.listing(cursor)

    def folders(self) -> list[Folder]:
        """List the folders that were ingested whole."""
        with self._database.read() as cursor:
            return files.folders(cursor)

    def deleted(self) -> list[Deleted]:
        """List what was deleted and not purged."""
        with self._database.read() as cursor:
            return files.deleted(cursor)

    def show(
        self, name: str, *, collection: str | None = None, limit: int | None = None
    ) -> list[StoredDocument]:
        """Return the indexed text and chunks of a record, or of the documents in a file."""
        with self._database.read() as cursor:
            named = resolve(cursor, name, collection)
            key = files.keys(cursor)[named.file_id]
            contents = documents.contents(cursor, list(_documents(cursor, named).values())[:limit])
        return [
            StoredDocument(
                name=each.document.record_id or key.path,
                title=each.document.title,
                text=each.document.text,
                collection=key.collection,
                location=key.location,
                chunks=tuple(each.chunks.values()),
            )
            for each in contents
        ]

    def tables(self, name: str, *, collection: str | None = None) -> list[Table]:
        """Return the tables of a record, or of a file's first document, as grids of text."""
        with self._database.read() as cursor:
            ids = list(_documents(cursor, resolve(cursor, name, collection)).values())
            return as_tables(cells.of_document(cursor, ids[0])) if ids else []

    def kinds(self) -> dict[str, str]:
        """Return the kind of each collection."""
        with self._database.read() as cursor:
            return files.collection_kinds(cursor)

    def kinds_held(self) -> set[str]:
        """Return the kinds of the collections, and of any file in one that has another."""
        with self._database.read() as cursor:
            return {*files.collection_kinds(cursor).values(), *documents.kinds(cursor)}

    def columns(self, name: str, *, collection: str | None = None) -> Columns | None:
        """Return the corrections to a file's columns, if any were made."""
        with self._database.read() as cursor:
            key = files.keys(cursor)[resolve_file(cursor, name, collection)]
            known = files.find(cursor, key)
        return known.columns if known else None

    def preview(
        self,
        name: str,
        content: bytes,
        *,
        kind: str = DOCUMENTS,
        columns: Columns | None = None,
        encoding: str | None = None,
    ) -> Preview:
        """Say how the rows of a CSV, Excel or JSON file would be read. Nothing is stored."""
        if encoding is not None:
            check_encoding(encoding)
        source = SourceFile(name, content, kind=kind, columns=columns, encoding=encoding)
        return run_in_subprocess(readers.preview, source)

    def versions(self, name: str, *, collection: str | None = None) -> list[Version]:
        """List a file's versions, latest first."""
        with self._database.read() as cursor:
            return versions.listing(cursor, resolve_file(cursor, name, collection))

    def original(
        self, name: str, *, collection: str | None = None, version: int | None = None
    ) -> bytes:
        """Return the bytes of a file as it was ingested: the latest version, or the one named."""
        with self._database.read() as cursor:
            known = versions.listing(cursor, resolve_file(cursor, name, collection))
            found = next((each for each in known if version in (None, each.number)), None)
            content = versions.content(cursor, found) if found else None
        if content is None:
            raise NotFoundError(f"The bytes of that version of {name} are not stored.")
        return content

    def page_image(
        self, passage: Passage, spans: Sequence[tuple[int, int]] = (), *, is_cut_out: bool = False
    ) -> bytes:
        """Draw a passage's page of its PDF as a PNG, with a box round it or round some spans.

        A cut-out has only the band of the page round that box.
        """
        with self._database.read() as cursor:
            named = resolve(cursor, passage.location, passage.collection)
            [stored, *_] = documents.contents(cursor, list(_documents(cursor, named).values())[:1])
        text, start = stored.document.text, passage.start
        start = start if text.startswith(passage.text, start) else text.find(passage.text)
        regions = [
            region
            for region in stored.document.regions
            for first, last in spans or [(0, len(passage.text))]
            if start >= 0 and region.start < start + last and start + first < region.end
        ]
        if not (regions and passage.is_in_pdf):
            raise NotFoundError(f"No page of {passage.document} as it is stored has that text.")
        source = SourceFile(
            passage.document, self.original(passage.location, collection=passage.collection)
        )
        return run_in_subprocess(
            partial(render_page_preview, regions, is_cut_out=is_cut_out), source
        )

    def page(self, name: str, number: int, *, collection: str | None = None) -> bytes:
        """Draw a page of a stored PDF as a PNG. Pages count from 1."""
        source = SourceFile(name, self.original(name, collection=collection))
        return run_in_subprocess(partial(render_page, number), source)

    def delete(self, name: str, *, collection: str | None = None) -> Deleted:
        """Delete a record or a file, and say what went."""
        with self._database.write() as cursor:
            named = resolve(cursor, name, collection)
            self._database.viewer.require_own(named.collection)
            gone = remove(cursor, named)
        refresh_graph(self._database)
        return gone

    def repoint(self, old: str | Path, new: str | Path) -> int:
        """Note that a folder has moved, and count its files. Nothing is read or embedded."""
        if not is_folder(located(new)):
            raise NotFoundError(f"There is no folder {new}.")
        before, after = (PurePosixPath(clean(located(each).as_posix())) for each in (old, new))
        with self._database.write() as cursor:
            keys = files.keys(cursor)
            moved = {
                id_: _moved(key, before, after)
                for id_, key in keys.items()
                if before in PurePosixPath(key.location).parents
            }
            if not moved:
                raise NotFoundError(f"No file came from {before}. `throughline list` lists them.")
            for key in moved.values():
                self._database.viewer.require_own(key.collection)
            taken = {(k.collection, k.location) for id_, k in keys.items() if id_ not in moved}
            if clash := next(
                (k for k in moved.values() if (k.collection, k.location) in taken), None
            ):
                raise AmbiguousNameError(f"{clash.location} is stored already. Delete it first.")
            renamed = {
                folder: replace(
                    folder, path=str(after / PurePosixPath(folder.path).relative_to(before))
                )
                for folder in files.folders(cursor)
                if PurePosixPath(folder.path).is_relative_to(before)
                and self._database.viewer.may_read(folder.collection)
            }
            files.move(cursor, moved, renamed)
        return len(moved)


def remove(cursor: Cursor, named: Named) -> Deleted:
    """Remove a file, or a record and with the last record its file. Attachments go with theirs."""
    stored, doomed = documents.in_file(cursor, named.file_id), _documents(cursor, named)
    is_whole = len(doomed) == len(stored)
    attached = 0
    if is_whole:
        holder = FileKey(named.collection, *named.location.rsplit("/", 1))
        for id_, key in reversed(files.inside(cursor, holder).items()):
            attached += remove(cursor, Named(id_, key.collection, key.location)).documents
        files.remove(cursor, named.file_id)
    else:
        documents.remove(cursor, list(doomed.values()))
        files.finish(cursor, named.file_id, None, "Records were deleted from it.")
    record, records = None if is_whole else named.record, tuple(filter(None, doomed))
    gone = Deleted(len(doomed), named.collection, named.location, named.file_id, record, records)
    files.note_deleted(cursor, gone)
    files.drop_stale_summaries(cursor)
    extractions.delete_orphans(cursor)
    conflicts.sweep(cursor)
    return replace(gone, documents=gone.documents + attached)


def _documents(cursor: Cursor, named: Named) -> dict[str | None, int]:
    stored = documents.in_file(cursor, named.file_id)
    return {record: state.id for record, state in stored.items() if named.record in (None, record)}


def _moved(key: FileKey, before: PurePosixPath, after: PurePosixPath) -> FileKey:
    source = PurePosixPath(key.source)
    if source.is_relative_to(before):
        return replace(key, source=str(after / source.relative_to(before)))
    return replace(
        key, source=str(after), path=str(PurePosixPath(key.location).relative_to(before))
    )
