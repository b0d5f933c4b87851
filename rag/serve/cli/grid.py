"""The command that asks every document the same questions."""

import click

from rag.core.grid import NOT_FOUND
from rag.serve.cli.options import Globals, as_request, json_flag, where_cards
from rag.serve.cli.terminal import print_reply, say, warn
from rag.serve.messages import grids as m


@click.command()
@click.argument("questions", metavar="QUESTION...", nargs=-1, required=True)
@click.option("--collection", multiple=True, metavar="NAME", help="Ask only these documents.")
@where_cards
@json_flag
@click.pass_obj
@as_request(m.GridRequest)
def grid(app: Globals, request: m.GridRequest, as_json: bool) -> None:
    """Ask every document some questions."""
    with app.connect() as service:
        print_reply(service.grid(request), as_json, _show_grid)


def _show_grid(reply: m.GridReply) -> None:
    for row in reply.rows:
        say(row.document)
        for cell in row.cells:
            page = f", page {cell.sources[0].page}" if cell.found and cell.sources[0].page else ""
            say(f"  {cell.question}\n    {cell.value or NOT_FOUND} ({cell.confidence}{page})")
    if not reply.rows:
        warn(["No document was found. Records, such as a sheet's rows, are not asked."])


COMMANDS = (grid,)
