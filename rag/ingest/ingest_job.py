"""The job that takes files in. A bad one is reported and never stops the others."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from rag.core.config.settings import Settings
from rag.core.documents import FileKey, Folder, OnProgress, Progress
from rag.core.errors import (
    ClusterError,
    ModelUnavailableError,
    PasswordError,
    StoreError,
    UnreadableFileError,
)
from rag.core.jobs import Job
from rag.graph.build.incremental_update import refresh_graph
from rag.ingest import library, readers
from rag.ingest.attachments import commit_with_attachments
from rag.ingest.embedders import Embedders
from rag.ingest.kinds import settle_kinds
from rag.ingest.name_lookup import Named
from rag.ingest.pipeline import FileOptions, IngestPipeline, PreparedFile
from rag.ingest.report import FileReport, IngestReport, Status
from rag.ingest.sources import IncomingFile, check_size, is_missing, is_name_taken
from rag.ingest.workers.bulk_mode import bulk_mode
from rag.ingest.workers.local import Workers
from rag.ingest.workers.prefetch import Prefetcher
from rag.ingest.workers.ray_cluster import RayCluster
from rag.jobs.run import JobRun
from rag.text.humanize import pluralize
from store import files, jobs, versions
from store.database import Database

_log = logging.getLogger(__name__)
_STORED = ("added", "updated", "unchanged", "copy", "partial")

_Ingest = Callable[[IncomingFile], FileReport]


@dataclass(frozen=True)
class IngestJob:
    """The handler of ingest tasks."""

    database: Database
    embedders: Embedders
    settings: Settings

    @bulk_mode()
    def __call__(self, run: JobRun) -> str:
        """Deal with each file that the job has not reached yet, and then link the names."""
        try:
            with self._ingesting(run) as ingest:
                for item in run.items():
                    started = time.perf_counter()
                    report, is_final = self._try_file(IncomingFile.of(item), run, ingest)
                    report = replace(report, seconds=round(time.perf_counter() - started, 3))
                    ok = report.status not in ("failed", "partial")
                    run.finish(asdict(report), ok=ok, keep_content=not (ok or is_final))
            run.report(Progress("Linking names", 1))
        finally:
            if run.ending != "queued":  # when the app is closing, the next start does this
                with self.database.write() as cursor:
                    for folder in run.arguments["folders"]:
                        files.add_folder(cursor, Folder(*folder))
                refresh_graph(self.database)
        return ""

    @contextmanager
    def _ingesting(self, run: JobRun) -> Iterator[_Ingest]:
        """Give the way to ingest each file in turn, while the next slow ones are prepared."""
        with self.database.write() as cursor:
            items = [(at, IncomingFile.of(x), ended) for at, x, ended in jobs.items(cursor, run.id)]
            coming = [file.key for _, file, _ in items if file.origin != "gone" and not file.error]
            shared = settle_kinds(cursor, coming, run.arguments["kind"])
        address = run.arguments.get("ray")
        with RayCluster(address, run.report) if address else nullcontext(Workers()) as workers:
            counts = Counter(file.key for _, file, _ in items)  # of two, the second needs the first
            left = [
                (at, file)
                for at, file, ended in items
                if not (ended or file.error or file.origin == "gone" or counts[file.key] > 1)
                and workers.works_ahead_on(file.key.path)
            ]
            places = {file.key: place for place, (_, file) in enumerate(left)}

            prepare = partial(self._prepare, run, shared, workers)

            def ingest(file: IncomingFile) -> FileReport:
                if file.key in places:
                    pipeline, prepared = ahead.take(places[file.key], run.report)
                else:
                    pipeline, prepared = prepare((None, file), run.report)
                return commit_with_attachments(replace(pipeline, on_progress=run.report), prepared)

            with Prefetcher(prepare, left, workers.files_at_once) as ahead:
                yield ingest

    def _prepare(
        self,
        run: JobRun,
        shared: Collection[str],
        workers: Workers,
        item: tuple[int | None, IncomingFile],
        on_progress: OnProgress,
    ) -> tuple[IngestPipeline, PreparedFile | FileReport]:
        """Prepare a file. Ahead of its turn, it comes with its position instead of its bytes."""
        position, file = item
        readers.format_of(file.key.path)  # before a file of no use is loaded
        if position is not None:
            with self.database.read() as cursor:
                [uploaded] = jobs.content(cursor, run.id, position) or [None]
            file = replace(file, content=uploaded)
        content, embedder = self._load(file), self.embedders.active()
        pipeline = IngestPipeline(self.database, embedder, self.settings, on_progress, workers)
        return pipeline, pipeline.prepare(file.key, content, _options(file, run, shared))

    def _try_file(
        self, file: IncomingFile, run: JobRun, ingest: _Ingest
    ) -> tuple[FileReport, bool]:
        """Return a file's outcome, and whether the same bytes would only fail again."""
        path = file.key.path
        if file.origin == "gone":
            return self._gone(file, remove=run.arguments["remove_gone"]), True
        unread: Status = "failed" if file.asked_for else "skipped"
        if file.error and not (file.asked_for and Path(file.path).is_file()):  # it may have come
            return FileReport(path, unread, message=file.error), True
        try:
            # Any folder has logos and photographs, and one with no text is no failure.
            if readers.format_of(path) != "image":
                unread = "failed"
            return ingest(file), False
        except UnreadableFileError as error:
            return FileReport(path, unread, message=str(error)), not isinstance(
                error, PasswordError
            )
        except (StoreError, ModelUnavailableError, ClusterError):
            raise
        except Exception as error:  # noqa: BLE001 - whatever it is, it costs only this file
            _log.exception("Could not ingest %s", path)
            message = f"{path} could not be indexed: {error!r}"
            return FileReport(path, "failed", message=message), False

    def _gone(self, file: IncomingFile, *, remove: bool) -> FileReport:
        key = file.key
        if not is_missing(key):
            return FileReport(key.path, "skipped", message=f"{key.path} is back. Sync again.")
        if not remove:
            return FileReport(key.path, "gone", message="It is no longer in the folder.")
        with self.database.write() as cursor:
            known = files.find(cursor, key)
            named = known and Named(known.id, key.collection, key.location)
            documents = library.remove(cursor, named).documents if named else 0
        return FileReport(key.path, "removed", documents)

    def _load(self, file: IncomingFile) -> bytes:
        name = file.key.path
        if file.origin == "stored":
            with self.database.read() as cursor:
                known = files.find(cursor, file.key)
                content = known and versions.content(cursor, versions.listing(cursor, known.id)[0])
            if content is None:
                raise UnreadableFileError(f"No original of {name} is stored. Add the file again.")
            return content
        if file.origin == "upload":
            if file.content is None:
                raise UnreadableFileError(f"The bytes of {name} were not kept. Upload it again.")
            with self.database.read() as cursor:
                if is_name_taken(cursor, file):
                    raise UnreadableFileError(
                        f"Another {name} has been uploaded since, and was kept. "
                        "Upload this one again."
                    )
            return file.content
        path = Path(file.path)
        try:
            if path.exists() and not path.is_file():
                raise UnreadableFileError(f"{name} is not an ordinary file.")
            check_size(name, path.stat().st_size, self.settings.ingest)
            return path.read_bytes()
        except OSError as error:
            raise UnreadableFileError(f"Cannot read {name}: {error.strerror}.") from None


def _options(file: IncomingFile, run: JobRun, shared: Collection[str]) -> FileOptions:
    chosen = {name: run.arguments[name] for name in ("kind", "chunking", "columns", "reembed")}
    return FileOptions(
        **chosen,
        encoding=run.arguments.get("encoding"),  # a job stored by an earlier release has none
        password=run.secret,
        is_stored=file.origin == "stored",
        is_kind_shared=file.key.collection in shared,
    )


def report_of(database: Database, job: Job) -> IngestReport:
    """Gather the outcomes of an ingest's files so far."""
    with database.read() as cursor:
        items = jobs.items(cursor, job.id)
        keys = [FileKey(*item.detail["key"]) for _, item, _ in items]
        listed = files.listing(cursor, files.ids_of(cursor, keys))
    stored, reports = {(file.collection, file.location): file for file in listed}, []
    for key, (_, _, outcome) in zip(keys, items, strict=True):
        report = FileReport(**outcome) if outcome else FileReport(key.path, "waiting")
        report = replace(report, collection=key.collection, location=key.location)
        file = stored.get((key.collection, key.location))
        if (
            file
            and not (outcome or file.is_whole or job.is_active)
            and file.ingested_at > job.created_at
        ):
            rest = f"Stopped with {pluralize(file.documents, 'document')} in. Retry adds the rest."
            report = replace(
                report, status="partial", documents=file.documents, chunks=file.chunks, message=rest
            )
        if file and report.status in _STORED:
            report = replace(report, pages=file.pages, entities=file.entities, version=file.version)
        reports.append(report)
    return IngestReport(tuple(reports), job.seconds, job.id)
