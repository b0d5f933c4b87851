"""Collections, the folders that they were read from, and files."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rag.core.config.settings import Chunking
from rag.core.documents import Deleted, FileKey, Folder, StoredFile
from rag.core.records import Columns
from store import documents, versions
from store.access.variables import is_readable
from store.database import Cursor, mark_changed, new_ids, staged
from store.index import changes
from store.key_value import PREFERENCES

LOCATION = "rtrim(f.source, '/') || '/' || f.path"
_CARD_KEY, _WATCHED_KEY = "card of file ", "watched folders"
_IS_READABLE = is_readable("collection")
_CHOICES = ("encoding", "kind")
_IN_FOLDER = (
    f"f.collection = folders.collection AND {LOCATION} ^@ (rtrim(folders.path, '/') || '/')"
)


class FileState(NamedTuple):
    """Enough of a stored file to ingest it again. It has a `digest` only if it is wholly in.

    `kind` is set where it differs from the collection's. One that `is_cut_short` was being written
    when its job stopped, and one that `is_new` has never been written to the end.
    """

    id: int
    digest: str | None
    chunking: Chunking | None
    columns: Columns | None
    encoding: str | None
    kind: str | None
    is_cut_short: bool
    is_new: bool


def collection_kinds(cursor: Cursor) -> dict[str, str]:
    """Return each collection's kind."""
    return dict(cursor.execute("SELECT name, kind FROM collections ORDER BY name").fetchall())


def find(cursor: Cursor, key: FileKey) -> FileState | None:
    """Return the file at this place, if it is stored."""
    row = cursor.execute(
        "SELECT id, digest, chunking, columns, message, seconds FROM files f "
        f"WHERE collection = ? AND {LOCATION} = ?",
        [key.collection, key.location],
    ).fetchone()
    if row is None:
        return None
    file_id, digest, chunking, columns, message, seconds = row
    encoding, kind = (PREFERENCES.get(cursor, f"{x} of file {file_id}") for x in _CHOICES)
    columns, encoding, kind = (json.loads(each or "null") for each in (columns, encoding, kind))
    is_cut_short = digest is None and message is None
    is_new = is_cut_short and seconds is None
    return FileState(file_id, digest, chunking, columns, encoding, kind, is_cut_short, is_new)


def inside(cursor: Cursor, holder: FileKey) -> dict[int, FileKey]:
    """Return the keys of the files that came in a mail or an archive, at any depth."""
    rows = cursor.execute(
        "SELECT id, collection, source, path FROM files f "
        f"WHERE collection = ? AND {LOCATION} ^@ ? ORDER BY id",
        [holder.collection, f"{holder.location}/"],
    )
    return {id_: FileKey(*key) for id_, *key in rows.fetchall()}


def save_choices(cursor: Cursor, file_id: int, **choices: str | None) -> None:
    """Remember the `encoding` or `kind` that a user named for a file, or with None forget it."""
    for name, value in choices.items():
        if value:
            PREFERENCES.put(cursor, f"{name} of file {file_id}", json.dumps(value))
        else:
            PREFERENCES.remove(cursor, f"{name} of file {file_id}")


def hand_kind_down(cursor: Cursor, collection: str) -> None:
    """Give a collection's kind to each of its files, so that it can take files of other kinds."""
    kind, own = collection_kinds(cursor)[collection], "SELECT id FROM files WHERE collection = $1"
    for (file_id,) in cursor.execute(own, [collection]).fetchall():
        save_choices(cursor, file_id, kind=kind)
    cursor.execute(
        f"UPDATE documents SET kind = $2 WHERE file_id IN ({own}) "
        "AND kind IS DISTINCT FROM 'summaries'",
        [collection, kind],
    )
    cursor.execute("UPDATE collections SET kind = 'documents' WHERE name = ?", [collection])
    mark_changed(cursor)


def card_corrections(cursor: Cursor) -> dict[int, dict[str, list[str]]]:
    """Return the values that people gave to the fields of each file's card."""
    rows = cursor.execute("FROM preferences WHERE starts_with(name, ?)", [_CARD_KEY]).fetchall()
    return {int(name.removeprefix(_CARD_KEY)): json.loads(detail) for name, detail in rows}


def save_card_corrections(cursor: Cursor, file_id: int, values: dict[str, list[str]]) -> None:
    """Remember the corrections to a file's card, in place of any earlier ones."""
    if values:
        PREFERENCES.put(cursor, f"{_CARD_KEY}{file_id}", json.dumps(values))
    else:
        PREFERENCES.remove(cursor, f"{_CARD_KEY}{file_id}")
    changes.note(cursor)


def ids_of(cursor: Cursor, wanted: Sequence[FileKey]) -> list[int]:
    """Return the ids of those of some files that are stored."""
    if not wanted:
        return []
    places = {name: [getattr(key, name) for key in wanted] for name in ("collection", "location")}
    with staged(cursor, "wanted", **places):
        rows = cursor.execute(
            "SELECT id FROM files f SEMI JOIN wanted w "
            f"ON w.collection = f.collection AND w.location = {LOCATION}"
        ).fetchall()
    return [id_ for (id_,) in rows]


def keys(cursor: Cursor) -> dict[int, FileKey]:
    """Return the key of every file that the viewer may read, by its id."""
    rows = cursor.execute(
        f"SELECT id, collection, source, path FROM files WHERE {_IS_READABLE} ORDER BY 2, 3, 4"
    )
    return {id_: FileKey(*key) for id_, *key in rows.fetchall()}


def save(
    cursor: Cursor,
    key: FileKey,
    size: int,
    *,
    kind: str | None,
    chunking: Chunking | None,
    columns: Columns | None,
) -> int:
    """Store a file as not yet complete, and return its id. A known file keeps its name."""
    how = [chunking, json.dumps(columns) if columns else None]
    if kind and collection_kinds(cursor).get(key.collection, kind) != kind:
        mark_changed(cursor)
    cursor.execute(
        "INSERT INTO collections VALUES ($1, coalesce($2, 'documents')) "
        "ON CONFLICT DO UPDATE SET kind = coalesce($2, kind)",
        [key.collection, kind],
    )
    if known := find(cursor, key):
        cursor.execute(
            "UPDATE files SET size = ?, ingested_at = ?, chunking = ?, columns = ?, "
            "digest = NULL, message = NULL WHERE id = ?",
            [size, datetime.now(), *how, known.id],
        )
        return known.id
    [file_id] = new_ids(cursor, 1)
    cursor.execute(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, NULL, ?, NULL, NULL, ?)",
        [file_id, key.collection, key.source, key.path, size, datetime.now(), *how],
    )
    _note_namesakes(cursor, file_id)
    return file_id


def finish(
    cursor: Cursor, file_id: int, digest: str | None, message: str, seconds: float | None = None
) -> None:
    """Mark a file as completely ingested, or with a digest of None as needing another ingest."""
    cursor.execute(
        "UPDATE files SET digest = ?, message = ?, seconds = coalesce(?, seconds) WHERE id = ?",
        [digest, message, seconds, file_id],
    )


def remove(cursor: Cursor, file_id: int) -> None:
    """Remove a file with all that came from it, and a collection or folder that is left empty."""
    documents.remove(cursor, [stored.id for stored in documents.in_file(cursor, file_id).values()])
    versions.remove(cursor, file_id)
    save_choices(cursor, file_id, **dict.fromkeys(_CHOICES))
    save_card_corrections(cursor, file_id, {})
    _note_namesakes(cursor, file_id)
    cursor.execute("DELETE FROM files WHERE id = ?", [file_id])
    for table in ("summarised", "grid_cells"):
        cursor.execute(f"DELETE FROM {table} WHERE file_id = ?", [file_id])
    cursor.execute("DELETE FROM collections WHERE name NOT IN (SELECT collection FROM files)")
    cursor.execute(f"DELETE FROM folders WHERE NOT EXISTS (FROM files f WHERE {_IN_FOLDER})")


def note_summarised(cursor: Cursor, file_id: int, document_ids: Sequence[int]) -> None:
    """Record that a file is a summary of some documents."""
    cursor.execute("INSERT INTO summarised SELECT ?, unnest(?)", [file_id, list(document_ids)])
    cursor.execute("UPDATE documents SET kind = 'summaries' WHERE file_id = ?", [file_id])
    _note_changed(cursor, file_id)


def summaries(cursor: Cursor) -> dict[int, frozenset[int]]:
    """Return the documents that each summary is of, by its file's id."""
    rows = cursor.execute("SELECT file_id, list(document_id) FROM summarised GROUP BY 1")
    return {file_id: frozenset(ids) for file_id, ids in rows.fetchall()}


def drop_stale_summaries(cursor: Cursor) -> None:
    """Remove each summary of a document that has changed or gone."""
    stale = "SELECT DISTINCT file_id FROM summarised ANTI JOIN documents d ON d.id = document_id"
    for (file_id,) in cursor.execute(stale).fetchall():
        remove(cursor, file_id)


def listing(cursor: Cursor, only: Sequence[int] | None = None) -> list[StoredFile]:
    """List every file with its counts, or `only` those with some ids."""
    is_wanted = "IS NOT NULL" if only is None else f"IN ({', '.join(map(str, [0, *only]))})"
    rows = cursor.execute(
        f"""
        WITH parts AS (
            SELECT file_id, count(*) AS documents, sum(pages) AS pages, mode(kind) AS kind
            FROM documents WHERE file_id {is_wanted} GROUP BY 1
        ), placed AS (
            SELECT c.id AS chunk_id, file_id FROM chunks c JOIN documents d ON d.id = document_id
            WHERE file_id {is_wanted}
        ), cut AS (SELECT file_id, count(*) AS chunks FROM placed GROUP BY 1),
        named AS (
            SELECT file_id, count(DISTINCT node) AS entities
            FROM mentions JOIN placed USING (chunk_id) GROUP BY 1
        ), latest AS (
            SELECT file_id, max(number) AS version, arg_max(sha256, number) AS sha256
            FROM versions GROUP BY 1
        )
        SELECT f.id, collection, path, {LOCATION} AS location, coalesce(documents, 0),
               coalesce(chunks, 0), size, ingested_at, pages, coalesce(entities, 0),
               coalesce(version, 1), seconds, digest IS NOT NULL,
               coalesce(message, if(digest IS NULL, 'It is not wholly in. Add it again.', '')),
               nullif(first_value(location) OVER (
                   PARTITION BY collection, coalesce(sha256, f.id::VARCHAR) ORDER BY f.id
               ), location),
               if(k.kind = 'documents' OR parts.kind = 'summaries',
                  coalesce(parts.kind, k.kind), k.kind)
        FROM files f JOIN collections k ON k.name = f.collection
             LEFT JOIN parts ON parts.file_id = f.id LEFT JOIN cut ON cut.file_id = f.id
             LEFT JOIN named ON named.file_id = f.id LEFT JOIN latest ON latest.file_id = f.id
        QUALIFY f.id {is_wanted} ORDER BY 2, 3, 4
        """
    ).fetchall()
    return [StoredFile(*row) for row in rows]


def folders(cursor: Cursor) -> list[Folder]:
    """List the folders that were ingested whole."""
    return [Folder(*row) for row in cursor.execute("FROM folders ORDER BY ALL").fetchall()]


def add_folder(cursor: Cursor, folder: Folder) -> None:
    """Remember a folder, if any file came from it."""
    cursor.execute(
        "INSERT OR IGNORE INTO folders FROM (SELECT ? AS collection, ? AS path) folders "
        f"WHERE EXISTS (FROM files f WHERE {_IN_FOLDER})",
        [folder.collection, folder.path],
    )


def watched_folders(cursor: Cursor) -> list[Folder]:
    """List the folders that are synced whenever they change."""
    return [Folder(*each) for each in json.loads(PREFERENCES.get(cursor, _WATCHED_KEY) or "[]")]


def save_watched_folders(cursor: Cursor, watched: Sequence[Folder]) -> None:
    """Replace that list."""
    PREFERENCES.put(cursor, _WATCHED_KEY, json.dumps([(x.collection, x.path) for x in watched]))


def move(cursor: Cursor, moved: dict[int, FileKey], renamed: dict[Folder, Folder]) -> None:
    """Give files new sources and paths, and folders new paths."""
    for file_id, key in moved.items():
        cursor.execute(
            "UPDATE files SET source = ?, path = ? WHERE id = ?", [key.source, key.path, file_id]
        )
    for old, new in renamed.items():
        cursor.execute(
            "DELETE FROM folders WHERE collection = ? AND path = ?", [old.collection, old.path]
        )
        add_folder(cursor, new)
    if watched := watched_folders(cursor):
        save_watched_folders(cursor, [renamed.get(each, each) for each in watched])
    mark_changed(cursor)


def deleted(cursor: Cursor) -> list[Deleted]:
    """List what was deleted and not purged, latest last."""
    rows = cursor.execute(f"FROM deleted WHERE {_IS_READABLE} ORDER BY rowid").fetchall()
    return [Deleted(*row[:-1], tuple(row[-1])) for row in rows]  # type: ignore[call-arg]


def note_deleted(cursor: Cursor, gone: Deleted) -> None:
    """Add an entry to the deletion log, from which it can be purged later."""
    place = [gone.collection, gone.location, gone.file_id, gone.record]
    cursor.execute(
        "INSERT INTO deleted VALUES (?, ?, ?, ?, ?, ?)",
        [gone.documents, *place, list(gone.records)],
    )


def forget_deleted(cursor: Cursor, collection: str, location: str, record: str | None) -> None:
    """Drop the deletion log's entries for a record, or with None for a file and its records."""
    cursor.execute(
        "DELETE FROM deleted WHERE collection = $1 AND location = $2 "
        "AND ($3 IS NULL OR record = $3)",
        [collection, location, record],
    )


def _note_namesakes(cursor: Cursor, file_id: int) -> None:
    """Log the one other file with this one's path, if any: two such go by their locations."""
    others = cursor.execute(
        "SELECT other.id FROM files own JOIN files other USING (collection, path) "
        "WHERE own.id = $1 AND other.id <> $1 LIMIT 2",
        [file_id],
    ).fetchall()
    if len(others) == 1:
        _note_changed(cursor, others[0][0])


def _note_changed(cursor: Cursor, file_id: int) -> None:
    changes.note(cursor, chunks=f"SELECT id FROM passages WHERE file_id = {file_id:d}")
