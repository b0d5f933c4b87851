"""The operations on files, jobs and backups."""

from rag.core.documents import Stats
from rag.core.jobs import INGEST, Job, Task
from rag.maintenance.backups import backup_folder
from rag.maintenance.reports import Backup
from rag.serve.auth.access import role_to_steer
from rag.serve.messages import library as m
from rag.serve.operations.base import Operations, route


class LibraryService(Operations):
    """The part of the Service that looks after what is stored."""

    @route("POST /ingest", "user")
    def ingest(self, request: m.IngestRequest) -> m.IngestReply:
        """Ingest files and folders."""
        if request.ray is not None:  # a cluster gets the documents, and its replies are trusted
            self._caller.require("admin")
        for path in request.paths:
            self._caller.reach(path)
        task = self._workbench.tasks.ingest(**request.model_dump(exclude={"background"}))
        return self._take_in(self._caller.reach_files(task), request.background)

    def upload(self, contents: list[tuple[str, bytes]], request: m.UploadRequest) -> m.IngestReply:
        """Ingest pairs of name and bytes."""
        options = request.model_dump(include=m.UploadRequest.model_fields.keys() - {"background"})
        task = self._workbench.tasks.upload(contents, **options)
        return self._take_in(task, request.background)

    @route("POST /preview", "user")
    def preview(self, request: m.PreviewRequest) -> m.PreviewReply:
        """Say how the rows of a CSV, Excel or JSON file would be read. Nothing is stored."""
        columns, kind, records, notes = self._workbench.library.preview(**dict(request))
        return m.PreviewReply(columns=columns, kind=kind, records=records, warnings=notes)

    @route("POST /sync", "user")
    def sync(self, request: m.SyncRequest) -> m.IngestReply:
        """Ingest again every folder that was ingested whole."""
        task = self._workbench.tasks.sync(**request.model_dump(exclude={"background"}))
        return self._take_in(self._caller.reach_files(task), request.background)

    @route("POST /rechunk", "user")
    def rechunk(self, request: m.RechunkRequest) -> m.IngestReply:
        """Index a file again from its stored original."""
        options = request.model_dump(exclude={"name"})
        return self._take_in(self._workbench.tasks.reindex(request.name, **options))

    @route("POST /reembed", "admin")
    def reembed(self, request: m.ReembedRequest) -> Job:
        """Switch to another embedding model. Searches use the old one until that ends."""
        return self._workbench.reembed(request.model, on_progress=self._on_progress)

    @route("GET /documents", "readonly")
    def files(self) -> m.ListReply:
        """List the ingested files."""
        return m.ListReply(files=self._workbench.files())

    @route("GET /documents/{name:path}", "readonly")
    def show(self, request: m.NameRequest) -> m.ShowReply:
        """Return the indexed text of a file or a record."""
        return m.ShowReply(documents=self._workbench.show(**request.model_dump()))

    @route("GET /versions/{name:path}", "readonly")
    def versions(self, request: m.NameRequest) -> m.VersionsReply:
        """List a file's versions."""
        return m.VersionsReply(versions=self._workbench.library.versions(**request.model_dump()))

    @route("DELETE /documents/{name:path}", "user")
    def delete(self, request: m.DeleteRequest) -> m.DeleteReply:
        """Delete or purge a file or a record."""
        if request.purge:
            purged = self._workbench.purge(request.name, collection=request.collection)
            gone, notes = purged.deleted[-1], purged.notes
        else:
            gone, notes = self._workbench.delete(request.name, collection=request.collection), ()
        return m.DeleteReply(
            deleted=gone.documents, location=gone.location, record=gone.record, warnings=notes
        )

    @route("POST /repoint", "user")
    def repoint(self, request: m.RepointRequest) -> m.RepointReply:
        """Follow a folder that has moved."""
        new = self._caller.reach(request.new)
        return m.RepointReply(files=self._workbench.library.repoint(request.old, new))

    @route("GET /stats", "readonly")
    def stats(self) -> Stats:
        """Count what the knowledge base holds."""
        return self._workbench.stats()

    @route("GET /jobs", "readonly")
    def jobs(self) -> m.JobsReply:
        """List the latest jobs."""
        return m.JobsReply(jobs=self._workbench.jobs.listing())

    @route("GET /jobs/{id}", "readonly")
    def job(self, request: m.JobRequest) -> m.JobReply:
        """Say how a job stands."""
        job = self._workbench.jobs.get(request.id)
        files = self._workbench.report(job.id).files if job.name == INGEST else ()
        return m.JobReply(job=job, files=files)

    @route("POST /jobs/cancel", "user")
    def cancel_job(self, request: m.JobRequest) -> Job:
        """Stop a job. What it has finished stays."""
        self._workbench.jobs.cancel(self._may_steer(request.id))
        return self._workbench.jobs.wait(request.id)

    @route("POST /jobs/retry", "user")
    def retry_job(self, request: m.RetryRequest) -> Job:
        """Do what a job failed at or did not reach, and wait for it."""
        self._workbench.jobs.retry(self._may_steer(request.id), password=request.password)
        return self._workbench.jobs.wait(request.id, self._on_progress)

    @route("POST /check", "admin")
    def check(self, request: m.CheckRequest) -> m.CheckReply:
        """Verify the indexes against the chunks."""
        found = self._workbench.check(repair=request.repair, on_progress=self._on_progress)
        return m.CheckReply(
            ok=found.ok, chunks=found.chunks, problems=found.problems, warnings=found.notes
        )

    @route("POST /backup", "admin")
    def backup(self, request: m.BackupRequest) -> Backup:
        """Back up to a new file."""
        return self._workbench.backups.make(request.file and self._of_backups(request.file))

    @route("POST /restore", "admin")
    def restore(self, request: m.RestoreRequest) -> m.RestoreReply:
        """Go back to a backup, keeping the file that it replaces."""
        return m.RestoreReply(replaced=self._workbench.restore(self._of_backups(request.file)))

    @route("POST /export", "admin")
    def export(self, request: m.ExportRequest) -> m.ExportReply:
        """Write the tables as JSONL, Parquet or CSV."""
        folder = self._of_backups(request.folder)
        return m.ExportReply(files=self._workbench.backups.export(folder, request.format))

    def _may_steer(self, job: int) -> int:
        self._caller.require(role_to_steer(self._workbench.jobs.get(job)))
        return job

    def _of_backups(self, path: str) -> str:
        return self._caller.reach(path, backup_folder(self._workbench.settings))

    def _take_in(self, task: Task, in_background: bool = False) -> m.IngestReply:
        jobs = self._workbench.jobs
        job = jobs.submit(task) if in_background else jobs.run(task, self._on_progress).id
        reply = m.IngestReply.of(self._workbench.report(job))
        return reply.model_copy(update={"ok": True}) if in_background else reply
