"""The commands on the entity graph."""

from pathlib import Path

import click

from rag.core.graph import ORIGINS
from rag.graph.explore.export import FORMATS
from rag.serve.cli.options import FILE, Command, Globals, as_request, json_flag, write_new
from rag.serve.cli.terminal import print_reply, say, warn
from rag.serve.messages import graph as m
from rag.text.encoding import clean
from rag.text.humanize import excerpt, pluralize

_depth = click.option("--depth", type=click.IntRange(1, 3), default=1, help="How many edges out.")


def _filtered(command: Command) -> Command:
    options = (
        click.option("--type", multiple=True, help="Only entities of this type."),
        click.option(
            "--relation", multiple=True, help="Only this category, or labels with these words."
        ),
        click.option(
            "--origin", multiple=True, type=click.Choice(list(ORIGINS)), help="Only these edges."
        ),
        click.option("--document", multiple=True, metavar="NAME", help="Only edges from this one."),
        click.option("--confidence", type=click.FloatRange(0, 1), default=0.0, help="The least."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def graph() -> None:
    """Look around the entity graph, correct it, export it, or have a model add to it."""


@graph.command()
@click.argument("entity", type=clean)
@_depth
@click.option("--limit", type=click.IntRange(1), default=200, help="The most entities.")
@_filtered
@json_flag
@click.pass_obj
@as_request(m.NeighboursRequest)
def neighbours(app: Globals, request: m.NeighboursRequest, as_json: bool) -> None:
    """List an entity's neighbours, and the evidence for each edge."""
    with app.connect() as service:
        reply = service.graph_neighbours(request)
    print_reply(reply, as_json, _show_edges)
    if reply.left_out:
        warn([f"{reply.left_out:,} more entities are left out. Raise --limit."])
    elif not reply.edges:
        warn([f"{reply.nodes[0].name} has no neighbour{_under(request)}."])


@graph.command()
@click.argument("source", type=clean)
@click.argument("target", type=clean)
@_filtered
@json_flag
@click.pass_obj
@as_request(m.PathRequest)
def path(app: Globals, request: m.PathRequest, as_json: bool) -> None:
    """Find the shortest path between two entities, each step with its evidence."""
    with app.connect() as service:
        reply = service.graph_path(request)
    print_reply(reply, as_json, _show_edges)
    if not reply.nodes:
        warn([f"No path joins {request.source} and {request.target}{_under(request)}."])
    elif len(reply.nodes) == 1:
        warn([f"{request.source} and {request.target} are the same entity."])


@graph.command()
@click.argument("file", type=FILE)
@click.option("--entity", help="Only its neighbourhood.")
@_depth
@_filtered
@click.pass_obj
@as_request(m.GraphExportRequest)
def export(app: Globals, request: m.GraphExportRequest, file: Path) -> None:
    """Write the graph to a new .html, .graphml or .json FILE."""
    if (to := file.suffix.lower().lstrip(".")) not in FORMATS:
        raise click.UsageError("FILE should end in .html, .graphml or .json.")
    with app.connect() as service:
        reply = service.graph_export(request.model_copy(update={"format": to}))
    write_new(file, reply.content)


@graph.command()
@click.argument("documents", nargs=-1)
@click.option("--model", metavar="NAME", help="Use this LLM.")
@click.option("--only-failed", is_flag=True, help="Read only the chunks that it failed on.")
@click.option("--ner", is_flag=True, help="Only type the entities, with a local model and no LLM.")
@click.option("--compare", nargs=2, metavar="MODEL MODEL", help="Try two models, adding nothing.")
@click.option("--sample", type=click.IntRange(1), default=10, help="The chunks to compare on.")
@json_flag
@click.pass_obj
@as_request(m.EnrichRequest)
def enrich(app: Globals, request: m.EnrichRequest, as_json: bool) -> None:
    """Have an LLM add entities and relations from some DOCUMENTS, or all. Run again, it resumes."""
    if not request.ner:
        settings = app.settings()
        usual = request.model or settings.enrich.model or settings.llm.model
        app.warn_if_remote(*request.compare or [usual])
    with app.connect() as service:
        reply = service.enrich(request)
    print_reply(reply, as_json, _show_health)
    warn(reply.warnings)


@graph.command()
@json_flag
@click.pass_obj
def health(app: Globals, as_json: bool) -> None:
    """Say how each model's extractions fared. The JSON has the raw reply of each failure."""
    with app.connect() as service:
        reply = service.extraction_health()
    print_reply(reply, as_json, _show_health)
    warn(reply.warnings if reply.models else ["No LLM has read the documents yet."])


def _under(request: m.GraphRequest) -> str:
    return " under these filters" if any(request.filters().values()) else ""


def _show_edges(reply: m.GraphReply) -> None:
    for edge in reply.edges:
        evidence = f"   {excerpt(edge.evidence, 240)}\n" if edge.evidence else ""
        say(f"{edge}\n{evidence}   {edge.provenance}")


def _show_health(reply: m.HealthsReply) -> None:
    for each in reply.models:
        counts = ", ".join(f"{count:,} {status}" for status, count in each.counts.items())
        say(f"{each.model}, on {pluralize(each.chunks, 'chunk')}: {counts}")
        rates = f"{each.entities_a_chunk:.1f} entities, {each.triples_a_chunk:.1f} relations"
        dropped = pluralize(each.dropped, "item")
        say(f"   A chunk: {rates}, {each.seconds_a_chunk:.1f} s. {dropped} dropped.")


COMMANDS = (graph,)
