"""The files inside a mail or an archive. Each is stored as a file, under the path of its holder."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import PurePosixPath

from rag.core.documents import FileKey, Progress
from rag.core.errors import UnreadableFileError
from rag.ingest import library, readers
from rag.ingest.name_lookup import Named
from rag.ingest.pipeline import IngestPipeline, PreparedFile
from rag.ingest.readers.base import Attachment
from rag.ingest.report import FileReport
from rag.ingest.sources import check_size
from rag.text.encoding import clean
from rag.text.humanize import list_some, pluralize
from store import files

_DEEPEST = 5  # as in an archive in a mail in a mailbox


@dataclass
class _Allowance:
    """What is left to unpack from one file, at all depths together."""

    size: float


def commit_with_attachments(
    pipeline: IngestPipeline, file: PreparedFile | FileReport
) -> FileReport:
    """Write a file, and then those that it holds. It is whole once they all are."""
    return _commit(pipeline, file, _Allowance(pipeline.settings.ingest.max_unpacked_mb * 1e6), 1)


def _commit(
    pipeline: IngestPipeline, file: PreparedFile | FileReport, allowance: _Allowance, depth: int
) -> FileReport:
    report = pipeline.commit(file)
    if isinstance(file, FileReport) or not readers.can_hold_files(file.key.path):
        return report
    held = _by_key(file.key, file.reading.attachments)
    with pipeline.database.read() as cursor:
        stored = {key.location for key in files.inside(cursor, file.key).values()}
    if file.options.is_stored:  # re-chunking brings back nothing that was deleted
        held = {key: content for key, content in held.items() if key.location in stored}
    reports = []
    for at, (key, content) in enumerate(held.items()):
        within = replace(pipeline, on_progress=partial(_report, pipeline, key, at, len(held)))
        within.on_progress(Progress("", 0))
        reports.append(_try_attachment(within, file, key, content, allowance, depth))
    return _finish(pipeline, file, _summed(report, reports), {key.location for key in held})


def _try_attachment(
    pipeline: IngestPipeline,
    holder: PreparedFile,
    key: FileKey,
    content: bytes,
    allowance: _Allowance,
    depth: int,
) -> FileReport:
    is_wanted = False
    try:
        is_wanted = readers.format_of(key.path) != "image"  # a logo with no text is no failure
        check_size(key.path, len(content), pipeline.settings.ingest)
        allowance.size -= len(content)
        if allowance.size < 0:
            raise UnreadableFileError(f"{key.path} lies past the limit of ingest.max_unpacked_mb.")
        if depth > _DEEPEST:
            raise UnreadableFileError(f"{key.path} lies too deep in other files. Unpack it first.")
        file = pipeline.prepare(key, content, replace(holder.options, columns=None))
        return _commit(pipeline, file, allowance, depth + 1)
    except UnreadableFileError as error:
        return FileReport(key.path, "failed" if is_wanted else "skipped", message=str(error))


def _summed(own: FileReport, inner: list[FileReport]) -> FileReport:
    """Report a holder together with what it holds."""
    faults = [
        each.message if each.status == "failed" else f"{each.path}: {each.message}"
        for each in inner
        if each.status in ("failed", "partial")
    ]
    skipped = [PurePosixPath(each.path).name for each in inner if each.status == "skipped"]
    notes = [
        own.message,
        f"It holds {pluralize(len(inner), 'file')}." if inner else "",
        *faults[:5],
    ]
    notes += [f"{len(faults) - 5} more were not wholly read."] if faults[5:] else []
    notes += (
        [f"Passed over, in no known format or with no text: {list_some(skipped)}."]
        if skipped
        else []
    )
    is_empty = not own.documents and own.status == "added" and len(skipped) == len(inner) > 0
    return replace(
        own,
        status="partial" if faults or is_empty else own.status,
        message=" ".join(filter(None, notes)),
        documents=sum(each.documents for each in (own, *inner)),
        chunks=sum(each.chunks for each in (own, *inner)),
        embedded=sum(each.embedded for each in (own, *inner)),
    )


def _finish(
    pipeline: IngestPipeline, file: PreparedFile, report: FileReport, present: set[str]
) -> FileReport:
    """Remove the files that have left a holder, unless they may be in a part that was not read."""
    with pipeline.database.write() as cursor:
        for id_, key in files.inside(cursor, file.key).items():
            has_left = present.isdisjoint((key.location, *key.holders))
            if has_left and not file.reading.problems and files.find(cursor, key):
                library.remove(cursor, Named(id_, key.collection, key.location))
        if known := files.find(cursor, file.key):
            digest = None if report.status == "partial" else file.digest
            files.finish(cursor, known.id, digest, report.message)
    return report


def _by_key(holder: FileKey, attachments: Iterable[Attachment]) -> dict[FileKey, bytes]:
    """Place attachments under their holder. A name that is used twice gets a number."""
    held: dict[FileKey, bytes] = {}
    for name, content in attachments:
        path = PurePosixPath(f"{holder.path}/{clean(name)}")
        paths = (path.with_stem(f"{path.stem} ({n})") if n > 1 else path for n in count(1))
        keys = (replace(holder, path=str(each)) for each in paths)
        held[next(key for key in keys if key not in held)] = content
    return held


def _report(pipeline: IngestPipeline, key: FileKey, at: int, total: int, step: Progress) -> None:
    message = ": ".join(filter(None, (PurePosixPath(key.path).name, step.message)))
    pipeline.on_progress(Progress(message, (at + step.fraction) / total))
