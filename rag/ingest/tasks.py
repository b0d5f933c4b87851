"""Describing changes to the corpus as tasks, for `Jobs.run` or `Jobs.submit`."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, get_args

from rag.core.config.paths import located
from rag.core.config.settings import Chunking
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
from rag.text.encoding import clean
from rag.text.humanize import list_some, pluralize
from store import files
from store.database import Database


@dataclass(frozen=True)
class Tasks:
    """Each method only looks at what there is to do.

    `chunking` and `columns` stay with a file until others are given. A `password` is never stored.
    """

    _database: Database
    _embedders: Embedders

    def ingest(
        self,
        paths: str | Path | Iterable[str | Path],
        *,
        collection: str = DEFAULT_COLLECTION,
        **options: Any,
    ) -> Task:
        """Add or update files and folders. The options are those of `Workbench.ingest`."""
        given = [paths] if isinstance(paths, str | Path) else list(paths)
        names = [clean(located(path).name) for path in given]
        return self._paths(
            f"Add {list_some(names, most=2)}", [(p, collection) for p in given], options
        )

    def sync(self, *, collection: str | None = None, **options: Any) -> Task:
        """Ingest again every folder that was ingested whole."""
        with self._database.read() as cursor:
            known = [f for f in files.folders(cursor) if collection in (None, f.collection)]
        if not known:
            raise NotFoundError(
                "There is no folder to sync. Add one with: throughline ingest FOLDER"
            )
        places = [(folder.path, folder.collection) for folder in known]
        return self._paths(f"Sync {pluralize(len(known), 'folder')}", places, options)

    def upload(
        self,
        contents: Iterable[tuple[str, bytes]],
        *,
        collection: str = DEFAULT_COLLECTION,
        replace: bool = False,
        **options: Any,
    ) -> Task:
        """Add pairs of name and bytes. A name in use gets a number, unless `replace` is set."""
        with self._database.read() as cursor:
            found = sources.from_uploads(cursor, contents, collection, replace=replace)
        return _task(f"Upload {list_some([f.key.path for f in found], most=2)}", found, **options)

    def reindex(
        self,
        names: str | Iterable[str | StoredFile],
        *,
        collection: str | None = None,
        **options: Any,
    ) -> Task:
        """Read and cut files again from their stored originals; with `reembed`, embed all anew."""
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

    def _paths(
        self, title: str, places: Sequence[tuple[str | Path, str]], options: dict[str, Any]
    ) -> Task:
        with self._database.read() as cursor:
            stored = list(files.keys(cursor).values())
        found = [each for path, name in places for each in sources.from_path(path, name)]
        roots = ((located(path), name) for path, name in places)
        folders = [Folder(name, clean(r.as_posix())) for r, name in roots if sources.is_folder(r)]
        # Last, so that a file that has moved finds its vectors still there.
        found += [each for f in folders for each in sources.gone_from(f.path, f.collection, stored)]
        once = {(each.key.collection, each.key.location): each for each in reversed(found)}
        ordered = [each for each in found if once[each.key.collection, each.key.location] is each]
        return _task(title, ordered, folders=folders, **options)


def _task(
    title: str,
    incoming: Sequence[IncomingFile],
    *,
    folders: Sequence[Folder] = (),
    kind: str | None = None,
    password: str | None = None,
    chunking: Chunking | None = None,
    columns: Columns | None = None,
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
    roles = columns.values() if isinstance(columns, dict) else [columns] * (columns != "table")
    if wrong := [role for role in roles if role not in (None, *get_args(Role))]:
        raise SettingsError(f"A column cannot be {wrong[0]!r}. Use {', '.join(get_args(Role))}.")
    arguments = {
        "kind": kind if kind is None else _checked_kind(kind),
        "chunking": chunking,
        "columns": columns,
        "remove_gone": remove_gone,
        "reembed": reembed,
        "ray": ray,
    }
    items = [each.as_item() for each in incoming]
    return Task(
        INGEST, title, {**arguments, "folders": list(map(astuple, folders))}, items, password
    )


def _checked_kind(kind: str) -> str:
    kind = checked_name(kind, "kind").lower()
    if kind == SUMMARIES:
        raise SettingsError(f"The kind {kind} is kept for the topic summaries. Choose another.")
    return {"brands": "manufacturers", "product": "products", "faqs": "faq"}.get(kind, kind)
