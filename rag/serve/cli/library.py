"""The commands that add, show, change and delete files."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import click

from rag.core.config.paths import located
from rag.core.config.settings import Chunking
from rag.core.documents import DEFAULT_COLLECTION, Stats
from rag.core.records import DOCUMENTS, Columns, Role
from rag.serve.cli.options import (
    FILE,
    Globals,
    absolute,
    as_request,
    in_collection,
    json_flag,
    pairs,
    read_bytes,
)
from rag.serve.cli.terminal import file_notes, print_reply, say, warn
from rag.serve.messages import library as m
from rag.serve.operations import Service
from rag.text.encoding import clean
from rag.text.humanize import format_bytes, pluralize

_password = click.option("--password", help="The password of protected PDF and ZIP files.")
_chunking = click.option(
    "--chunking", type=click.Choice(get_args(Chunking)), help="How to cut documents."
)
_encoding = click.option(
    "--encoding",
    metavar="NAME",
    help="That of text files, such as cp1252. By default it is detected.",
)
_remove_gone = click.option(
    "--remove-gone", is_flag=True, help="Delete the files that have left a folder."
)


def _corrections(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if given == ("table",):
        return "table"
    roles = {name: values[-1] for name, values in pairs(context, option, given).items()}
    if wrong := [role for role in roles.values() if role not in get_args(Role)]:
        raise click.BadParameter(f"{wrong[0]} is none of {', '.join(get_args(Role))}")
    return roles or None


_columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=ROLE",
    callback=_corrections,
    help="Correct a column's role. `--column table` keeps the rows as one table.",
)
_kind = click.option("--kind", help="What the files hold: documents, products, faq, …")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--collection", default=DEFAULT_COLLECTION, metavar="NAME", help="Where to put them.")
@_kind
@_columns
@_encoding
@_password
@_chunking
@_remove_gone
@click.option("--ray", metavar="ADDRESS", help="Parse, chunk and embed on this Ray cluster.")
@json_flag
@click.pass_obj
@as_request(m.IngestRequest)
def ingest(app: Globals, request: m.IngestRequest, as_json: bool) -> None:
    """Add files and folders, or update them."""
    paths = [absolute(path) for path in request.paths]
    llm = app.settings().llm
    app.warn_if_remote(llm.vision_model, llm.model if request.chunking == "entries" else "")
    with app.connect() as service:
        reply = service.ingest(request.model_copy(update={"paths": paths}))
    _conclude(reply, as_json)


@click.command()
@click.argument("file", type=FILE)
@_kind
@_columns
@_encoding
@json_flag
@click.pass_obj
def preview(
    app: Globals,
    file: Path,
    kind: str | None,
    columns: Columns | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Say how the rows of a CSV, Excel or JSON file would be read."""
    request = m.PreviewRequest(
        name=clean(file.name),
        content=read_bytes(file),
        kind=kind or DOCUMENTS,
        columns=columns,
        encoding=encoding,
    )
    with app.connect() as service:
        reply = service.preview(request)
    lines = [
        f"{c.name:<23} {c.role:<10}{c.type:<11}{' | '.join(c.examples)}" for c in reply.columns
    ]
    records = f"{pluralize(reply.records, 'record')}, of the kind {reply.kind}"
    lines.append("The rows stay one table." if reply.columns and not reply.records else records)
    print_reply(reply, as_json, lambda _: say("\n".join(lines)))
    warn(reply.warnings)


@click.command()
@in_collection
@_password
@_remove_gone
@json_flag
@click.pass_obj
@as_request(m.SyncRequest)
def sync(app: Globals, request: m.SyncRequest, as_json: bool) -> None:
    """Ingest again every folder that was ingested whole."""
    with app.connect() as service:
        reply = service.sync(request)
    _conclude(reply, as_json)


@click.command()
@click.argument("path")
@click.option("--collection", default=DEFAULT_COLLECTION, metavar="NAME", help="Where to put it.")
@click.option("--stop", is_flag=True, help="Watch it no longer. Its files stay.")
@json_flag
@click.pass_obj
@as_request(m.WatchRequest)
def watch(app: Globals, request: m.WatchRequest, as_json: bool) -> None:
    """Have a folder's files ingested as they change, whenever the app or the server runs."""
    with app.connect() as service:
        reply = service.watch(request.model_copy(update={"path": absolute(request.path)}))
    lines = [f"Watched while the app runs: {x.path} (in {x.collection})" for x in reply.folders]
    print_reply(reply, as_json, lambda _: say("\n".join(lines) or "No folder is watched."))


@click.command()
@click.argument("name")
@in_collection
@_chunking
@_columns
@_encoding
@_password
@click.option("--reembed", is_flag=True, help="Embed every chunk anew, changed or not.")
@json_flag
@click.pass_obj
@as_request(m.RechunkRequest)
def rechunk(app: Globals, request: m.RechunkRequest, as_json: bool) -> None:
    """Index a file again from its stored original."""
    with app.connect() as service:
        named = _named(service, request.name, request.collection)
        reply = service.rechunk(request.model_copy(update=named))
    _conclude(reply, as_json)


@click.command()
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@click.pass_obj
def repoint(app: Globals, old: str, new: str) -> None:
    """Follow a folder that has moved."""
    with app.connect() as service:
        reply = service.repoint(
            m.RepointRequest(old=absolute(old or "."), new=absolute(new or "."))
        )
    say(f"{pluralize(reply.files, 'file')} now in {absolute(new)}")


@click.command("list")
@json_flag
@click.pass_obj
def list_files(app: Globals, as_json: bool) -> None:
    """List the ingested files."""
    with app.connect() as service:
        print_reply(service.files(), as_json, _show_files)


@click.command()
@click.argument("name")
@in_collection
@json_flag
@click.pass_obj
def show(app: Globals, name: str, collection: str | None, as_json: bool) -> None:
    """Print the indexed text of a file or a record."""
    with app.connect() as service:
        reply = service.show(m.NameRequest(**_named(service, name, collection)))
    print_reply(reply, as_json, _show_documents)


@click.command()
@click.argument("name")
@in_collection
@json_flag
@click.pass_obj
def versions(app: Globals, name: str, collection: str | None, as_json: bool) -> None:
    """List the versions of a file that were ingested."""
    with app.connect() as service:
        reply = service.versions(m.NameRequest(**_named(service, name, collection)))
    lines = (
        f"{each.number:<4}{each.ingested_at:%Y-%m-%d %H:%M}  {format_bytes(each.size):>9}  "
        f"{each.sha256[:12]}{'' if each.is_kept else '  bytes not kept'}"
        for each in reply.versions
    )
    print_reply(reply, as_json, lambda _: say("\n".join(lines)))


@click.command()
@click.argument("name")
@in_collection
@click.option("--purge", is_flag=True, help="Clear its text from old answers and labels too.")
@json_flag
@click.pass_obj
def delete(app: Globals, name: str, collection: str | None, purge: bool, as_json: bool) -> None:
    """Remove a file or a record from the knowledge base."""
    with app.connect() as service:
        reply = service.delete(m.DeleteRequest(**_named(service, name, collection), purge=purge))
    what = (
        f"the record {reply.record} of"
        if reply.record
        else f"{pluralize(reply.deleted, 'document')}:"
    )
    line = f"{'Purged' if purge else 'Deleted'} {what} {reply.location}"
    print_reply(reply, as_json, lambda _: say(line))
    warn(reply.warnings)


@click.command()
@json_flag
@click.pass_obj
def stats(app: Globals, as_json: bool) -> None:
    """Count what the knowledge base holds."""
    with app.connect() as service:
        print_reply(service.stats(), as_json, _show_stats)


def _named(service: Service, name: str, collection: str | None) -> dict[str, Any]:
    """Spell out a name that is a path from the working folder."""
    here = clean(located(name).as_posix())
    stored = {f.location for f in service.files().files if collection in (None, f.collection)}
    is_path = name.startswith(("./", "../", "/")) or bool(stored & {here, here.rpartition("#")[0]})
    return {"name": here if is_path else clean(name), "collection": collection}


def _conclude(reply: m.IngestReply, as_json: bool) -> None:
    print_reply(reply, as_json, _show_ingest)
    warn(file_notes(reply.files))
    if gone := sum(file.status == "gone" for file in reply.files):
        warn([f"Gone but still stored: {pluralize(gone, 'file')}. To delete, add --remove-gone."])
    sys.exit(0 if reply.ok else 1)


def _show_ingest(reply: m.IngestReply) -> None:
    for file in reply.files:
        reused = f" ({file.embedded:,} embedded)" if file.embedded < file.chunks else ""
        counts = f"  {_counts(file.documents, file.chunks)}{reused}" if file.chunks else ""
        say(f"{file.status:<10}{file.path}{counts}")
    totals = Counter(file.status for file in reply.files)
    say(f"{', '.join(f'{n} {status}' for status, n in totals.items())} in {reply.seconds:.1f} s")


def _show_files(reply: m.ListReply) -> None:
    for file in reply.files:
        remark = f"; a copy of {file.copy_of}" if file.copy_of else ""
        remark += "" if file.is_whole else f"; not whole: {file.message}"
        say(
            f"{file.location}  in {file.collection}: {_counts(file.documents, file.chunks)}{remark}"
        )


def _show_documents(reply: m.ShowReply) -> None:
    """A record's title is indexed too, so it comes first."""
    for document in reply.documents:
        if len(reply.documents) > 1:
            say(f"--- {document.name}")
        has_title = document.title and not document.location.endswith(document.name)
        say(f"{document.title}\n\n{document.text}" if has_title else document.text)


def _show_stats(stats: Stats) -> None:
    collections = ", ".join(f"{name} ({count})" for name, count in stats.collections.items())
    for name, value in (asdict(stats) | {"collections": collections}).items():
        say(f"{name.replace('_', ' '):<17}{'none' if value in (None, '') else value}")


def _counts(documents: int, chunks: int) -> str:
    return f"{pluralize(documents, 'document')}, {pluralize(chunks, 'chunk')}"


COMMANDS = (
    ingest,
    preview,
    sync,
    watch,
    rechunk,
    repoint,
    list_files,
    show,
    versions,
    delete,
    stats,
)
