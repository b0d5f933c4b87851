"""The API on a real socket, in a thread of this process."""

import json
import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn

from rag import Settings
from rag.serve.api import standalone_app
from rag.serve.host import Host


@contextmanager
def serving(database, *, bound="127.0.0.1", read_only=False, **changes):
    """Give a client of /api, whose `host` is the server's. It listens on loopback, whatever the
    server is told that it is `bound` to.
    """
    quiet = {"backup": {"daily": False}, "review": {"automatic": False}}
    host = Host(Settings.load(db=database).replace(**quiet | changes), read_only=read_only)
    with socket.create_server(("127.0.0.1", 0), backlog=64) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        with host.serving(bound, port, must_open=True):
            server = uvicorn.Server(
                uvicorn.Config(standalone_app(host), log_config=None, access_log=False)
            )
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            url = f"http://127.0.0.1:{port}/api"
            try:
                with httpx.Client(base_url=url, trust_env=False, timeout=120) as http:
                    http.host = host
                    yield http
            finally:
                server.should_exit = True
                thread.join()


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def events_of(response):
    """Yield each server-sent event's name and data."""
    name = None
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))
