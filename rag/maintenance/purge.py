"""Purging: deleting documents, and every trace of their text in the file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from rag.conversation import history
from rag.core.access import Viewer
from rag.core.documents import Deleted
from rag.core.errors import NotFoundError
from rag.core.jobs import subject_of
from rag.evaluate.questions.records import Label
from rag.evaluate.questions.saved_sets import QuestionSets
from rag.evaluate.runs import Runs
from rag.graph.build.incremental_update import update_graph
from rag.graph.explore.edits import drop_orphaned_edits
from rag.ingest import library
from rag.ingest.name_lookup import Named, choose, ends_in, resolve
from rag.maintenance.redaction import redact_answer, redact_question, redact_run
from rag.maintenance.reports import BACKUPS_KEEP_IT, Purged
from rag.text.humanize import list_some, pluralize
from store import files, jobs, versions
from store.database import Cursor, Database
from store.graph import extractions, lookup
from store.index import changes, segment_files
from store.maintenance import backups
from store.support import conflicts


@dataclass(frozen=True)
class Purger:
    """Purges documents by name. After a crash they are still listed as deleted, to purge again."""

    database: Database
    question_sets: QuestionSets
    runs: Runs

    def __call__(self, names: Iterable[str], collection: str | None, viewer: Viewer) -> Purged:
        """Purge files and records of someone's, whether they are stored or were deleted earlier."""
        notes = [BACKUPS_KEEP_IT]
        with self.database.seen_by(viewer).write() as cursor:
            gone = [each for name in names for each in _delete(cursor, name, collection, notes)]
            for each in gone:
                viewer.require_own(each.collection)
            extractions.delete_orphans(cursor)
            conflicts.sweep(cursor)
            if dropped := drop_orphaned_edits(cursor):
                notes.append(f"{pluralize(dropped, 'edit')} of entities that have gone went too.")
        with self.database.write() as cursor:
            update_graph(cursor)
            changes.clear(cursor)
        self._redact_labels(gone)
        with self.database.record() as cursor:
            redact = partial(
                redact_answer,
                is_purged=lambda passage: any(each.contains(passage) for each in gone),
                entities={name.surface for name in lookup.names(cursor)},
            )
            answers = history.rewrite(cursor, redact)
            for each in gone:
                jobs.forget_subject(cursor, subject_of(each.collection, each.location))
        backups.rewrite(self.database)
        if any((cached := segment_files.folder_of(self.database.path)).glob("*")):
            notes.append(f"The cache {cached} may still hold it. Stop the app and empty that.")
        with self.database.write() as cursor:
            for each in gone:
                files.forget_deleted(cursor, each.collection, each.location, each.record)
        return Purged(tuple(gone), answers, tuple(dict.fromkeys(notes)))

    def _redact_labels(self, gone: Sequence[Deleted]) -> None:
        records = {record for each in gone for record in each.records}

        @cache
        def is_lost(label: Label) -> bool:
            """Labels name no collection, so one that still resolves belongs to another document."""
            is_named = label.document in records or any(
                each.record is None and ends_in(each.location, label.document) for each in gone
            )
            return is_named and bool(label.quote) and not self.question_sets.evidence([label])

        self.question_sets.rewrite(partial(redact_question, is_lost=is_lost))
        self.runs.rewrite(partial(redact_run, is_lost=is_lost))


def _delete(cursor: Cursor, name: str, collection: str | None, notes: list[str]) -> list[Deleted]:
    """Delete a file or record if it is still stored, and return its entries in the deletion log."""
    try:
        named = resolve(cursor, name, collection)
    except NotFoundError:
        earlier = {Named(0, e.collection, e.location, e.record) for e in files.deleted(cursor)}
        named = choose(name, collection, sorted(earlier, key=repr))
    else:
        keys = files.keys(cursor)
        if duplicates := [keys[id_].location for id_ in versions.duplicates(cursor, named.file_id)]:
            notes.append(f"An identical file is still stored: {list_some(duplicates)}.")
        if library.remove(cursor, named).record is None:
            named = named._replace(record=None)
    gone = [
        each
        for each in files.deleted(cursor)
        if each.collection == named.collection and named.record in (None, each.record)
        if f"{each.location}/".startswith(f"{named.location}/")  # it, or an attachment of it
    ]
    for id_, key in files.keys(cursor).items():
        if key.collection == named.collection and named.location.startswith(f"{key.location}/"):
            versions.drop_bytes(cursor, id_)
            notes.append(f"The stored original of {key.location} held it, and was dropped.")
    if named.record:
        versions.drop_bytes(cursor, gone[-1].file_id)
        notes.append(f"The stored original of {named.location} held the record, and was dropped.")
    return gone
