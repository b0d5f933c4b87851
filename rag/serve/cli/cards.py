"""The commands on documents' cards."""

import click

from rag.serve.cli.options import Globals, as_request, in_collection, json_flag, where_cards
from rag.serve.cli.terminal import print_reply, say, warn
from rag.serve.messages import cards as m


@click.group()
def cards() -> None:
    """List and correct each document's title, type, parties, date and period."""


@cards.command("list")
@click.argument("document", nargs=-1)
@click.option("--collection", multiple=True, metavar="NAME", help="Look only here.")
@where_cards
@json_flag
@click.pass_obj
@as_request(m.CardsRequest)
def list_cards(app: Globals, request: m.CardsRequest, as_json: bool) -> None:
    """List the cards of some documents, or of all."""
    with app.connect() as service:
        print_reply(service.cards(request), as_json, _show_cards)


@cards.command()
@click.argument("name")
@in_collection
@click.option("--title", help="Its title.")
@click.option("--type", help='Such as agreement or "annual report".')
@click.option(
    "--party",
    "parties",
    multiple=True,
    callback=lambda *given: given[2] or None,
    help="Give it once for each party.",
)
@click.option("--date", help="Such as 2024-06-03.")
@click.option("--period", help='Such as 2023 or "Q2 2023".')
@click.pass_obj
@as_request(m.CorrectCardRequest)
def correct(app: Globals, request: m.CorrectCardRequest) -> None:
    """Correct some fields of a file's card."""
    with app.connect() as service:
        _show_cards(service.correct_card(request))


@cards.command()
@click.argument("name")
@in_collection
@click.pass_obj
@as_request(m.CardRequest)
def reset(app: Globals, request: m.CardRequest) -> None:
    """Take back the corrections to a file's card."""
    with app.connect() as service:
        _show_cards(service.reset_card(request))


def _show_cards(reply: m.CardsReply) -> None:
    for card in reply.cards:
        say(f"{card.document}, in {card.collection}")
        for field, fact in card.facts().items():
            if fact.value:
                say(f"  {field:<8}{fact.value}  ({fact.source})")
    if not reply.cards:
        warn(["No document was found."])


COMMANDS = (cards,)
