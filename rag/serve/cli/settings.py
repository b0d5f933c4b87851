"""The commands on the settings that are saved in the database."""

import json
from typing import get_args

import click

from rag.core.config.settings import SavedSection
from rag.serve.cli.options import Globals, as_request, json_flag, pairs
from rag.serve.cli.terminal import print_reply, say, warn
from rag.serve.messages import system as m

_SECTION = click.Choice(get_args(SavedSection))


@click.group()
def settings() -> None:
    """List, save and reset the settings that every interface shares, such as the model."""


@settings.command("list")
@json_flag
@click.pass_obj
def list_settings(app: Globals, as_json: bool) -> None:
    """List the saved settings that are in force."""
    with app.connect() as service:
        print_reply(service.saved_settings(), as_json, _show_settings)


@settings.command()
@click.argument("section", type=_SECTION)
@click.argument("values", nargs=-1, required=True, metavar="KEY=VALUE", callback=pairs)
@click.pass_obj
def save(app: Globals, section: str, values: dict[str, list[str]]) -> None:
    """Save some values of a section, as in: settings save llm model=gemma3."""
    changes = {key: given[-1] for key, given in values.items()}
    with app.connect() as service:
        _show_settings(service.save_settings(m.SaveSettingsRequest(**{section: changes})))


@settings.command()
@click.argument("sections", nargs=-1, required=True, type=_SECTION)
@click.pass_obj
@as_request(m.ResetSettingsRequest)
def reset(app: Globals, request: m.ResetSettingsRequest) -> None:
    """Forget the saved values of some sections, so that config.toml holds again."""
    with app.connect() as service:
        _show_settings(service.reset_settings(request))


def _show_settings(reply: m.SettingsReply) -> None:
    lines = (
        f"{section}.{key} = {json.dumps(value, ensure_ascii=False)}"
        for section, values in reply.saved.items()
        for key, value in values.items()
    )
    say("\n".join(lines) or "No settings are saved.")
    warn(f"{setting} is set by {variable}." for setting, variable in reply.variables.items())


COMMANDS = (settings,)
