"""The commands that measure and change how search ranks: evaluate, tune and profile."""

import os
import sys
from typing import Any

import click

from rag.core.config.paths import located
from rag.serve import messages as m
from rag.serve.cli import terminal
from rag.serve.cli.options import Globals, as_request, json_flag, pairs, scoped
from rag.serve.cli.terminal import print_reply, say, warn
from rag.text.encoding import clean

_metric = click.option("--metric", default="ndcg@10", show_default=True, help="What to judge by.")


def _path_or_name(_: click.Context, __: click.Parameter, given: str) -> str:
    is_path = given and os.path.exists(located(given))  # noqa: PTH110 - never raises
    return str(located(given)) if is_path else clean(given)


def _minimums(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    found = pairs(context, option, given).items()
    least = {name: max(click.FLOAT(value) for value in values) for name, values in found}
    if not all(0 <= value <= 1 for value in least.values()):
        raise click.BadParameter("a metric runs from 0 to 1")
    return least


_questions = click.argument("questions", callback=_path_or_name)


@click.command()
@_questions
@scoped
@click.option(
    "--min",
    "minimums",
    multiple=True,
    metavar="METRIC=VALUE",
    callback=_minimums,
    help="Exit 1 if the metric is lower.",
)
@click.option("--against", metavar="NAME", help="Compare with this profile.")
@_metric
@json_flag
@click.pass_obj
@as_request(m.EvaluateRequest)
def evaluate(app: Globals, request: m.EvaluateRequest, as_json: bool) -> None:
    """Score a BEIR folder, a JSONL or CSV file, or a saved question set."""
    with app.connect() as service:
        reply = service.evaluate(request)
    print_reply(reply, as_json, terminal.show_evaluation)
    warn([*reply.warnings, *(f"Failed: {gate}" for gate in reply.failed)])
    sys.exit(1 if reply.failed else 0)


@click.command()
@_questions
@scoped
@_metric
@click.option("--trials", type=click.IntRange(min=1), default=200, help="Settings to try.")
@click.option("--seed", default=0, help="Another number splits and searches differently.")
@click.option("--save", metavar="NAME", help="Save the result as a profile.")
@json_flag
@click.pass_obj
@as_request(m.TuneRequest)
def tune(app: Globals, request: m.TuneRequest, as_json: bool) -> None:
    """Search for better settings on part of the questions, and check them on the rest."""
    with app.connect() as service:
        reply = service.tune(request)
    print_reply(reply, as_json, terminal.show_tuning)
    warn(reply.warnings)


@click.group()
def profile() -> None:
    """List, save, compare, export and delete named profiles."""


@profile.command("list")
@json_flag
@click.pass_obj
def list_profiles(app: Globals, as_json: bool) -> None:
    """List the profiles, with how each differs from the default."""
    with app.connect() as service:
        print_reply(service.profiles(), as_json, terminal.show_profiles)


@profile.command()
@click.argument("name", type=clean)
@click.argument("settings", nargs=-1, metavar="KEY=VALUE", callback=pairs)
@click.option(
    "--from", "base", default="default", metavar="NAME", help="The profile to start from."
)
@click.option("--replace", is_flag=True, help="Replace a saved profile of that name.")
@click.pass_obj
def save(app: Globals, name: str, settings: dict[str, list[str]], base: str, replace: bool) -> None:
    """Save a profile with some settings changed."""
    changes = {key: values[-1] for key, values in settings.items()}
    request = m.SaveProfileRequest(name=name, base=base, settings=changes, replace=replace)
    with app.connect() as service:
        service.save_profile(request)
    say(f"Saved {request.name}.")


@profile.command()
@click.argument("names", nargs=2, type=clean)
@click.pass_obj
def compare(app: Globals, names: tuple[str, str]) -> None:
    """Show the settings in which two profiles differ."""
    with app.connect() as service:
        first, second = (service.profile(m.ProfileRequest(name=name)) for name in names)
    say("\n".join(terminal.change_lines(second.changes_from(first))) or "They are the same.")


@profile.command()
@click.argument("name", type=clean)
@json_flag
@click.pass_obj
def export(app: Globals, name: str, as_json: bool) -> None:
    """Print a profile as the [search] section of a config.toml."""
    with app.connect() as service:
        found = service.profile(m.ProfileRequest(name=name))
    print_reply(found, as_json, lambda _: say(found.to_toml().rstrip()))


@profile.command()
@click.argument("name", type=clean)
@click.pass_obj
def delete(app: Globals, name: str) -> None:
    """Delete a saved profile."""
    with app.connect() as service:
        service.delete_profile(m.ProfileRequest(name=name))
    say(f"Deleted {name}.")


COMMANDS = (evaluate, tune, profile)
