"""What the commands share: the global options, and several of their own."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from rag.core.config.paths import expanded
from rag.core.config.settings import Settings
from rag.core.errors import NotFoundError, QueryError, ThroughlineError
from rag.core.filters import read_conditions
from rag.serve.cli.client import connect
from rag.serve.cli.terminal import ProgressLine, warn
from rag.serve.messages import Request
from rag.serve.operations import Service

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
in_collection = click.option("--collection", metavar="NAME", help="Look in this collection only.")
queries_file = click.option("--queries", type=FILE, help="A JSONL file of `_id` and `text`.")


@dataclass(frozen=True)
class Globals:
    """The options before the command."""

    db: Path | None
    config: Path | None

    def settings(self) -> Settings:
        """Load the settings that they name."""
        return Settings.load(self.config, db=self.db)

    def connect(
        self, *, any_model: bool = False, must_exist: bool = False
    ) -> AbstractContextManager[Service]:
        """Reach the knowledge base that they name."""
        settings = self.settings()
        if not settings.store.path.exists():
            if must_exist:
                raise NotFoundError(f"There is no knowledge base in {settings.store.path}.")
            warn([f"Starting a new knowledge base in {settings.store.path}."])
        return connect(settings, ProgressLine(), warn, any_model=any_model)

    def warn_if_remote(self, *models: str) -> None:
        """Say so, before anything is sent, if any of some LLMs runs outside this network."""
        if any(models):
            from rag.models.llm.privacy import privacy_warning

            warn(filter(None, [privacy_warning(self.settings().llm, *models)]))


def absolute(path: str | Path) -> str:
    """Spell out a path from the working folder, which an app that runs elsewhere cannot know."""
    return str(path).strip() and str(expanded(path).absolute())


def read_bytes(file: Path) -> bytes:
    """Read a file that was named."""
    try:
        return expanded(file).read_bytes()
    except OSError as error:
        raise ThroughlineError(f"Cannot read {file}: {error.strerror}.") from None


def write_new(file: Path, content: bytes) -> None:
    """Write a file, unless there is one of that name."""
    try:
        with file.open("xb") as out:
            out.write(content)
    except OSError as error:
        raise ThroughlineError(f"Cannot write {file}: {error.strerror}.") from None


def scoped(command: Command) -> Command:
    """Give a command the filters and the profile of a `Scoped` request."""
    options = (
        click.option("--profile", metavar="NAME", help="Rank under this profile."),
        click.option("--collection", multiple=True, metavar="NAME", help="Look only here."),
        click.option("--document", multiple=True, metavar="NAME", help="Look only in this one."),
        click.option("--kind", multiple=True, metavar="KIND", help="Such as products or faq."),
        click.option("--language", multiple=True, metavar="CODE", help="Such as en or de."),
        click.option(
            "--where",
            "metadata",
            multiple=True,
            metavar="FIELD=VALUE",
            callback=conditions,
            help='Look only in records with this metadata, or in a range, as in "price<100".',
        ),
        click.option(
            "--drafts/--no-drafts", default=None, help="Use FAQ entries that are not approved."
        ),
        click.option("--strict", is_flag=True, help="Fail if a lane or a stage does."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def as_request(model: type[Request]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gather the parameters that are named like a request's fields, and pass it as `request`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_request(app: Globals, /, **given: object) -> None:
            fields = {name: given.pop(name) for name in model.model_fields if name in given}
            chosen = {name: value for name, value in fields.items() if value is not None}
            command(app, request=model.model_validate(chosen), **given)

        return with_request

    return decorate


def pairs(
    _: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]]:
    """Read a repeated NAME=VALUE, as the values of each name."""
    fields: dict[str, list[str]] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"write {option.metavar}, not {pair}")
        fields.setdefault(name, []).append(value)
    return fields


def conditions(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]]:
    """Read a repeated FIELD=VALUE, in which a comparison may stand for the equals sign."""
    try:
        return read_conditions(given)
    except QueryError as error:
        raise click.BadParameter(str(error)) from None


where_cards = click.option(
    "--where",
    "metadata",
    multiple=True,
    metavar="FIELD=VALUE",
    callback=conditions,
    help="Such as card.type=agreement.",
)
