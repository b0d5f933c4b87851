"""The commands on who may come in, and to what: keys, people and merchants."""

import click

from rag.core.access import limit_in_words
from rag.core.config.server import ROLES
from rag.serve.cli.options import Command, Globals, as_request, json_flag
from rag.serve.cli.terminal import print_reply, say
from rag.serve.messages import access as m
from rag.text.encoding import clean

_name = click.argument("name", callback=lambda _, __, name: clean(name))


_new_role = click.option("--role", type=click.Choice(ROLES), default="user", show_default=True)
_changed_role = click.option("--role", type=click.Choice(ROLES))
_no_limit = click.option("--no-limit", is_flag=True, help="Lift the limit.")


def _limits(command: Command) -> Command:
    options = (
        click.option(
            "--collection",
            "collections",
            multiple=True,
            metavar="NAME",
            callback=lambda _, __, names: list(names) or None,
            help="See only these.",
        ),
        click.option("--merchant", metavar="NAME", help="See only what is this merchant's."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def keys() -> None:
    """Make, limit and revoke API keys."""


@keys.command("add")
@_name
@_new_role
@_limits
@json_flag
@click.pass_obj
@as_request(m.NewKeyRequest)
def add_key(app: Globals, request: m.NewKeyRequest, as_json: bool) -> None:
    """Make a key and print it. It cannot be shown again."""
    with app.connect(any_model=True) as service:
        reply = service.add_key(request)
    print_reply(reply, as_json, lambda _: say(reply.key))


@keys.command("list")
@json_flag
@click.pass_obj
def list_keys(app: Globals, as_json: bool) -> None:
    """List the keys' names, roles and limits."""
    with app.connect(any_model=True) as service:
        print_reply(service.keys(), as_json, _show_keys)


@keys.command("grant")
@_name
@_changed_role
@_limits
@_no_limit
@click.pass_obj
@as_request(m.GrantKeyRequest)
def grant_key(app: Globals, request: m.GrantKeyRequest) -> None:
    """Change a key's role or limit."""
    with app.connect(any_model=True) as service:
        _show_keys(service.grant_key(request))


@keys.command()
@_name
@click.pass_obj
def revoke(app: Globals, name: str) -> None:
    """End a key, with its tokens and sign-ins."""
    with app.connect(any_model=True) as service:
        service.revoke_key(m.KeyRequest(name=name))


@click.group()
def people() -> None:
    """Let in the people who sign in through a provider such as Google."""


@people.command("list")
@json_flag
@click.pass_obj
def list_people(app: Globals, as_json: bool) -> None:
    """List everybody who has signed in, or tried to."""
    with app.connect(any_model=True) as service:
        print_reply(service.people(), as_json, _show_people)


@people.command("grant")
@click.argument("id")
@_changed_role
@_limits
@_no_limit
@click.pass_obj
@as_request(m.GrantPersonRequest)
def grant_person(app: Globals, request: m.GrantPersonRequest) -> None:
    """Change a person's role or limit."""
    with app.connect(any_model=True) as service:
        _show_people(service.grant_person(request))


@people.command("remove")
@click.argument("id")
@click.pass_obj
@as_request(m.PersonIdRequest)
def remove_person(app: Globals, request: m.PersonIdRequest) -> None:
    """Forget a person, which ends their sign-ins."""
    with app.connect(any_model=True) as service:
        service.remove_person(request)


@click.group()
def merchants() -> None:
    """Keep several businesses apart in one file."""


@merchants.command("list")
@json_flag
@click.pass_obj
def list_merchants(app: Globals, as_json: bool) -> None:
    """List the merchants and their collections."""
    with app.connect(any_model=True) as service:
        print_reply(service.merchants(), as_json, _show_merchants)


@merchants.command("save")
@_name
@click.option("--collection", "collections", multiple=True, metavar="NAME", help="One of its own.")
@click.option("--shared", multiple=True, metavar="NAME", help="One that it only reads.")
@click.option("--release", is_flag=True, help="Give those left out to the default merchant.")
@click.pass_obj
@as_request(m.SaveMerchantRequest)
def save_merchant(app: Globals, request: m.SaveMerchantRequest) -> None:
    """Add a merchant, or replace its collections."""
    with app.connect(any_model=True) as service:
        _show_merchants(service.save_merchant(request))


@merchants.command("delete")
@_name
@click.pass_obj
def delete_merchant(app: Globals, name: str) -> None:
    """Delete a merchant that has no documents, bots, keys or people."""
    with app.connect(any_model=True) as service:
        service.delete_merchant(m.MerchantRequest(name=name))


def _show_keys(reply: m.KeysReply) -> None:
    lines = (
        f"{each.role:<10}{each.created_at:%Y-%m-%d}  {each.name}  {limit_in_words(each)}".strip()
        for each in reply.keys
    )
    say("\n".join(lines) or "There are no keys.")


def _show_people(reply: m.PeopleReply) -> None:
    lines = (
        f"{x.id}  {x.role or 'waiting':<10}{x.name} ({x.email or x.provider})  {limit_in_words(x)}"
        for x in reply.people
    )
    say("\n".join(map(str.strip, lines)) or "Nobody has signed in through a provider.")


def _show_merchants(reply: m.MerchantsReply) -> None:
    lines = (
        f"{x.name}: {', '.join([*x.collections, *(f'{name} (shared)' for name in x.shared)])}"
        for x in reply.merchants
    )
    say("\n".join(lines) or "There is only the default merchant.")


COMMANDS = (keys, people, merchants)
