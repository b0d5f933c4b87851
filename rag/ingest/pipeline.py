"""Reading, indexing and committing files. A document is never half in."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from rag.core.documents import Document, FileKey, OnProgress, Progress
from rag.core.errors import StoreError, UnreadableFileError
from rag.core.settings import IngestSettings
from rag.graph.linking import refresh_graph
from rag.ingest import readers
from rag.ingest.indexing import Indexer
from rag.ingest.readers.reading import Reading, Source
from rag.ingest.report import FileReport, IngestReport, Status
from rag.ingest.sources import Incoming
from store import documents, files, vectors
from store.database import Database

_log = logging.getLogger(__name__)
_DOCUMENTS_PER_TRANSACTION = 256


@dataclass(frozen=True)
class Ingestion:
    """One run over some files."""

    database: Database
    indexer: Indexer
    settings: IngestSettings
    kind: str | None
    password: str | None
    on_progress: OnProgress

    def run(self, incoming: Sequence[Incoming]) -> IngestReport:
        """Ingest each file; a bad one is reported and never stops the others."""
        started, reports = time.perf_counter(), []
        try:
            for done, file in enumerate(incoming):
                on_share = partial(self._report, file.key.path, done, len(incoming))
                on_share(0)
                reports.append(self._try_file(file, on_share))
            self.on_progress(Progress("Linking names", 1.0))
        finally:
            refresh_graph(self.database)
        return IngestReport(tuple(reports), time.perf_counter() - started)

    def _report(self, path: str, done: int, total: int, share: float) -> None:
        self.on_progress(Progress(f"{path} ({done + 1} of {total})", (done + share) / total))

    def _try_file(self, file: Incoming, on_share: Callable[[float], None]) -> FileReport:
        path = file.key.path
        unread: Status = "failed" if file.asked_for else "skipped"
        if file.error:
            return FileReport(path, unread, message=file.error)
        try:
            readers.reader_for(path)
        except UnreadableFileError as error:
            return FileReport(path, unread, message=str(error))
        try:
            return self._ingest(file.key, file.load(), on_share)
        except UnreadableFileError as error:
            return FileReport(path, "failed", message=str(error))
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001 - whatever it is, it costs only this file
            _log.exception("Could not ingest %s", path)
            return FileReport(path, "failed", message=f"{path} could not be indexed: {error!r}")

    def _ingest(
        self, key: FileKey, content: bytes, on_share: Callable[[float], None]
    ) -> FileReport:
        digest = self.indexer.digest(content)
        with self.database.read() as cursor:
            known = files.find(cursor, key)
            stored = documents.in_file(cursor, known[0]) if known else {}
            same_kind = self.kind in (None, files.collection_kinds(cursor).get(key.collection))
        if known and known[1] == digest and same_kind:
            return FileReport(key.path, "unchanged")

        reading = readers.read(Source(key.path, content, self.settings, self.password))
        if reading.is_damaged and stored:
            raise UnreadableFileError(
                f"{key.path} is damaged, so the version stored earlier was kept. To replace it "
                "with what can be read, delete it first."
            )
        unchanged = {state.digest for state in stored.values()}
        changed = [each for each in reading.documents if self.indexer.digest(each) not in unchanged]
        chunks, file_id = 0, None
        for batch, on_batch_share in _batches(changed, on_share):
            indexed = self.indexer.index(batch, key.path, on_batch_share)
            chunks += sum(len(each.chunks) for each in indexed)
            with self.database.write() as cursor:
                if vectors.active_model(cursor) is None:
                    vectors.activate(cursor, vectors.create(cursor, self.indexer.embedder.model))
                file_id = file_id or files.save(cursor, key, content, kind=self.kind)
                replaced = [stored[each.record_id].id for each in batch if each.record_id in stored]
                documents.remove(cursor, replaced)
                documents.add(cursor, file_id, indexed)
        assert file_id is not None
        self._finish(file_id, digest, reading)
        status: Status = "partial" if reading.problems else "updated" if known else "added"
        message = " ".join([*reading.problems, *reading.remarks])
        return FileReport(key.path, status, len(changed), chunks, message)

    def _finish(self, file_id: int, digest: str, reading: Reading) -> None:
        """Drop records that left the file, unless they may be in a part that was unreadable."""
        if reading.problems:
            return
        present = {document.record_id for document in reading.documents}
        with self.database.write() as cursor:
            stored = documents.in_file(cursor, file_id)
            documents.remove(cursor, [stored[gone].id for gone in stored.keys() - present])
            files.set_digest(cursor, file_id, digest)


def _batches(
    changed: Sequence[Document], on_share: Callable[[float], None]
) -> Iterator[tuple[Sequence[Document], Callable[[float], None]]]:
    """Yield one batch at least, each with a way to report its share of the whole file."""

    def report(start: int, size: int, share: float) -> None:
        on_share((start + share * size) / len(changed))

    for start in range(0, max(1, len(changed)), _DOCUMENTS_PER_TRANSACTION):
        batch = changed[start : start + _DOCUMENTS_PER_TRANSACTION]
        yield batch, partial(report, start, len(batch))
