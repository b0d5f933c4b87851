"""The operations on files, jobs and backups."""

from rag.core.documents import Stats
from rag.core.jobs import Job, Task
from rag.serve.messages import library as m
from rag.serve.service.operations import Operations
from rag.upkeep.reports import Backup


class LibraryService(Operations):
    """The part of the Service that looks after what is stored."""

    def ingest(self, request: m.IngestRequest) -> m.IngestReply:
        """Ingest files and folders."""
        return self._take_in(self._workbench.tasks.ingest(**request.model_dump()))

    def preview(self, request: m.PreviewRequest) -> m.PreviewReply:
        """Say how the rows of a CSV, Excel or JSON file would be read. Nothing is stored."""
        columns, kind, records, notes = self._workbench.library.preview(**dict(request))
        return m.PreviewReply(columns=columns, kind=kind, records=records, warnings=notes)

    def sync(self, request: m.SyncRequest) -> m.IngestReply:
        """Ingest again every folder that was ingested whole."""
        return self._take_in(self._workbench.tasks.sync(**request.model_dump()))

    def rechunk(self, request: m.RechunkRequest) -> m.IngestReply:
        """Index a file again from its stored original."""
        options = request.model_dump(exclude={"name"})
        return self._take_in(self._workbench.tasks.reindex(request.name, **options))

    def reembed(self, request: m.ReembedRequest) -> Job:
        """Switch to another embedding model. Searches use the old one until that ends."""
        return self._workbench.reembed(request.model, on_progress=self._on_progress)

    def files(self) -> m.ListReply:
        """List the ingested files."""
        return m.ListReply(files=self._workbench.files())

    def show(self, request: m.NameRequest) -> m.ShowReply:
        """Return the indexed text of a file or a record."""
        return m.ShowReply(documents=self._workbench.show(**request.model_dump()))

    def versions(self, request: m.NameRequest) -> m.VersionsReply:
        """List a file's versions."""
        return m.VersionsReply(versions=self._workbench.library.versions(**request.model_dump()))

    def delete(self, request: m.DeleteRequest) -> m.DeleteReply:
        """Delete or purge a file or a record."""
        if not request.purge:
            gone = self._workbench.delete(request.name, collection=request.collection)
            return m.DeleteReply(deleted=gone.documents, location=gone.location)
        purged = self._workbench.purge(request.name, collection=request.collection)
        last = purged.deleted[-1]
        return m.DeleteReply(deleted=last.documents, location=last.location, warnings=purged.notes)

    def repoint(self, request: m.RepointRequest) -> m.RepointReply:
        """Follow a folder that has moved."""
        return m.RepointReply(files=self._workbench.library.repoint(request.old, request.new))

    def stats(self) -> Stats:
        """Count what the knowledge base holds."""
        return self._workbench.stats()

    def jobs(self) -> m.JobsReply:
        """List the latest jobs."""
        return m.JobsReply(jobs=self._workbench.jobs.listing())

    def cancel_job(self, request: m.JobRequest) -> Job:
        """Stop a job. What it has finished stays."""
        self._workbench.jobs.cancel(request.id)
        return self._workbench.jobs.wait(request.id)

    def retry_job(self, request: m.JobRequest) -> Job:
        """Do what a job failed at or did not reach, and wait for it."""
        self._workbench.jobs.retry(request.id, password=request.password)
        return self._workbench.jobs.wait(request.id, self._on_progress)

    def check(self, request: m.CheckRequest) -> m.CheckReply:
        """Verify the indexes against the chunks."""
        found = self._workbench.check(repair=request.repair, on_progress=self._on_progress)
        return m.CheckReply(
            ok=found.ok, chunks=found.chunks, problems=found.problems, warnings=found.notes
        )

    def backup(self, request: m.BackupRequest) -> Backup:
        """Back up to a new file."""
        return self._workbench.backups.make(request.file)

    def restore(self, request: m.RestoreRequest) -> m.RestoreReply:
        """Go back to a backup, keeping the file that it replaces."""
        return m.RestoreReply(replaced=self._workbench.restore(request.file))

    def export(self, request: m.ExportRequest) -> m.ExportReply:
        """Write the tables as JSONL or Parquet."""
        return m.ExportReply(files=self._workbench.backups.export(request.folder, request.format))

    def _take_in(self, task: Task) -> m.IngestReply:
        job = self._workbench.jobs.run(task, self._on_progress)
        return m.IngestReply.of(self._workbench.report(job.id))
