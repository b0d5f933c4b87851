"""The operations on the database file as a whole."""

from rag.core.jobs import Job
from rag.maintenance.backups import backup_folder
from rag.maintenance.reports import Backup
from rag.serve.messages import library as m
from rag.serve.operations.base import Operations, operation


class MaintenanceService(Operations):
    """The part of the Service that checks, backs up, exports and re-embeds."""

    TAG = "library"

    @operation("admin", "POST /reembed")
    def reembed(self, request: m.ReembedRequest) -> Job:
        """Switch to another embedding model. Searches use the old one until that ends.

        Args:
            request: The model.

        Returns:
            The job.

        Raises:
            ModelUnavailableError: The model cannot be loaded.
        """
        return self._run(self._workbench.tasks.switch_model(request.model))

    @operation("readonly")
    def collections_not_in_english(self) -> dict[str, str]:
        """Name the language of each collection that would gain from the multilingual models."""
        return self._workbench.multilingual.wanted_by()

    @operation("admin", "POST /multilingual")
    def use_multilingual_models(self) -> Job:
        """Re-embed with the multilingual model, and then use the multilingual cross-encoder."""
        return self._run(self._workbench.multilingual.choose(self._workbench.tasks))

    @operation("admin", "POST /check")
    def check(self, request: m.CheckRequest) -> m.CheckReply:
        """Verify the indexes against the chunks.

        Args:
            request: Whether to repair them.

        Returns:
            The problems, each with its remedy.
        """
        found = self._workbench.check(repair=request.repair, on_progress=self.on_progress)
        return m.CheckReply(
            ok=found.ok, chunks=found.chunks, problems=found.problems, warnings=found.notes
        )

    @operation("admin", "GET /backups")
    def backups(self) -> m.BackupsReply:
        """List the backups in the backup folder.

        Returns:
            The folder, and its backups newest first.
        """
        folder = backup_folder(self._workbench.settings)
        return m.BackupsReply(folder=folder, backups=self._workbench.backups.listing())

    @operation("admin", "POST /backup")
    def backup(self, request: m.BackupRequest) -> Backup:
        """Back up to a new file.

        Args:
            request: The file, if not one in the backup folder.

        Returns:
            The backup's path and size.

        Raises:
            WrongPathError: The file exists, or cannot be written.
        """
        return self._workbench.backups.make(request.file and self._checked_path(request.file))

    @operation("admin", "POST /restore")
    def restore(self, request: m.RestoreRequest) -> m.RestoreReply:
        """Go back to a backup, keeping the file that it replaces.

        Args:
            request: The backup.

        Returns:
            Where the replaced file is kept.

        Raises:
            JobError: A job is running.
        """
        return m.RestoreReply(replaced=self._workbench.restore(self._checked_path(request.file)))

    @operation("admin", "POST /export")
    def export(self, request: m.ExportRequest) -> m.ExportReply:
        """Write the tables as JSONL, Parquet or CSV.

        Args:
            request: A new or empty folder, and the format.

        Returns:
            The number of rows in each file.

        Raises:
            WrongPathError: The folder is not empty, or cannot be written.
        """
        folder = self._checked_path(request.folder)
        return m.ExportReply(files=self._workbench.backups.export(folder, request.format))

    def _checked_path(self, path: str) -> str:
        """These operations may use the backup folder as well as the server's folders."""
        return self.caller.checked_path(path, backup_folder(self._workbench.settings))
