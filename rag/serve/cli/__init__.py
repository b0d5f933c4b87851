"""The `throughline` command. Exit 0; 1 when something failed; 2 for a wrong call."""

import sys
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from rag.core.errors import QueryError, SettingsError, ThroughlineError
from rag.serve import messages as m
from rag.serve.cli import (
    access,
    batch,
    cards,
    channels,
    chat,
    evaluation,
    graph,
    graph_edits,
    grid,
    library,
    maintenance,
    review,
    server,
    settings,
    terminal,
)
from rag.serve.cli.options import FILE, Globals, as_request, json_flag, queries_file, scoped
from rag.serve.cli.terminal import print_reply, warn
from rag.text.encoding import clean


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        terminal.write_utf8()
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ThroughlineError as error:
            warn([f"Error: {error}"])
            sys.exit(2 if isinstance(error, SettingsError | QueryError) else 1)
        except ValidationError as error:
            if not error.title.endswith("Request"):
                raise
            first = error.errors()[0]
            raise click.UsageError(f"{first['loc'][0]}: {first['msg']}.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--db", type=FILE, help="The database file.")
@click.option("--config", type=FILE, help="The settings file.")
@click.version_option(package_name="throughline")
@click.pass_context
def main(context: click.Context, db: Path | None, config: Path | None) -> None:
    """Ask questions of your own documents, and see why each passage was found."""
    context.obj = Globals(db, config)


for module in (
    access,
    channels,
    cards,
    chat,
    graph,
    grid,
    library,
    review,
    server,
    settings,
    evaluation,
    maintenance,
):
    for command in module.COMMANDS:
        main.add_command(command)
for command in graph_edits.COMMANDS:
    graph.graph.add_command(command)


@main.command()
@click.argument("query", required=False)
@click.option("-k", "top_k", type=click.IntRange(1, 1000), help="How many results.")
@scoped
@queries_file
@click.option("--run", type=FILE, help="Write the documents found for --queries as a TREC run.")
@json_flag
@click.pass_obj
@as_request(m.Scoped)
def search(
    app: Globals,
    request: m.Scoped,
    query: str | None,
    top_k: int | None,
    queries: Path | None,
    run: Path | None,
    as_json: bool,
) -> None:
    """Find passages, with the reasons."""
    if (query is None) == (queries is None) or (queries is None) != (run is None):
        raise click.UsageError("Give a QUERY, or both --queries and --run.")
    if run and queries and run.resolve() in (queries.resolve(), app.settings().store.path):
        raise click.UsageError(f"--run would overwrite {run}. Name another file.")
    wanted = m.SearchRequest(query=clean(query or ""), top_k=top_k, **dict(request))
    with app.connect() as service:
        if query is not None:
            reply = service.search(wanted)
            print_reply(reply, as_json, terminal.show_search)
            warn(reply.warnings)
        elif queries and run:
            sys.exit(0 if batch.write_run(service, queries, run, wanted) else 1)
