"""The commands that run a server, and those of its operator."""

import os
import runpy
import socket
import sys
from contextlib import suppress

import click

from rag.core.config.paths import APP_FOLDER
from rag.core.config.settings import CONFIG_VARIABLE, Settings, find_config
from rag.core.documents import Stats, ignore_progress
from rag.core.errors import SettingsError, StoreLockedError, ThroughlineError
from rag.serve.cli.client import connect, through_app
from rag.serve.cli.options import Globals, json_flag
from rag.serve.cli.terminal import print_reply, say, warn
from rag.serve.server_address import look_up, url_of

_PORT = click.IntRange(1, 65535)
_host = click.option(
    "--host", default="127.0.0.1", help="Listen here. Beyond loopback, callers need a key."
)


@click.command()
@_host
@click.option("--port", type=_PORT, help="Listen here instead of on 8501.")
@click.pass_obj
def ui(app: Globals, host: str, port: int | None) -> None:
    """Run the app."""
    os.environ["THROUGHLINE_STORE__PATH"] = str(_not_served(app).store.path)
    if config := find_config(app.config):
        os.environ[CONFIG_VARIABLE] = str(config.resolve())
    command = ["streamlit", "run", str(APP_FOLDER / "app.py"), f"--server.address={host}"]
    if port:
        command.append(f"--server.port={port}")
    # Told no address to show, Streamlit would ask a site for this machine's public one.
    if host in ("", "0.0.0.0", "::"):
        command.append("--browser.serverAddress=localhost")
    # In this process: on Windows, exec would give the prompt back and split a path at its spaces.
    sys.argv = command
    runpy.run_module("streamlit", run_name="__main__")


@click.command()
@_host
@click.option("--port", type=_PORT, default=8000, show_default=True)
@click.option("--read-only", is_flag=True, help="Change nothing, so that others can serve it too.")
@click.pass_obj
def serve(app: Globals, host: str, port: int, read_only: bool) -> None:
    """Run the API with no pages."""
    import signal

    import uvicorn

    from rag.serve.api import standalone_app
    from rag.serve.host import Host

    # Uvicorn raises the signal again once it has stopped, which must not skip closing the file.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    served = Host(_not_served(app), read_only=read_only)
    with served.serving(host, port, must_open=True):
        workbench = served.workbench()
        has_a_way_in = workbench.keys.listing() or workbench.channels.connections.listing()
        if served.needs_login and not has_a_way_in:
            raise SettingsError(
                "This server would need a key, and the file has none. Make one first: "
                "throughline keys add NAME --role admin"
            )
        config = uvicorn.Config(standalone_app(served), log_level="warning", access_log=False)
        with _listening(host, port) as listener, suppress(KeyboardInterrupt):
            warn([f"The API is at {url_of(host, port)}, and its manual at /api/docs."])
            uvicorn.Server(config).run([listener])


def _not_served(app: Globals) -> Settings:
    """Return the settings, unless a server has their file. A second could show only errors."""
    settings = app.settings()
    with through_app(settings, ignore_progress, lambda _: None) as service:
        if service is not None and (found := look_up(settings.store.path)):
            raise StoreLockedError(
                f"{settings.store.path} is already served at {found.url.removesuffix('/api')}. "
                "Use that server, stop it, or name another file with --db."
            )
    return settings


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ThroughlineError(
            f"Cannot listen on {host}, port {port}: {cause}. Name another --host or --port."
        ) from None
    # Connections inherit it. Without it, each reply would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@click.command()
@click.option("--key", envvar="THROUGHLINE_KEY", help="See only what this API key may.")
@click.pass_obj
def mcp(app: Globals, key: str | None) -> None:
    """Offer search, ask and the graph to an MCP client, on standard input and output."""
    from rag.serve.mcp import run

    run(app.settings(), key)


@click.command()
@json_flag
@click.pass_obj
def doctor(app: Globals, as_json: bool) -> None:
    """Check the database, the models and their server, downloading models if need be."""
    from rag.serve.monitoring.doctor import run_checks

    settings = app.settings()

    def stats() -> Stats:
        with connect(settings, ignore_progress, warn) as service:
            return service.stats()

    findings = list(run_checks(settings, stats, thorough=True))
    lines = (f"{finding.status:<9}{finding.name:<15}{finding.detail}" for finding in findings)
    print_reply({"checks": findings}, as_json, lambda _: say("\n".join(lines)))
    sys.exit(1 if any(finding.status == "failed" for finding in findings) else 0)


COMMANDS = (ui, serve, mcp, doctor)
