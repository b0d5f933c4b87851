"""The routes that are not JSON in and JSON out, or that concern the server itself."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Annotated

from fastapi import File, Request, UploadFile
from fastapi.responses import Response
from fastapi.sse import EventSourceResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from rag.core.errors import ForbiddenError
from rag.serve.api.guard import credential_in
from rag.serve.api.router import Router
from rag.serve.api.server_sent_events import stream_answer
from rag.serve.messages import Id
from rag.serve.messages.chat import AskReply, AskRequest
from rag.serve.messages.library import IngestReply, UploadRequest
from rag.serve.messages.system import HealthReply, TokenReply
from rag.serve.operations.base import Route
from rag.serve.operations.chat import Streaming

# A request for an image carries no Origin, and a purged page must not live on in a cache.
_OWN_PAGES_ONLY = {"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store"}


class UploadForm(UploadRequest):
    """Files to ingest. A name in use gets a number, unless `replace` is set."""

    files: list[UploadFile]


@dataclass(frozen=True)
class CustomRoutes:
    """Each method but `add_all` is an endpoint."""

    _router: Router

    def add_all(self) -> None:
        """Add those that need a role."""
        add = self._router.add
        add(self.token, Route("POST", "/token", "readonly"), "system")
        add(self.chat, Route("POST", "/chat", "readonly"), "chat", ["text/event-stream"])
        add(self.upload, Route("POST", "/upload", "user"), "library")
        page = Route("GET", "/turns/{turn}/sources/{source}/page", "readonly")
        add(self.page_image, page, "chat", ["image/png"])
        add(self.metrics, Route("GET", "/metrics", "readonly"), "system", ["text/plain"])

    def health(self, http: Request) -> HealthReply:
        """Say that the server is up and has its file open. It needs no key."""
        settings, caller = self._router.host.workbench().settings, http.scope.get("caller")
        if not (caller and caller.has("admin")):
            return HealthReply()
        return HealthReply(
            database=str(settings.store.path),
            settings=settings.fingerprints(),
            progress=self._router.progress,
        )

    def token(self, http: Request) -> TokenReply:
        """Exchange the request's API key for a short-lived JWT that has the same role."""
        host = self._router.host
        lifetime = timedelta(minutes=host.settings.server.token_minutes)
        token = host.credentials.token(credential_in(http.headers), lifetime)
        return TokenReply(access_token=token, expires_in=int(lifetime.total_seconds()))

    async def chat(self, http: Request, request: AskRequest) -> EventSourceResponse:
        """Answer as server-sent events, by default in a new conversation.

        While a model writes, `sources` and `token` events come, which are unchecked. The last
        event is `answer`, which is the checked reply of `ask`, or else `error`.
        """

        def answer(streaming: Streaming) -> AskReply:
            with self._router.service(http) as service:
                return service.chat(request, **streaming)

        return await stream_answer(http, answer, partial(self._router.in_thread, "chat"))

    def upload(self, http: Request, form: Annotated[UploadForm, File()]) -> IngestReply:
        """Ingest the files of a form, under their bare names."""
        contents = [(each.filename or "", each.file.read()) for each in form.files]
        with self._router.service(http) as service:
            return service.upload(contents, form)

    def page_image(self, http: Request, turn: Id, source: int) -> Response:
        """Draw the PDF page of a stored answer's source, with a box round what it cites."""
        with self._router.service(http) as service:
            image = service.page_image(turn, source)
        return Response(image, media_type="image/png", headers=_OWN_PAGES_ONLY)

    def metrics(self, http: Request) -> Response:
        """Give the counts and times since the server started, for Prometheus."""
        if http.scope["caller"].is_limited:
            raise ForbiddenError("The metrics count everybody's requests. Use a key with no limit.")
        with self._router.service(http) as service:
            text = self._router.host.monitor.metrics.exposition(service.stats())
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
