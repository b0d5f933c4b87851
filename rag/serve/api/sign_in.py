"""Signing in to the pages, and out: a cookie holds the token of the session."""

import logging
from datetime import timedelta
from html import escape
from urllib.parse import parse_qs, quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from rag.core.errors import ThroughlineError
from rag.serve.api.plain_page import links, paragraph, plain_page
from rag.serve.auth.access import Caller
from rag.serve.host import Host

IN, OUT, COOKIE = "/sign-in", "/sign-out", "throughline"
_FORM = """<form method="post" action="{action}">
  <label for="key">Your key</label>
  <input id="key" name="key" type="password" autocomplete="current-password" required autofocus>
  {problem}
  <button>Sign in</button>
  <small>The server's operator makes one with <code>throughline keys add NAME</code>.</small>
</form>"""
_log = logging.getLogger(__name__)
_LONGEST_FORM = 4096


def form(request: Request, host: Host, problem: str = "") -> Response:
    """Offer the providers and ask for a key, and then go on to where the request was bound."""
    path, query = request.scope["path"], request.scope["query_string"].decode(errors="replace")
    target = f"{path}?{query}" if query else path
    onward = query if path in (IN, OUT) else f"to={quote(target)}"
    providers = host.settings.sign_in_names().items()
    response = plain_page(
        "Sign in",
        links((f"Sign in with {x}", f"/oauth/{name}/sign-in?{onward}") for name, x in providers),
        _FORM.format(action=escape(f"{IN}?{onward}"), problem=paragraph(problem, is_problem=True)),
        status=401,
    )
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def respond(request: Request, host: Host) -> Response:
    """Sign in with the key of a form, or sign out."""
    if request.scope["path"] == OUT:
        await run_in_threadpool(host.credentials.end_session, request.cookies.get(COOKIE, ""))
        response = form(request, host)
        response.delete_cookie(COOKIE)
        return response
    if request.method != "POST":
        return form(request, host)
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > _LONGEST_FORM:
            return form(request, host, "That is too long to be a key.")
    key = parse_qs(body.decode(errors="replace")).get("key", [""])[0].strip()
    try:
        caller = await run_in_threadpool(host.credentials.key_holder, key)
    except ThroughlineError as error:
        _log.info("A sign-in with a key was refused. %s", error)
        return form(request, host, str(error))
    return await run_in_threadpool(signed_in, request, host, caller, request.query_params.get("to"))


def signed_in(request: Request, host: Host, caller: Caller, onward: str | None) -> Response:
    """Begin a session in place of any that the browser has, and go on to a page."""
    host.credentials.end_session(request.cookies.get(COOKIE, ""))
    lifetime = timedelta(hours=host.settings.server.session_hours)
    # One leading slash, so that it cannot name another site.
    response = RedirectResponse("/" + (onward or "").lstrip("/\\"), 303)
    response.set_cookie(
        COOKIE,
        host.credentials.begin_session(caller, lifetime),
        int(lifetime.total_seconds()),
        secure=origin_of(request, host).startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


def origin_of(request: Request, host: Host) -> str:
    """Return the scheme and host at which the browser has this server, behind a proxy too."""
    named = request.headers.get("host", "")
    secure = f"https://{named}".lower()
    known = (request.headers.get("origin", ""), host.settings.server.public_url)
    return secure if secure in map(str.lower, known) else f"{request.url.scheme}://{named}"
