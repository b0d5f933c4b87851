"""Reaching a knowledge base: directly, or through the app while that holds the file."""

import json
import re
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, cast, get_type_hints
from urllib.parse import quote, urlencode

from pydantic import TypeAdapter

from rag.access.api_keys import digest_of
from rag.answer.result import STOPPED
from rag.core import errors
from rag.core.config.settings import Settings
from rag.core.documents import OnProgress
from rag.core.stoppable import until_stopped
from rag.serve import server_address
from rag.serve.auth.access import OWNER, caller_of
from rag.serve.messages import FileReply, Request
from rag.serve.messages.chat import AskReply, AskRequest
from rag.serve.messages.system import HealthReply
from rag.serve.operations import Service
from rag.serve.operations.base import ROUTES

if TYPE_CHECKING:
    import httpx2

_POLL_SECONDS = 0.5
_APP_IS_GONE = "The app stopped answering. Try again."


Warn = Callable[[Iterable[str]], None]


@contextmanager
def connect(
    settings: Settings,
    on_progress: OnProgress,
    warn: Warn,
    *,
    any_model: bool = False,
    read_only: bool = False,
    key: str | None = None,
) -> Iterator[Service]:
    """Give the operations on the settings' database. If no app has it, open it as told.

    They are the owner's, or with a `key` those of its holder.
    """
    with through_app(settings, on_progress, warn, key) as service:
        if service is not None:
            yield service
            return
    from rag.workbench import Workbench

    with Workbench(settings, any_model=any_model, read_only=read_only) as workbench:
        caller = OWNER if key is None else caller_of(workbench, digest_of(key), ())
        yield Service(caller.view_of(workbench), on_progress, caller)


@contextmanager
def through_app(
    settings: Settings, on_progress: OnProgress, warn: Warn, key: str | None = None
) -> Iterator[Service | None]:
    """Give the operations of the app that holds the settings' database, if one does."""
    path = settings.store.path
    if not (found := server_address.look_up(path)):
        yield None
        return
    import httpx

    headers = {"Authorization": f"Bearer {found.key}"}
    with httpx.Client(base_url=found.url, headers=headers, timeout=None, trust_env=False) as http:
        remote = _Remote(http, on_progress)
        if not ((health := remote.health()) and health.database == str(path)):
            yield None
            return
        ours = settings.fingerprints()
        if differ := ", ".join(name for name in ours if ours[name] != health.settings.get(name)):
            warn([f"The running app's settings apply, and differ from these in: {differ}."])
        if key is not None:
            http.headers["Authorization"] = f"Bearer {key}"
        try:
            yield cast(Service, remote)
        except KeyboardInterrupt:
            warn(
                ["The app goes on with any job that it had started. `throughline jobs` lists them."]
            )
            raise


class _Remote:
    """Has the methods of a Service, and runs each through the app's API."""

    def __init__(self, http: Any, on_progress: OnProgress) -> None:
        self._http = http
        self._on_progress = on_progress

    def __getattr__(self, name: str) -> Any:
        return partial(self._call, name)

    def health(self) -> HealthReply | None:
        import httpx

        try:
            return HealthReply.model_validate_json(self._http.get("/health", timeout=10).content)
        except (httpx.HTTPError, ValueError):
            return None

    def chat(
        self, request: AskRequest, *, on_text: Callable[[str], None], stop: threading.Event
    ) -> AskReply:
        """Stream an answer. A stop closes the connection, on which the app stops its model."""
        for event in until_stopped(self._chat_events(request), stop):
            data = json.loads(event.data)
            if event.event == "token":
                on_text(data["text"])
            elif event.event == "answer":
                return AskReply.model_validate_json(event.data)
            elif event.event == "error":
                raise _named_error(data["error"])
        raise errors.StoreError(STOPPED if stop.is_set() else _APP_IS_GONE)

    async def _chat_events(self, request: AskRequest) -> AsyncIterator["httpx2.ServerSentEvent"]:
        import httpx2

        url, fields = f"{self._http.base_url}chat", request.model_dump(mode="json")
        headers = {"Authorization": self._http.headers["Authorization"]}
        with suppress(httpx2.HTTPError):
            async with (
                httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False) as client,
                client.sse(url, method="POST", json=fields, max_event_size=None) as events,
            ):
                if events.response.is_error:
                    await events.response.aread()
                    raise _error_of(events.response)
                async for event in events:
                    yield event

    def _call(self, name: str, request: Request | None = None) -> Any:
        import httpx

        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[done], daemon=True)
        watcher.start()
        try:
            response = self._http.request(**_spelt_out(name, request))
        except httpx.HTTPError:
            raise errors.StoreError(_APP_IS_GONE) from None
        finally:
            done.set()
            watcher.join()
        if response.is_error:
            raise _error_of(response)
        reply = get_type_hints(getattr(Service, name))["return"]
        if reply is FileReply:
            return FileReply(response.content, dict(request or {})["format"])
        return TypeAdapter(reply).validate_json(response.content)

    def _watch(self, done: threading.Event) -> None:
        while not done.wait(_POLL_SECONDS):
            if (health := self.health()) and health.progress:
                self._on_progress(health.progress)


def _spelt_out(name: str, request: Request | None) -> dict[str, Any]:
    """Put a request where its route wants it."""
    method, path, _ = ROUTES[name]
    fields = request.model_dump(mode="json") if request else {}
    if method == "POST":
        # Escaped, since a file's name need not be UTF-8.
        body = {"content": json.dumps(fields), "headers": {"Content-Type": "application/json"}}
        return {"method": method, "url": path, **body}

    def filled(place: re.Match[str]) -> str:
        return quote(str(fields.pop(place[1])), safe="", errors="replace").replace(".", "%2E")

    url = re.sub(r"\{(\w+)[^}]*\}", filled, path)
    given = {name: value for name, value in fields.items() if value is not None}
    return {"method": method, "url": f"{url}?{urlencode(given, doseq=True, errors='replace')}"}


def _error_of(response: Any) -> errors.ThroughlineError:
    try:
        return _named_error(response.json()["error"])
    except (ValueError, KeyError):
        return errors.ThroughlineError(f"The app answered {response.status_code}. See its log.")


def _named_error(error: dict[str, str]) -> errors.ThroughlineError:
    kind: type[errors.ThroughlineError] = getattr(errors, error["type"], errors.ThroughlineError)
    return kind(error["message"])
