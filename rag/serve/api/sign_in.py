"""Signing in to the pages: a key is exchanged for a token, which a cookie holds."""

from datetime import timedelta
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import parse_qs, quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from rag.core.errors import ThroughlineError
from rag.serve.host import Host

IN, OUT, COOKIE = "/sign-in", "/sign-out", "throughline"
_PAGE = Template(Path(__file__).with_name("sign_in.html").read_text(encoding="utf-8"))
_HEADERS = {"WWW-Authenticate": "Bearer", "Cache-Control": "no-store", "X-Frame-Options": "DENY"}
_LONGEST_FORM = 4096


def form(request: Request, problem: str = "") -> Response:
    """Ask for a key, and afterwards go on to where the request was bound."""
    path, query = request.scope["path"], request.scope["query_string"].decode(errors="replace")
    target = f"{path}?{query}" if query else path
    onward = query if path in (IN, OUT) else f"to={quote(target)}"
    page = _PAGE.substitute(action=escape(f"{IN}?{onward}"), problem=escape(problem))
    return HTMLResponse(page, 401, _HEADERS)


async def respond(request: Request, host: Host) -> Response:
    """Sign in with the key of a form, or sign out."""
    if request.scope["path"] == OUT:
        response = form(request)
        response.delete_cookie(COOKIE)
        return response
    if request.method != "POST":
        return form(request)
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > _LONGEST_FORM:
            return form(request, "That is too long to be a key.")
    key = parse_qs(body.decode(errors="replace")).get("key", [""])[0].strip()
    lifetime = timedelta(hours=host.settings.server.session_hours)
    try:
        token = await run_in_threadpool(host.credentials.token, key, lifetime)
        if not host.credentials.caller(token).has("user"):
            return form(request, "A readonly key is for the API. The pages need the role user.")
    except ThroughlineError as error:
        return form(request, str(error))
    # One leading slash, so that it cannot name another site.
    onward = "/" + request.query_params.get("to", "").lstrip("/\\")
    response = RedirectResponse(onward, 303)
    is_secure = request.headers.get("origin", "").startswith("https:")
    seconds = int(lifetime.total_seconds())
    response.set_cookie(COOKIE, token, seconds, secure=is_secure, httponly=True, samesite="lax")
    return response
