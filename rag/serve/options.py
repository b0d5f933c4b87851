"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
in_collection = click.option("--collection", metavar="NAME", help="Look in this collection only.")
queries_file = click.option("--queries", type=FILE, help="A JSONL file of `_id` and `text`.")


def scoped(command: Command) -> Command:
    """Give a command the filters and the profile of a `Scoped` request."""
    options = (
        click.option("--profile", metavar="NAME", help="Rank under this profile."),
        click.option("--collection", multiple=True, metavar="NAME", help="Look only here."),
        click.option("--document", multiple=True, metavar="NAME", help="Look only in this one."),
        click.option("--language", multiple=True, metavar="CODE", help="Such as en or de."),
        click.option(
            "--where",
            "metadata",
            multiple=True,
            metavar="FIELD=VALUE",
            callback=_fields,
            help="Look only in records with this metadata.",
        ),
        click.option("--strict", is_flag=True, help="Fail if a lane or a stage does."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _fields(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"write FIELD=VALUE, not {pair}")
        fields.setdefault(name, []).append(value)
    return fields
