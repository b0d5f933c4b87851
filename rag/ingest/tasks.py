"""Describing changes to the corpus as tasks, for `Jobs.run` or `Jobs.submit`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TypedDict, Unpack, get_args

from rag.core.config.paths import located
from rag.core.config.settings import Chunking, IngestSettings
from rag.core.config.validation import checked_name
from rag.core.documents import DEFAULT_COLLECTION, Folder, StoredFile
from rag.core.errors import NotFoundError, SettingsError
from rag.core.jobs import INGEST, SWITCH_MODEL, Task
from rag.core.records import SUMMARIES, Columns, Role
from rag.ingest import sources
from rag.ingest.embedders import Embedders
from rag.ingest.name_lookup import resolve_file
from rag.ingest.report import FileReport
from rag.ingest.sources import IncomingFile
from rag.ingest.workers.ray_cluster import checked_address
from rag.text.encoding import check_encoding, clean
from rag.text.humanize import list_some, pluralize
from store import cells, files
from store.database import Database


class IngestOptions(TypedDict, total=False):
    """The keyword arguments of an ingest: `**options: Unpack[IngestOptions]`.

    Attributes:
        kind: What the files hold, such as "faq" or "products". It is their collection's kind
            too, unless that has other files.
        password: Opens encrypted PDFs and ZIP archives. It is never stored.
        chunking: How to split documents. It stays with a file until another is given.
        columns: Corrects the roles of a table's columns. They add to a file's earlier
            corrections, and {} forgets those.
        encoding: The encoding of the text files, such as "cp1252"; by default it is detected.
            It stays with a file until the file's bytes change.
        remove_gone: Delete the stored files that are no longer in their folder.
        reembed: Embed every chunk anew, instead of reusing stored vectors.
        ray: The HOST:PORT of a Ray cluster to do the work on.
    """

    kind: str | None
    password: str | None
    chunking: Chunking | None
    columns: Columns | None
    encoding: str | None
    remove_gone: bool
    reembed: bool
    ray: str | None


@dataclass(frozen=True)
class Tasks:
    """Plans changes to the corpus. Nothing changes until the task is run as a job."""

    _database: Database
    _embedders: Embedders
    _settings: IngestSettings

    def ingest(
        self,
        paths: str | Path | Iterable[str | Path],
        *,
        collection: str = DEFAULT_COLLECTION,
        **options: Unpack[IngestOptions],
    ) -> Task:
        """Add or update files and folders."""
        given = [paths] if isinstance(paths, str | Path) else list(paths)
        names = [clean(located(path).name) for path in given]
        return self._task_for_paths(
            f"Add {list_some(names, most=2)}", [(p, collection) for p in given], options
        )

    def sync(self, *, collection: str | None = None, **options: Unpack[IngestOptions]) -> Task:
        """Ingest again every folder that was ingested whole."""
        with self._database.read() as cursor:
            known = [f for f in files.folders(cursor) if collection in (None, f.collection)]
        if not known:
            raise NotFoundError(
                "There is no folder to sync. Add one with: throughline ingest FOLDER"
            )
        places = [(folder.path, folder.collection) for folder in known]
        return self._task_for_paths(f"Sync {pluralize(len(known), 'folder')}", places, options)

    def upload(
        self,
        contents: Iterable[tuple[str, bytes]],
        *,
        collection: str = DEFAULT_COLLECTION,
        replace: bool = False,
        **options: Unpack[IngestOptions],
    ) -> Task:
        """Add pairs of name and bytes. A name in use gets a number, unless `replace` is set."""
        with self._database.read() as cursor:
            found = sources.from_uploads(
                cursor, contents, collection, self._settings, replace=replace
            )
        return _task(f"Upload {list_some([f.key.path for f in found], most=2)}", found, **options)

    def reindex(
        self,
        names: str | Iterable[str | StoredFile],
        *,
        collection: str | None = None,
        **options: Unpack[IngestOptions],
    ) -> Task:
        """Read and chunk files again from their stored originals."""
        with self._database.read() as cursor:
            keys = files.keys(cursor)
            wanted = [names] if isinstance(names, str) else names
            ids = dict.fromkeys(
                resolve_file(cursor, each, collection) if isinstance(each, str) else each.id
                for each in wanted
            )
        found = [IncomingFile(keys[file_id], "stored") for file_id in ids if file_id in keys]
        verb = "Re-embed" if options.get("reembed") else "Re-chunk"
        return _task(f"{verb} {list_some([f.key.path for f in found], most=2)}", found, **options)

    def read_tables(self, submit: Callable[[Task], object]) -> None:
        """Submit a job for the files whose tables were stored without their cells, if any are."""
        with self._database.read() as cursor:
            keys = files.keys(cursor)
            found = [IncomingFile(keys[id_], "stored") for id_ in cells.unread_files(cursor)]
        if found:
            submit(_task(f"Read the tables of {pluralize(len(found), 'file')}", found))
            with self._database.record() as cursor:
                cells.clear_unread(cursor)

    def remove_gone(self, gone: Iterable[FileReport]) -> Task:
        """Delete files that a report lists as gone, unless they are back."""
        wanted = {(file.collection, file.location) for file in gone}
        with self._database.read() as cursor:
            keys = files.keys(cursor).values()
        found = [
            IncomingFile(key, "gone") for key in keys if (key.collection, key.location) in wanted
        ]
        return _task(f"Remove {pluralize(len(found), 'file')}", found, remove_gone=True)

    def switch_model(self, model: str | None = None) -> Task:
        """Embed everything with another model; by default that of the settings."""
        wanted = self._embedders.settings_for(model)
        return Task(SWITCH_MODEL, f"Switch to {wanted.model}", wanted.model_dump())

    def _task_for_paths(
        self, title: str, places: Sequence[tuple[str | Path, str]], options: IngestOptions
    ) -> Task:
        with self._database.read() as cursor:
            stored = list(files.keys(cursor).values())
        found = [each for path, name in places for each in sources.from_path(path, name)]
        roots = ((located(path), name) for path, name in places)
        folders = [Folder(name, clean(r.as_posix())) for r, name in roots if sources.is_folder(r)]
        # Last, so that a file that has moved finds its vectors still there.
        found += [each for f in folders for each in sources.gone_from(f.path, f.collection, stored)]
        unique: dict[tuple[str, str], IncomingFile] = {}
        for file in found:
            unique.setdefault((file.key.collection, file.key.location), file)
        return _task(title, list(unique.values()), folders=folders, **options)


def _task(
    title: str,
    incoming: Sequence[IncomingFile],
    *,
    folders: Sequence[Folder] = (),
    kind: str | None = None,
    password: str | None = None,
    chunking: Chunking | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    remove_gone: bool = False,
    reembed: bool = False,
    ray: str | None = None,
) -> Task:
    if ray is not None:
        checked_address(ray)
    if chunking not in (None, *get_args(Chunking)):
        raise SettingsError(
            f"chunking cannot be {chunking!r}. Use {list_some(get_args(Chunking))}."
        )
    if encoding is not None:
        check_encoding(encoding)
    if columns != "table":
        _check_roles(columns.values() if isinstance(columns, dict) else [columns])
    arguments = {
        "kind": kind if kind is None else _checked_kind(kind),
        "chunking": chunking,
        "columns": columns,
        "encoding": encoding,
        "remove_gone": remove_gone,
        "reembed": reembed,
        "ray": ray,
    }
    items = [each.as_item() for each in incoming]
    return Task(
        INGEST, title, {**arguments, "folders": list(map(astuple, folders))}, items, password
    )


def _check_roles(roles: Iterable[object]) -> None:
    for role in roles:
        if role not in (None, *get_args(Role)):
            raise SettingsError(f"A column cannot be {role!r}. Use {', '.join(get_args(Role))}.")


def _checked_kind(kind: str) -> str:
    kind = checked_name(kind, "kind").lower()
    if kind == SUMMARIES:
        raise SettingsError(f"The kind {kind} is kept for the topic summaries. Choose another.")
    return {"brands": "manufacturers", "product": "products", "faqs": "faq"}.get(kind, kind)
