"""The routes of OAuth: signing in through a provider, and connecting a page or an account."""

import logging
import secrets
import threading
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from rag.core.access import DEFAULT
from rag.core.channels import ChannelAddress
from rag.core.errors import ForbiddenError, NotFoundError, PlatformError, ThroughlineError
from rag.serve.api.errors import error_reply
from rag.serve.api.plain_page import links, paragraph, plain_page
from rag.serve.api.sign_in import origin_of, signed_in
from rag.serve.auth.access import Caller
from rag.serve.host import Host
from rag.support.channels.platform import Account

if TYPE_CHECKING:
    from rag.serve.auth.providers import Flow, Provider

Known = TypeVar("Known")
Step = Callable[[Request], Response]

_log = logging.getLogger(__name__)
STATE_SECONDS = 600
_MOST_PENDING = 10_000
_BROWSER_COOKIE = "throughline_oauth"
_BACK = [("Back to the app", "/")]


class _Pending(NamedTuple):
    """What to do when a state comes back, to the callback of a `provider` and from a `browser`."""

    provider: str
    browser: str
    step: Step


class OAuthRoutes:
    """A state is held only here. It works once, for a few minutes, in the browser that got it."""

    def __init__(self, host: Host) -> None:
        self._host, self._lock = host, threading.Lock()
        self._pending: TTLCache[str, _Pending] = TTLCache(_MOST_PENDING, STATE_SECONDS)

    def routes(self) -> list[Route]:
        """Return them. Only `connect` stands behind the Guard."""
        steps = {"sign-in": self._sign_in, "connect": self._connect, "callback": self._callback}
        return [
            Route(f"/oauth/{{provider}}/{name}", partial(_showing_errors, step))
            for name, step in steps.items()
        ]

    def _sign_in(self, request: Request) -> Response:
        from rag.serve.auth.providers import sign_in_providers

        host, onward = self._host, request.query_params.get("to")
        provider = _named(request, sign_in_providers(host.settings))

        def finish(flow: "Flow", back: Request) -> Response:
            person = host.workbench().people.meet(provider.identity(flow, _code(back, provider)))
            if not person.role:
                raise ForbiddenError(
                    f"{person.name}, you have no access here yet. Ask an admin to give you a role "
                    "under System, People. Then sign in again."
                )
            return signed_in(back, host, host.credentials.holder(person.id), onward)

        return self._send_to(provider, request, finish)

    def _connect(self, request: Request) -> Response:
        from rag.serve.auth.providers import account_providers

        provider, caller = (
            _named(request, account_providers(self._host.settings)),
            request["caller"],
        )
        merchant, bot = (request.query_params.get(name, DEFAULT) for name in ("merchant", "bot"))
        address = ChannelAddress(request.path_params["provider"], merchant, bot)
        self._host.service(caller).require_connectable(address)

        def finish(flow: "Flow", back: Request) -> Response:
            token = provider.access_token(flow, _code(back, provider))
            connections = self._host.workbench().channels.connections
            if address.platform == "instagram":
                token, refresh_at = connections.instagram.long_lived(token)
                account = connections.instagram.account(token)
                return self._connected(caller, address, account, token, refresh_at, back)
            steps: list[tuple[str, Step]] = [
                (page.name, partial(self._connected, caller, address, page, its_token, None))
                for page, its_token in connections.messenger.pages(token)
            ]
            return self._choice_of_page(back, steps)

        return self._send_to(provider, request, finish)

    def _choice_of_page(self, request: Request, steps: list[tuple[str, Step]]) -> Response:
        if not steps:
            raise PlatformError("Facebook gave no page. Try again, and choose one in its dialog.")
        if len(steps) == 1:
            return steps[0][1](request)
        states = {secrets.token_urlsafe(32): each for each in steps}
        for state, (_, step) in states.items():
            self._expect(state, request, request.cookies[_BROWSER_COOKIE], step)
        choices = ((name, f"callback?state={state}") for state, (name, _) in states.items())
        return plain_page("Choose a page", paragraph("Which page is this bot for?"), links(choices))

    def _connected(
        self,
        caller: Caller,
        address: ChannelAddress,
        account: Account,
        token: str,
        refresh_at: datetime | None,
        _: Request,
    ) -> Response:
        now = self._host.credentials.holder(caller.digest) if caller.digest else caller
        self._host.service(now).connect_account(address, account, token, refresh_at)
        said = paragraph(f"{account.name} is connected. You can close this tab.")
        return plain_page("Connected", said, links(_BACK))

    def _send_to(
        self, provider: "Provider", request: Request, finish: Callable[["Flow", Request], Response]
    ) -> Response:
        from rag.serve.auth.providers import Flow

        origin = origin_of(request, self._host)
        flow = Flow(f"{origin}/oauth/{request.path_params['provider']}/callback")
        response = RedirectResponse(provider.dialog(flow), 303)
        browser = request.cookies.get(_BROWSER_COOKIE) or secrets.token_urlsafe(32)
        self._expect(flow.state, request, browser, partial(finish, flow))
        is_secure = origin.startswith("https:")
        response.set_cookie(
            _BROWSER_COOKIE, browser, path="/oauth", secure=is_secure, httponly=True
        )
        return response

    def _expect(self, state: str, request: Request, browser: str, step: Step) -> None:
        with self._lock:
            self._pending[state] = _Pending(request.path_params["provider"], browser, step)

    def _callback(self, request: Request) -> Response:
        with self._lock:
            pending = self._pending.pop(request.query_params.get("state", ""), None)
        here = request.path_params["provider"], request.cookies.get(_BROWSER_COOKIE, "")
        if not (pending and pending[:2] == here):
            raise ForbiddenError(
                "That link is used, has expired, or was begun in another browser. Start again."
            )
        return pending.step(request)


def _showing_errors(step: Step, request: Request) -> Response:
    try:
        return step(request)
    except ThroughlineError as error:
        _log.info("%s was refused. %s", request.url.path, error)
        said, status = paragraph(str(error), is_problem=True), error_reply(error)[0]
        return plain_page("That did not work", said, links(_BACK), status=status)


def _named(request: Request, providers: dict[str, Known]) -> Known:
    if found := providers.get(name := request.path_params["provider"]):
        return found
    raise NotFoundError(f"{name} is not set up. Its operator gives it a client_id in config.toml.")


def _code(request: Request, provider: "Provider") -> str:
    if code := request.query_params.get("code"):
        return code
    raise ForbiddenError(f"{provider.label} did not agree, or it was cancelled there.")
