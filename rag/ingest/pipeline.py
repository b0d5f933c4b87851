"""Reading, indexing and committing one file. A document is never half in."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from rag.core.config.settings import Chunking, Settings
from rag.core.documents import Document, FileKey, Floats, IndexedDocument, OnProgress, Progress
from rag.core.errors import UnreadableFileError
from rag.core.records import CATALOGUE, DOCUMENTS, Columns
from rag.ingest.chunking.llm_splitter import split_into_entries
from rag.ingest.indexer import Indexer
from rag.ingest.readers import has_rows
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.report import FileReport, Status
from rag.ingest.workers.local import Workers
from rag.ingest.workers.prefetch import Prefetcher
from rag.models.embedder import Embedder
from rag.models.llm import Llm
from rag.text.humanize import list_some
from rag.text.typed_values import field_name
from store import documents, files, versions
from store.database import Cursor, Database
from store.index import vectors

_DOCUMENTS_PER_TRANSACTION = 256
_READING = 0.3  # of a file's progress


@dataclass(frozen=True)
class FileOptions:
    """How to ingest one file. If it `is_stored`, its bytes are the stored original.

    Its `kind` is that of its whole collection if `is_kind_shared`.
    """

    kind: str | None = None
    chunking: Chunking | None = None
    columns: Columns | None = None
    encoding: str | None = None
    reembed: bool = False
    password: str | None = None
    is_stored: bool = False
    is_kind_shared: bool = True
    inherited: tuple[str, ...] = ()  # the columns whose corrections were made earlier


Batch = tuple[list[IndexedDocument], int]  # with the number of chunks that had to be embedded


@dataclass(frozen=True)
class PreparedFile:
    """A file that has been read, and if its `changed` documents make one batch, `indexed`."""

    key: FileKey
    content: bytes
    options: FileOptions
    indexer: Indexer
    digest: str
    reading: ReadResult
    known: files.FileState | None
    had_documents: bool
    changed: list[Document]
    seconds: float = 0  # that preparing it took
    indexed: Batch | None = None


@dataclass(frozen=True)
class IngestPipeline:
    """Takes a file from bytes to rows."""

    database: Database
    embedder: Embedder
    settings: Settings
    on_progress: OnProgress
    workers: Workers = field(default_factory=Workers)

    def ingest(self, key: FileKey, content: bytes, options: FileOptions) -> FileReport:
        """Index what has changed in a file, or raise an UnreadableFileError and change nothing."""
        return self.commit(self.prepare(key, content, options))

    def prepare(
        self, key: FileKey, content: bytes, options: FileOptions
    ) -> PreparedFile | FileReport:
        """Do what can be done before a file's turn to be written. An unchanged one is done."""
        started = time.perf_counter()
        with self.database.read() as cursor:
            known = files.find(cursor, key)
            stored = documents.in_file(cursor, known.id) if known else {}
            kind = files.collection_kinds(cursor).get(key.collection, DOCUMENTS)
        if known:
            kind, options = known.kind or kind, self._with_earlier_choices(options, known, content)
        same_kind, kind = options.kind in (None, kind), options.kind or kind
        chunking = options.chunking or self.settings.ingest.chunking
        indexer = Indexer(self.embedder, self.settings.replace(ingest={"chunking": chunking}))
        row_options = (kind, options.columns or None) if has_rows(key.path) else ()
        named_encoding = (options.encoding,) if options.encoding else ()
        digest = indexer.digest(content, (*row_options, *named_encoding))
        if known and known.digest == digest and same_kind and not options.is_stored:
            return FileReport(key.path, "unchanged")

        reading = self._read(key, content, replace(options, kind=kind), chunking)
        if options.kind not in (None, DOCUMENTS) and not options.is_kind_shared:
            reading = replace(reading, documents=[replace(x, kind=kind) for x in reading.documents])
        if kind in CATALOGUE and not (options.kind or has_rows(key.path)):
            remark = (
                f"It has its collection's kind, {kind}. If it is none, give the kind documents."
            )
            reading = replace(reading, remarks=[*reading.remarks, remark])
        if reading.is_damaged and stored and known and not self._is_latest(known.id, content):
            raise UnreadableFileError(
                f"{key.path} is damaged, so the version stored earlier was kept. To replace it "
                "with what can be read, delete it first."
            )
        changed = self._changed(key, reading, indexer, stored, options)
        file = PreparedFile(
            key=key,
            content=content,
            options=options,
            indexer=indexer,
            digest=digest,
            reading=reading,
            known=known,
            had_documents=bool(stored),
            changed=changed,
        )
        is_one_batch = len(changed) <= _DOCUMENTS_PER_TRANSACTION
        indexed = self._index(file, 0, self.on_progress) if is_one_batch else None
        return replace(file, indexed=indexed, seconds=time.perf_counter() - started)

    def commit(self, file: PreparedFile | FileReport) -> FileReport:
        """Write a file's batches in order, while the next ones are indexed."""
        if isinstance(file, FileReport):
            return file
        key, file_id, chunks, embedded = file.key, file.known.id if file.known else None, 0, 0
        started = time.perf_counter()
        starts = range(0, max(1, len(file.changed)), _DOCUMENTS_PER_TRANSACTION)
        with Prefetcher(partial(self._index, file), starts, self.workers.width) as batches:
            for number, start in enumerate(starts):
                if start:  # a batch that is ready would give no chance to cancel
                    done = _READING + (1 - _READING) * start / len(file.changed)
                    self.on_progress(Progress("embedding", done))
                indexed, count = file.indexed or batches.take(number, self.on_progress)
                chunks += sum(len(each.chunks) for each in indexed)
                embedded += count
                with self.database.write() as cursor:
                    _require_still_there(cursor, key, file_id)
                    if not start or not file_id:
                        file_id = self._save(cursor, key, file.content, file.options)
                    self._replace(cursor, file_id, indexed)
                    if start == starts[-1]:
                        seconds = file.seconds + time.perf_counter() - started
                        reading = _finish(cursor, file_id, file.digest, file.reading, seconds)
                    if file.had_documents:
                        files.drop_stale_summaries(cursor)
        status, notes = self._status(file_id, reading, is_new=not file.known or file.known.is_new)
        report = FileReport(key.path, status, len(file.changed), chunks, " ".join(notes), embedded)
        if file.known and file.known.is_cut_short:  # count what went in before the stop too
            with self.database.read() as cursor:
                [whole] = files.listing(cursor, [file.known.id])
            return replace(report, documents=whole.documents, chunks=whole.chunks)
        return report

    def _with_earlier_choices(
        self, options: FileOptions, known: files.FileState, content: bytes
    ) -> FileOptions:
        """Fill the options that were not given with those that the file was last ingested with."""
        encoding = options.encoding
        # New bytes may have been saved in another encoding, so theirs is detected afresh.
        if not encoding and known.encoding and self._is_latest(known.id, content):
            encoding = known.encoding
        if (
            options.columns
            and isinstance(options.columns, dict)
            and isinstance(known.columns, dict)
        ):
            given = set(map(field_name, options.columns))
            kept = {name: x for name, x in known.columns.items() if field_name(name) not in given}
            options = replace(options, columns=kept | options.columns, inherited=tuple(kept))
        if known.kind and not options.kind:
            options = replace(options, kind=known.kind, is_kind_shared=False)
        return replace(
            options,
            chunking=options.chunking or known.chunking,
            columns=known.columns if options.columns is None else options.columns,
            encoding=encoding,
        )

    def _index(self, file: PreparedFile, start: int, on_progress: OnProgress) -> Batch:
        batch = file.changed[start : start + _DOCUMENTS_PER_TRANSACTION]

        def report(share: float) -> None:
            done = (start + share * len(batch)) / max(1, len(file.changed))
            on_progress(Progress("embedding", _READING + (1 - _READING) * done))

        known = partial(self._known, file.options)
        return file.indexer.index(batch, file.key.path, known, report, self.workers)

    def _read(
        self, key: FileKey, content: bytes, options: FileOptions, chunking: Chunking
    ) -> ReadResult:
        def report(step: Progress) -> None:
            self.on_progress(replace(step, fraction=step.fraction * _READING))

        ingest, llm = self.settings.ingest, self.settings.llm
        source = SourceFile(
            name=key.path,
            content=content,
            settings=ingest,
            password=options.password,
            llm=llm,
            on_progress=report,
            kind=options.kind or DOCUMENTS,
            columns=options.columns,
            encoding=options.encoding,
            inherited=options.inherited,
        )
        reading = self.workers.read(source)
        return split_into_entries(reading, Llm(llm), report) if chunking == "entries" else reading

    def _changed(
        self,
        key: FileKey,
        reading: ReadResult,
        indexer: Indexer,
        stored: Mapping[str | None, documents.DocumentState],
        options: FileOptions,
    ) -> list[Document]:
        """Choose the documents to index. Re-chunking takes all, but brings back no deleted one."""
        if not options.is_stored:
            unchanged = {state.digest for state in stored.values()}
            return [each for each in reading.documents if indexer.digest(each) not in unchanged]
        with self.database.read() as cursor:
            gone = {each.record for each in files.deleted(cursor) if each.location == key.location}
        gone -= {None, *stored}
        return [each for each in reading.documents if each.record_id not in gone]

    def _is_latest(self, file_id: int, content: bytes) -> bool:
        with self.database.read() as cursor:
            return versions.content(cursor, versions.listing(cursor, file_id)[0]) == content

    def _known(self, options: FileOptions, fingerprints: Sequence[int]) -> Mapping[int, Floats]:
        with self.database.read() as cursor:
            return {} if options.reembed else vectors.by_fingerprint(cursor, fingerprints)

    def _save(self, cursor: Cursor, key: FileKey, content: bytes, options: FileOptions) -> int:
        if (stored := vectors.active_model(cursor)) is None:
            named = self.settings.embedding.model
            vectors.activate(cursor, vectors.create(cursor, self.embedder.model), named)
        elif not stored.weights:  # a file of format 2 does not say
            vectors.pin(cursor, vectors.active_id(cursor), self.embedder.model.weights)
        columns = options.columns if has_rows(key.path) else None
        shared, own = (options.kind, None) if options.is_kind_shared else (None, options.kind)
        file_id = files.save(
            cursor, key, len(content), kind=shared, chunking=options.chunking, columns=columns
        )
        files.save_choices(cursor, file_id, encoding=options.encoding, kind=own)
        versions.add(cursor, file_id, content, keep=self.settings.ingest.keep_versions)
        if not options.is_stored:
            files.forget_deleted(cursor, key.collection, key.location, None)
        return file_id

    def _replace(self, cursor: Cursor, file_id: int, indexed: Sequence[IndexedDocument]) -> None:
        records = [each.document.record_id for each in indexed]
        documents.remove(cursor, documents.ids_in_file(cursor, file_id, records))
        documents.add(cursor, file_id, indexed)

    def _status(
        self, file_id: int | None, reading: ReadResult, *, is_new: bool
    ) -> tuple[Status, list[str]]:
        notes = [*reading.problems, *reading.remarks]
        if reading.problems:
            return "partial", notes
        with self.database.read() as cursor:
            if twins := versions.duplicates(cursor, file_id or 0):
                notes.insert(0, f"It is identical to {files.keys(cursor)[twins[0]].location}.")
        return "updated" if not is_new else "copy" if twins else "added", notes


def _require_still_there(cursor: Cursor, key: FileKey, file_id: int | None) -> None:
    now = files.find(cursor, key)
    if (now and now.id) != file_id:
        raise UnreadableFileError(f"{key.path} was deleted or moved while it was being read.")


def _finish(
    cursor: Cursor, file_id: int, digest: str, reading: ReadResult, seconds: float
) -> ReadResult:
    """Drop records that left the file, or name them if they may be in an unreadable part."""
    present = {document.record_id for document in reading.documents}
    stored = documents.in_file(cursor, file_id)
    gone = [record for record in stored if record not in present]
    if not reading.problems:
        documents.remove(cursor, [stored[record].id for record in gone])
    elif kept := [record for record in gone if record]:
        note = f"Kept as before until the whole file can be read: {list_some(kept, most=5)}."
        reading = replace(reading, problems=[*reading.problems, note])
    notes = [*reading.problems, *reading.remarks]
    if deleted := len(present - stored.keys()):
        notes.append(f"Records deleted from it: {deleted}.")
    is_whole = not (reading.problems or deleted or reading.attachments)  # those come next
    files.finish(cursor, file_id, digest if is_whole else None, " ".join(notes), seconds)
    return reading
