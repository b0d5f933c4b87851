"""The commands on bots and their channels on chat platforms."""

import sys

import click

from rag.core.access import DEFAULT
from rag.core.channels import PLATFORMS, Message, text_and_image
from rag.serve.cli.options import Globals, as_request, json_flag, pairs
from rag.serve.cli.terminal import print_reply, say, warn
from rag.serve.messages import channels as m
from rag.serve.messages.review import ItemRequest

_merchant = click.option("--merchant", default=DEFAULT, show_default=True, metavar="NAME")
_bot = click.option("--bot", default=DEFAULT, show_default=True, metavar="NAME")
_platform = click.argument("platform", type=click.Choice(list(PLATFORMS)))


@click.group()
def bots() -> None:
    """Say how a merchant answers its customers."""


@bots.command("list")
@_merchant
@json_flag
@click.pass_obj
@as_request(m.OfMerchant)
def list_bots(app: Globals, request: m.OfMerchant, as_json: bool) -> None:
    """List a merchant's bots."""
    with app.connect() as service:
        reply = service.bots(request)
    lines = (f"{x.name}: from {x.search.get('private') or 'its profile'}" for x in reply.bots)
    print_reply(reply, as_json, lambda _: say("\n".join(lines) or "There are no bots."))


@bots.command("save")
@click.argument("bot")
@_merchant
@click.option("--profile", metavar="NAME", help="Start from this profile.")
@click.option("--language", metavar="CODE", help='Reply in this one. "" is the customer\'s.')
@click.option(
    "--search", multiple=True, metavar="KEY=VALUE", callback=pairs, help="As private=faq."
)
@click.option("--desk", multiple=True, metavar="KEY=VALUE", callback=pairs, help="As handoff=true.")
@click.pass_obj
@as_request(m.SaveBotRequest)
def save_bot(app: Globals, request: m.SaveBotRequest) -> None:
    """Add a bot, or change some of its settings."""
    last = {x: {key: v[-1] for key, v in getattr(request, x).items()} for x in ("search", "desk")}
    with app.connect() as service:
        service.save_bot(request.model_copy(update=last))


@bots.command("delete")
@click.argument("bot")
@_merchant
@click.pass_obj
@as_request(m.BotRequest)
def delete_bot(app: Globals, request: m.BotRequest) -> None:
    """Delete a bot that has no channel."""
    with app.connect() as service:
        service.delete_bot(request)


@bots.command()
@click.argument("message")
@_merchant
@_bot
@json_flag
@click.pass_obj
@as_request(m.PreviewReplyRequest)
def preview(app: Globals, request: m.PreviewReplyRequest, as_json: bool) -> None:
    """Show a message's reply as each platform would get it."""
    with app.connect() as service:
        reply = service.preview_reply(request)
    lines = (f"{PLATFORMS[name]}\n{_said(each)}" for name, each in reply.messages.items())
    print_reply(reply, as_json, lambda _: say("\n\n".join(lines)))
    warn(reply.warnings)


@click.group()
def channels() -> None:
    """Connect a bot to LINE, Messenger or Instagram, and follow its replies."""


@channels.command("list")
@_merchant
@json_flag
@click.pass_obj
@as_request(m.OfMerchant)
def list_channels(app: Globals, request: m.OfMerchant, as_json: bool) -> None:
    """List a merchant's channels, with their webhooks' addresses."""
    with app.connect() as service:
        reply = service.channels(request)
    lines = "\n".join(map(_described, reply.channels))
    print_reply(reply, as_json, lambda _: say(lines or "There are no channels."))


@channels.command()
@_platform
@_merchant
@_bot
@click.option("--account", metavar="ID", help="The Facebook page, or the Instagram account.")
@click.option("--secret", prompt=True, hide_input=True, help="It is asked for if left out.")
@click.option("--token", prompt=True, hide_input=True, help="It is asked for if left out.")
@click.pass_obj
@as_request(m.SaveChannelRequest)
def connect(app: Globals, request: m.SaveChannelRequest) -> None:
    """Set a channel up, or replace its credentials."""
    with app.connect() as service:
        say(_described(service.save_channel(request)))


@channels.command()
@_platform
@_merchant
@_bot
@click.pass_obj
@as_request(m.ChannelRequest)
def check(app: Globals, request: m.ChannelRequest) -> None:
    """Ask the platform whose a channel's token is."""
    with app.connect() as service:
        say(_described(reply := service.check_channel(request)))
    sys.exit(1 if reply.channel.problem else 0)


@channels.command()
@_platform
@_merchant
@_bot
@click.pass_obj
@as_request(m.ChannelRequest)
def disconnect(app: Globals, request: m.ChannelRequest) -> None:
    """Delete a channel with its credentials."""
    with app.connect() as service:
        service.delete_channel(request)


@channels.command()
@click.option(
    "--failed", "state", flag_value="failed", default=None, help="Only those that failed."
)
@json_flag
@click.pass_obj
@as_request(m.DeliveriesRequest)
def deliveries(app: Globals, request: m.DeliveriesRequest, as_json: bool) -> None:
    """List the latest replies to customers, with what became of each."""
    with app.connect() as service:
        reply = service.deliveries(request)
    lines = (
        f"{x.id}  {x.created_at:%Y-%m-%d %H:%M}  {x.channel}  {x.state}  {x.cause}\n"
        + _said(x.messages)
        for x in reply.deliveries
    )
    print_reply(reply, as_json, lambda _: say("\n".join(lines) or "There are no deliveries."))


@channels.command()
@click.argument("id", type=int)
@click.pass_obj
@as_request(ItemRequest)
def retry(app: Globals, request: ItemRequest) -> None:
    """Queue a failed delivery again. A running server sends it."""
    with app.connect() as service:
        service.retry_delivery(request)


def _said(messages: list[Message]) -> str:
    return "\n".join(
        f"  > {text or f'(image) {url}'}" for text, url in map(text_and_image, messages)
    )


def _described(reply: m.ChannelReply) -> str:
    channel = reply.channel
    token = "" if channel.platform == "line" else f"verify token {channel.verify_token}"
    opens = reply.collections and f"lets anybody read {' and '.join(reply.collections)}"
    said = (reply.webhook, channel.account_name, token, opens, channel.problem)
    return "  ".join(str(each) for each in said if each)


COMMANDS = (bots, channels)
