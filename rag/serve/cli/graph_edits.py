"""The commands that correct the entity graph. They stand under `throughline graph`."""

import click

from rag.core.graph import Edit
from rag.serve.cli.options import Globals, as_request, json_flag
from rag.serve.cli.terminal import print_reply, say
from rag.serve.messages import graph as m
from rag.text.encoding import clean


@click.command()
@json_flag
@click.pass_obj
def edits(app: Globals, as_json: bool) -> None:
    """List the edits to the graph, oldest first."""
    with app.connect() as service:
        reply = service.graph_edits()
    lines = (f"{each.id:<8}{each}" for each in reply.edits)
    print_reply(reply, as_json, lambda _: say("\n".join(lines) or "There are no edits."))


@click.command()
@click.option("--limit", type=click.IntRange(1, 1000), help="How many; by default 20.")
@json_flag
@click.pass_obj
@as_request(m.SuggestionsRequest)
def suggestions(app: Globals, request: m.SuggestionsRequest, as_json: bool) -> None:
    """List the entities that may be the same, likeliest first."""
    with app.connect() as service:
        print_reply(service.suggest_merges(request), as_json, _show_suggestions)


@click.command()
@click.argument("entity", type=clean)
@click.argument("into", type=clean)
@json_flag
@click.pass_obj
@as_request(m.MergeRequest)
def merge(app: Globals, request: m.MergeRequest, as_json: bool) -> None:
    """Make ENTITY another name of INTO."""
    with app.connect() as service:
        print_reply(service.merge_entities(request), as_json, _show_edit)


@click.command("keep-apart")
@click.argument("entity", type=clean)
@click.argument("other", type=clean)
@json_flag
@click.pass_obj
@as_request(m.KeepApartRequest)
def keep_apart(app: Globals, request: m.KeepApartRequest, as_json: bool) -> None:
    """Note that two entities differ, so that their merge is not suggested."""
    with app.connect() as service:
        print_reply(service.keep_entities_apart(request), as_json, _show_edit)


@click.command()
@click.argument("entity", type=clean)
@click.option("--document", type=clean, metavar="NAME", help="The document that means a namesake.")
@click.option("--name", type=clean, metavar="NAME", help="What to call the namesake.")
@json_flag
@click.pass_obj
@as_request(m.SplitRequest)
def split(app: Globals, request: m.SplitRequest, as_json: bool) -> None:
    """Make an alias an entity of its own, or split off one document's namesake."""
    with app.connect() as service:
        print_reply(service.split_entity(request), as_json, _show_edit)


@click.command()
@click.argument("entity", type=clean)
@click.argument("name", type=clean)
@json_flag
@click.pass_obj
@as_request(m.RenameRequest)
def rename(app: Globals, request: m.RenameRequest, as_json: bool) -> None:
    """Change what an entity is called."""
    with app.connect() as service:
        print_reply(service.rename_entity(request), as_json, _show_edit)


@click.command()
@click.argument("entity", type=clean)
@click.argument("type", type=clean)
@json_flag
@click.pass_obj
@as_request(m.RetypeRequest)
def retype(app: Globals, request: m.RetypeRequest, as_json: bool) -> None:
    """Give an entity a type, such as person."""
    with app.connect() as service:
        print_reply(service.retype_entity(request), as_json, _show_edit)


@click.command()
@click.argument("entity", type=clean)
@json_flag
@click.pass_obj
@as_request(m.EntityRequest)
def hide(app: Globals, request: m.EntityRequest, as_json: bool) -> None:
    """Take an entity out of the graph. Its words are still searched."""
    with app.connect() as service:
        print_reply(service.hide_entity(request), as_json, _show_edit)


@click.command()
@click.argument("source", type=clean)
@click.argument("label", type=clean)
@click.argument("target", type=clean)
@json_flag
@click.pass_obj
@as_request(m.LinkRequest)
def link(app: Globals, request: m.LinkRequest, as_json: bool) -> None:
    """Add an edge."""
    with app.connect() as service:
        print_reply(service.link_entities(request), as_json, _show_edit)


@click.command()
@click.argument("source", type=clean)
@click.argument("target", type=clean)
@click.option("--label", type=clean, metavar="TEXT", help="Only those with this label.")
@json_flag
@click.pass_obj
@as_request(m.RejectRequest)
def reject(app: Globals, request: m.RejectRequest, as_json: bool) -> None:
    """Remove the edges between two entities."""
    with app.connect() as service:
        print_reply(service.reject_link(request), as_json, _show_edit)


@click.command()
@click.argument("id", type=int, required=False)
@json_flag
@click.pass_obj
@as_request(m.UndoRequest)
def undo(app: Globals, request: m.UndoRequest, as_json: bool) -> None:
    """Take back an edit; by default the latest."""
    with app.connect() as service:
        print_reply(service.undo_edit(request), as_json, _show_undone)


def _show_edit(edit: Edit) -> None:
    say(f"{edit}. To take it back: throughline graph undo {edit.id}")


def _show_undone(edit: Edit) -> None:
    say(f"Undone: {edit}.")


def _show_suggestions(reply: m.SuggestionsReply) -> None:
    lines = (f"{each.entity.name} -> {each.into.name}: {each.reason}" for each in reply.suggestions)
    say("\n".join(lines) or "No two names seem to mean the same.")


COMMANDS = (edits, suggestions, merge, keep_apart, split, rename, retype, hide, link, reject, undo)
