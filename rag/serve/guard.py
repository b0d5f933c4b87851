"""Keeping other web sites out of an app that has no login."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class LocalOnly:
    """Refuses a foreign Origin, and a foreign Host, which is how DNS rebinding arrives."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on, or answer it with 403."""
        problem = _problem(Headers(scope=scope)) if scope["type"] != "lifespan" else None
        if problem is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            body = {"error": {"type": "Forbidden", "message": problem}}
            await JSONResponse(body, status_code=403)(scope, receive, send)


def _problem(headers: Headers) -> str | None:
    host, origin = headers.get("host", "").lower(), headers.get("origin")
    try:
        is_local = "@" not in host and urlsplit(f"//{host}").hostname in _LOOPBACK
    except ValueError:
        is_local = False
    if not is_local:
        return "Throughline answers only at localhost or 127.0.0.1."
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return "Throughline does not answer other sites' pages."
    return None
