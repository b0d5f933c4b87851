"""Middleware for the API and the pages: authentication, CORS, and the Host and Origin checks."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rag.core.errors import ForbiddenError, ThroughlineError, UnauthorisedError
from rag.serve.api import sign_in
from rag.serve.api.errors import error_response
from rag.serve.api.webhooks import WEBHOOKS
from rag.serve.auth.access import OWNER, Caller
from rag.serve.host import Host, is_loopback
from rag.serve.monitoring.events import RequestEvent

HOLDER_HEADER = "x-throughline-holder"  # how the pages learn who signed in
_SELF_CHECKED_PATH = re.compile(rf"{WEBHOOKS}/.*|/oauth/\w+/(sign-in|callback)")
_SECONDS_BETWEEN_CHECKS = 1
_PUBLIC_PATH = re.compile(r"/api/(health|docs|openapi\.json|docs-files/[\w.-]+)")
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Guard:
    """Lets a request in or refuses it. One to the API gets an id, a `caller` and a log entry."""

    def __init__(self, app: ASGIApp, host: Host) -> None:
        self._app, self._host = app, host
        self._api = CORSMiddleware(
            self._admit,
            allow_origins=host.settings.server.cors,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization", "X-API-Key", "X-Request-ID", "traceparent"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve a request."""
        is_self_checked = scope["type"] == "http" and _SELF_CHECKED_PATH.fullmatch(scope["path"])
        if scope["type"] == "lifespan" or is_self_checked:
            await self._app(scope, receive, send)
        elif scope["type"] == "http" and scope["path"].startswith("/api/"):
            await self._serve_api(scope, receive, send)
        else:
            try:
                await self._serve_pages(scope, receive, send)
            except ThroughlineError as error:
                if scope["type"] == "websocket":
                    await send({"type": "websocket.close", "code": 1008})
                else:
                    await error_response(error)(scope, receive, send)

    async def _serve_api(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        # Probes and the manual's own files would drown out the requests that matter.
        event = RequestEvent("" if _PUBLIC_PATH.fullmatch(scope["path"]) else "other")
        event.traceparent, scope["event"] = headers.get("traceparent", ""), event
        if _REQUEST_ID.fullmatch(given := headers.get("x-request-id", "")):
            event.id = given

        async def with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Request-ID"] = event.id
                event.status = message["status"]
            await send(message)

        with self._host.monitor.watching(event):
            try:
                self._check_host_and_origin(scope, *self._host.settings.server.cors)
            except ForbiddenError as error:
                await error_response(error)(scope, receive, with_id)
            else:
                await self._api(scope, receive, with_id)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Errors are answered here, within CORS, so that an allowed page can read them."""
        try:
            await self._identify(scope)
            self._check_size(Headers(scope=scope))
            await self._app(scope, receive, send)
        except Exception as error:  # noqa: BLE001 - it is logged, and told to the caller
            response = error_response(error)
            if not scope["event"].status:
                await response(scope, receive, send)

    async def _identify(self, scope: Scope) -> None:
        is_public = _PUBLIC_PATH.fullmatch(scope["path"])
        try:
            scope["caller"] = caller = await self._caller(scope)
            scope["event"].key = caller.name
            if not is_public:
                self._host.credentials.check_rate_limit(caller)
        except ThroughlineError:
            if not is_public:
                raise

    async def _serve_pages(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._check_host_and_origin(scope)
        del MutableHeaders(scope=scope)[HOLDER_HEADER]
        if not self._needs_login(scope):
            scope["caller"] = OWNER
            await self._app(scope, receive, send)
            return
        if scope["type"] == "http" and scope["path"] in (sign_in.IN, sign_in.OUT):
            response = await sign_in.respond(Request(scope, receive), self._host)
            await response(scope, receive, send)
            return
        try:
            caller = await self._caller(scope)
        except UnauthorisedError:
            if scope["type"] == "websocket":
                raise
            await sign_in.form(Request(scope), self._host)(scope, receive, send)
            return
        scope["caller"], MutableHeaders(scope=scope)[HOLDER_HEADER] = caller, caller.digest

        async def while_signed_in() -> Message:
            """An open page is one long request, which must end with its grant, in use or idle."""
            message = asyncio.ensure_future(receive())
            try:
                with suppress(ThroughlineError):
                    while True:
                        await asyncio.wait([message], timeout=_SECONDS_BETWEEN_CHECKS)
                        if await self._caller(scope) != caller:
                            break
                        if message.done():
                            return message.result()
            finally:
                message.cancel()
            await send({"type": "websocket.close", "code": 1008})
            return {"type": "websocket.disconnect", "code": 1008}

        await self._app(scope, while_signed_in if scope["type"] == "websocket" else receive, send)

    async def _caller(self, scope: Scope) -> Caller:
        connection, needs_login = HTTPConnection(scope), self._needs_login(scope)
        cookie = connection.cookies.get(sign_in.COOKIE, "") if needs_login else ""
        if credential := credential_in(connection.headers) or cookie:
            return await run_in_threadpool(self._host.credentials.caller, credential)
        if needs_login:
            raise UnauthorisedError(
                "This server needs a key or a token, as “Authorization: Bearer …”. "
                "Its operator makes a key with: throughline keys add NAME"
            )
        return Caller(OWNER.role, self._host.settings.server.folders)

    def _needs_login(self, scope: Scope) -> bool:
        """However the server was started, another machine never gets in without a key."""
        return self._host.needs_login or not is_loopback((scope.get("client") or [None])[0])

    def _check_size(self, headers: Headers) -> None:
        """Starlette would refuse it too, but not in the shape of the other errors."""
        most, length = self._host.settings.server.max_request_mb, headers.get("content-length", "")
        if length.isdecimal() and int(length) > most * 1e6:
            raise HTTPException(413, f"The request is over {most:g} MB. See server.max_request_mb.")

    def _check_host_and_origin(self, scope: Scope, *other_origins: str) -> None:
        """Refuse other sites' pages and, where no key is needed, DNS rebinding."""
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            is_local = "@" not in host and is_loopback(urlsplit(f"//{host}").hostname)
        except ValueError:
            is_local = False
        if not (is_local or self._needs_login(scope)):
            raise ForbiddenError("Throughline answers only at localhost or 127.0.0.1.")
        allowed = (f"http://{host}", f"https://{host}", *other_origins)
        if origin is not None and origin.lower() not in allowed:
            raise ForbiddenError("Throughline does not answer other sites' pages. See server.cors.")


def credential_in(headers: Headers) -> str:
    """Return the key or the token that a request brings, if any."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    return (value if scheme.lower() == "bearer" else headers.get("x-api-key", "")).strip()
