"""The operations that add, show and delete files."""

from collections.abc import Iterable, Sequence
from typing import Unpack

from rag.core.config.paths import DEMO_FOLDER, located
from rag.core.documents import Deleted, Folder, Stats, StoredFile
from rag.core.jobs import Task
from rag.core.records import Columns
from rag.core.tables import Table
from rag.ingest.readers import has_rows
from rag.ingest.report import FileReport
from rag.ingest.sources import IncomingFile, is_folder
from rag.ingest.tasks import IngestOptions
from rag.ingest.virus_scan import require_clean
from rag.maintenance.reports import Purged
from rag.serve.messages import library as m
from rag.serve.operations.base import Operations, operation


class LibraryService(Operations):
    """The part of the Service that looks after what is stored."""

    TAG = "library"

    @operation("user", "POST /ingest")
    def ingest(self, request: m.IngestRequest) -> m.IngestReply:
        """Ingest files and folders.

        Args:
            request: The paths, and how to read them.

        Returns:
            What became of each file. A bad file is reported, not raised.

        Raises:
            ForbiddenError: A path lies outside the server's folders.
        """
        if request.ray is not None:  # a cluster gets the documents, and its replies are trusted
            self.caller.require("admin")
        for path in request.paths:
            self.caller.checked_path(path)
        task = self._workbench.tasks.ingest(**request.model_dump(exclude={"background"}))
        return self._run_ingest(self.caller.checked_ingest(task), request.background)

    @operation("user")
    def upload(
        self,
        contents: list[tuple[str, bytes]],
        request: m.UploadRequest,
        columns: Columns | None = None,
    ) -> m.IngestReply:
        """Ingest files that were sent.

        Args:
            contents: Each file's name and bytes.
            request: How to read them.
            columns: Corrections to the roles of their columns.

        Returns:
            What became of each file. A bad file is reported, not raised.
        """
        options = request.model_dump(include=m.UploadRequest.model_fields.keys() - {"background"})
        if "collection" not in request.model_fields_set and self.viewer.own_collections:
            options["collection"] = self.viewer.own_collections[0]
        task = self._workbench.tasks.upload(contents, columns=columns, **options)
        return self._run_ingest(task, request.background)

    @operation("user")
    def load_demo(self, collection: str) -> m.IngestReply:
        """Ingest the demo's documents, which need not lie in the server's folders.

        Args:
            collection: Where to put them.

        Returns:
            What became of each file.
        """
        documents = DEMO_FOLDER / "documents"
        return self._run_ingest(self._workbench.tasks.ingest(documents, collection=collection))

    @operation("readonly")
    def can_preview(self, name: str) -> bool:
        """Tell whether a file is of a format that has rows for `preview` to read.

        Args:
            name: The file's name.

        Returns:
            True for CSV, Excel, JSON and the like.
        """
        return has_rows(name)

    @operation("user", "POST /preview")
    def preview(self, request: m.PreviewRequest) -> m.PreviewReply:
        """Say how the rows of a CSV, Excel or JSON file would be read. Nothing is stored.

        Args:
            request: The file, and any corrections to its columns.

        Returns:
            Each column's role, and the kind and number of the records.

        Raises:
            UnreadableFileError: The file cannot be read in that way.
        """
        require_clean(request.name, request.content, self.settings.ingest.clamd)
        columns, kind, records, notes = self._workbench.library.preview(**dict(request))
        return m.PreviewReply(columns=columns, kind=kind, records=records, warnings=notes)

    @operation("user", "POST /sync")
    def sync(self, request: m.SyncRequest) -> m.IngestReply:
        """Ingest again every folder that was ingested whole.

        Args:
            request: The collection, and whether to delete what has left its folders.

        Returns:
            What became of each file.

        Raises:
            NotFoundError: There is no such folder.
        """
        task = self._workbench.tasks.sync(**request.model_dump(exclude={"background"}))
        return self._run_ingest(self.caller.checked_ingest(task), request.background)

    @operation("user", "POST /watch")
    def watch(self, request: m.WatchRequest) -> m.WatchReply:
        """Start or stop watching a folder, whose files are then ingested as they change.

        Args:
            request: The folder and its collection.

        Returns:
            The folders that are watched.

        Raises:
            NotFoundError: There is no such folder.
            ForbiddenError: It lies outside the server's folders.
        """
        self.viewer.require_own(request.collection)
        watch = self._workbench.watch
        change = watch.remove if request.stop else watch.add
        change(self.caller.checked_path(request.path), collection=request.collection)
        return m.WatchReply(folders=self.watched_folders())

    @operation("readonly")
    def watched_folders(self) -> list[Folder]:
        """List the folders whose files are ingested as they change.

        Returns:
            Each folder's collection and path.
        """
        return [x for x in self._workbench.watch.folders() if self.viewer.may_read(x.collection)]

    @operation("user")
    def remove_gone(self, gone: Iterable[FileReport]) -> m.IngestReply:
        """Delete the files that a sync reported as gone, unless they are back.

        Args:
            gone: Those rows of its report.

        Returns:
            What became of each file.
        """
        return self._run_ingest(self._workbench.tasks.remove_gone(gone))

    @operation("user", "POST /rechunk")
    def rechunk(self, request: m.RechunkRequest) -> m.IngestReply:
        """Index a file again from its stored original.

        Args:
            request: The file, and how to read it this time.

        Returns:
            What became of it.

        Raises:
            NotFoundError: There is no such file.
            AmbiguousNameError: The name fits several files.
        """
        return self.rechunk_files([request.name], **request.model_dump(exclude={"name"}))

    @operation("user")
    def rechunk_files(
        self,
        files: Sequence[str | StoredFile],
        *,
        collection: str | None = None,
        **options: Unpack[IngestOptions],
    ) -> m.IngestReply:
        """Index several files again from their stored originals, as one job.

        Args:
            files: The files, or their names.
            collection: Where to look the names up.
            **options: How to read them, if not as before.

        Returns:
            What became of each file.
        """
        task = self._workbench.tasks.reindex(files, collection=collection, **options)
        return self._run_ingest(task)

    @operation("readonly", "GET /documents")
    def files(self) -> m.ListReply:
        """List the ingested files.

        Returns:
            The files, with their counts.
        """
        return m.ListReply(files=self._workbench.files())

    @operation("readonly")
    def folders(self) -> dict[Folder, bool]:
        """List the folders that were ingested whole.

        Returns:
            For each, whether it is still there.
        """
        return {each: is_folder(located(each.path)) for each in self._workbench.library.folders()}

    @operation("readonly")
    def collection_kinds(self) -> dict[str, str]:
        """List the collections.

        Returns:
            The kind of each, by its name.
        """
        return self._workbench.library.kinds()

    @operation("readonly", "GET /documents/{name:path}")
    def show(self, request: m.NameRequest, limit: int | None = None) -> m.ShowReply:
        """Return the indexed text of a file or a record.

        Args:
            request: Its name.
            limit: The most documents to return.

        Returns:
            Each document's text and chunks.

        Raises:
            NotFoundError: Nothing has that name.
            AmbiguousNameError: The name fits several files.
        """
        library = self._workbench.library
        documents = library.show(request.name, collection=request.collection, limit=limit)
        return m.ShowReply(documents=documents)

    @operation("readonly", "GET /versions/{name:path}")
    def versions(self, request: m.NameRequest) -> m.VersionsReply:
        """List a file's versions.

        Args:
            request: Its name.

        Returns:
            The versions, latest first.

        Raises:
            NotFoundError: There is no such file.
        """
        return m.VersionsReply(versions=self._workbench.library.versions(**request.model_dump()))

    @operation("readonly")
    def tables(self, file: StoredFile) -> list[Table]:
        """Return a file's tables.

        Args:
            file: The file.

        Returns:
            Each table as a grid of text.
        """
        return self._workbench.library.tables(file.location, collection=file.collection)

    @operation("readonly")
    def original(self, file: StoredFile, version: int | None = None) -> bytes:
        """Return a file as it was ingested.

        Args:
            file: The file.
            version: Its number, or None for the latest.

        Returns:
            Its bytes.

        Raises:
            NotFoundError: That version is not kept.
        """
        library = self._workbench.library
        return library.original(file.location, collection=file.collection, version=version)

    @operation("readonly")
    def original_page(self, file: StoredFile, number: int) -> bytes:
        """Draw a page of a stored PDF.

        Args:
            file: The file.
            number: The page, from 1.

        Returns:
            A PNG.

        Raises:
            UnreadableFileError: It has no such page, or needs a password.
        """
        return self._workbench.library.page(file.location, number, collection=file.collection)

    @operation("readonly")
    def corrected_columns(self, file: StoredFile) -> Columns | None:
        """Return the corrections that were made to a file's columns.

        Args:
            file: The file.

        Returns:
            The corrections, or None if there are none.
        """
        return self._workbench.library.columns(file.location, collection=file.collection)

    @operation("user", "DELETE /documents/{name:path}")
    def delete(self, request: m.DeleteRequest) -> m.DeleteReply:
        """Delete or purge a file or a record.

        Args:
            request: Its name, and whether to purge it.

        Returns:
            What was deleted, and where purged text remains.

        Raises:
            NotFoundError: Nothing has that name.
            AmbiguousNameError: The name fits several files.
        """
        if request.purge:
            purged = self.purge([request.name], request.collection)
            gone, notes = purged.deleted[-1], purged.notes
        else:
            gone, notes = self._workbench.delete(request.name, collection=request.collection), ()
        return m.DeleteReply(
            deleted=gone.documents, location=gone.location, record=gone.record, warnings=notes
        )

    @operation("user")
    def purge(self, names: Iterable[str], collection: str | None) -> Purged:
        """Delete files or records if need be, and clear their text from the database.

        Args:
            names: What to purge. The database is rewritten once for all of them.
            collection: Where to look the names up.

        Returns:
            What was cleared, and where the text remains.

        Raises:
            NotFoundError: Nothing has such a name.
        """
        return self._workbench.purge(*names, collection=collection)

    @operation("readonly")
    def deleted(self) -> list[Deleted]:
        """List what was deleted and not purged.

        Returns:
            The files and records that old answers may still quote.
        """
        return self._workbench.library.deleted()

    @operation("user", "POST /repoint")
    def repoint(self, request: m.RepointRequest) -> m.RepointReply:
        """Follow a folder that has moved.

        Args:
            request: Its old path and its new one.

        Returns:
            How many files moved.

        Raises:
            NotFoundError: No file came from the old path.
        """
        new = self.caller.checked_path(request.new)
        return m.RepointReply(files=self._workbench.library.repoint(request.old, new))

    @operation("readonly", "GET /stats")
    def stats(self) -> Stats:
        """Count what the knowledge base holds.

        Returns:
            The counts, and the embedding model.
        """
        return self._workbench.stats()

    def _run_ingest(self, task: Task, background: bool = False) -> m.IngestReply:
        for item in task.items:
            self.viewer.require_own(IncomingFile.of(item).key.collection)
        job = self._run(task, background=background)
        reply = m.IngestReply.of(self._workbench.report(job.id))
        return reply.model_copy(update={"ok": True}) if background else reply
