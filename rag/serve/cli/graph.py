"""The commands on the entity graph."""

from pathlib import Path
from typing import Any

import click

from rag.core.filters import GraphFilters
from rag.core.graph import ORIGINS
from rag.graph.explore.export import FORMATS
from rag.serve.cli.options import FILE, Command, Globals, json_flag, write_new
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
    """Look around the entity graph, export it, or have a model add to it."""


@graph.command()
@click.argument("entity")
@_depth
@click.option("--limit", type=click.IntRange(1), default=200, help="The most entities.")
@_filtered
@json_flag
@click.pass_obj
def neighbours(app: Globals, /, entity: str, as_json: bool, **options: Any) -> None:
    """List an entity's neighbours, and the evidence for each edge."""
    with app.connect() as service:
        reply = service.graph_neighbours(m.NeighboursRequest(entity=clean(entity), **options))
    print_reply(reply, as_json, _show_edges)
    warn([f"{reply.left_out:,} more entities are left out. Raise --limit."] * bool(reply.left_out))
    if not (reply.edges or reply.left_out):
        warn([f"{reply.nodes[0].name} has no neighbour{_under(options)}."])


@graph.command()
@click.argument("source")
@click.argument("target")
@_filtered
@json_flag
@click.pass_obj
def path(app: Globals, /, source: str, target: str, as_json: bool, **filters: Any) -> None:
    """Find the shortest path between two entities, each step with its evidence."""
    with app.connect() as service:
        reply = service.graph_path(
            m.PathRequest(source=clean(source), target=clean(target), **filters)
        )
    print_reply(reply, as_json, _show_edges)
    warn([f"No path joins {source} and {target}{_under(filters)}."] * (not reply.nodes))
    warn([f"{source} and {target} are the same entity."] * (len(reply.nodes) == 1))


@graph.command()
@click.argument("file", type=FILE)
@click.option("--entity", help="Only its neighbourhood.")
@_depth
@_filtered
@click.pass_obj
def export(app: Globals, /, file: Path, **options: Any) -> None:
    """Write the graph to a new .html, .graphml or .json FILE."""
    if (to := file.suffix.lower().lstrip(".")) not in FORMATS:
        raise click.UsageError("FILE should end in .html, .graphml or .json.")
    with app.connect() as service:
        reply = service.graph_export(m.GraphExportRequest(**options | {"format": to}))
    write_new(file, reply.content)


@graph.command()
@click.argument("documents", nargs=-1)
@click.option("--model", metavar="NAME", help="Use this Ollama model.")
@click.option("--only-failed", is_flag=True, help="Read only the chunks that it failed on.")
@click.option("--ner", is_flag=True, help="Only type the entities, with a local model and no LLM.")
@click.option("--compare", nargs=2, metavar="MODEL MODEL", help="Try two models, adding nothing.")
@click.option("--sample", type=click.IntRange(1), default=10, help="The chunks to compare on.")
@json_flag
@click.pass_obj
def enrich(app: Globals, /, as_json: bool, compare: tuple[str, str] | None, **options: Any) -> None:
    """Have an LLM add entities and relations from some DOCUMENTS, or all. Run again, it resumes."""
    with app.connect() as service:
        reply = service.enrich(m.EnrichRequest(compare=compare or (), **options))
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


def _under(options: dict[str, Any]) -> str:
    return " under these filters" * any(options[name] for name in GraphFilters.model_fields)


def _show_edges(reply: m.GraphReply) -> None:
    for edge in reply.edges:
        evidence = f"   {excerpt(edge.evidence, 240)}\n" * bool(edge.evidence)
        say(f"{edge}\n{evidence}   {edge.provenance}")


def _show_health(reply: m.HealthsReply) -> None:
    for each in reply.models:
        counts = ", ".join(f"{count:,} {status}" for status, count in each.counts.items())
        say(f"{each.model}, on {pluralize(each.chunks, 'chunk')}: {counts}")
        rates = f"{each.entities_a_chunk:.1f} entities, {each.triples_a_chunk:.1f} relations"
        dropped = pluralize(each.dropped, "item")
        say(f"   A chunk: {rates}, {each.seconds_a_chunk:.1f} s. {dropped} dropped.")


COMMANDS = (graph,)
