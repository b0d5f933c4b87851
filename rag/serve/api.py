"""The HTTP API, mounted under /api in the app's own process."""

import inspect
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from rag.core import errors
from rag.core.documents import Progress
from rag.serve.guard import LocalOnly
from rag.serve.messages import HealthReply
from rag.serve.service import OPERATIONS, Service
from rag.workbench import Workbench

_STATUS = {
    errors.NotFoundError: 404,
    errors.AmbiguousNameError: 409,
    errors.JobError: 409,
    errors.DiskFullError: 507,
    errors.ModelUnavailableError: 503,
    errors.SearchError: 503,
    errors.StoreError: 503,
}
# A request for an image carries no Origin, and a purged page must not live on in a cache.
_OWN_PAGES_ONLY = {"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store"}


def create_api(workbench: Callable[[], Workbench]) -> FastAPI:
    """Build the API on a workbench that opens when it is first needed."""
    # FastAPI's own documentation pages load their scripts from the internet.
    api = FastAPI(title="Throughline", docs_url=None, redoc_url=None)
    api.add_middleware(LocalOnly)
    running: dict[object, Progress] = {}

    @api.get("/health")
    def health() -> HealthReply:
        """Say which file the app holds, and how far any long request has come."""
        progress = next(iter(running.copy().values()), None)
        settings = workbench().settings
        return HealthReply(
            status="ok",
            database=str(settings.store.path),
            settings=settings.fingerprints(),
            progress=progress,
        )

    @api.get("/page_image", response_class=Response)
    def page_image(turn: int, source: int) -> Response:
        """Draw the PDF page of a stored answer's source, with a box round what it cites."""
        for each in workbench().history.turn(turn).sources:
            if each.number == source:
                image = workbench().library.page_image(each.passage, each.quotes)
                return Response(image, media_type="image/png", headers=_OWN_PAGES_ONLY)
        raise errors.NotFoundError(f"Turn {turn} has no source {source}.")

    for name in OPERATIONS:
        _add_route(api, name, workbench, running)
    for kind in (errors.ThroughlineError, RequestValidationError, HTTPException):
        api.add_exception_handler(kind, _error_response)
    return api


def _add_route(
    api: FastAPI, name: str, workbench: Callable[[], Workbench], running: dict[object, Progress]
) -> None:
    operation = getattr(Service, name)

    def endpoint(**arguments: Any) -> Any:  # not async: it runs in a thread and blocks nothing
        ticket = object()
        try:
            service = Service(workbench(), lambda progress: running.update({ticket: progress}))
            return operation(service, **arguments)
        finally:
            running.pop(ticket, None)

    signature = inspect.signature(operation)
    parameters = list(signature.parameters.values())[1:]
    endpoint.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    methods = ["POST" if parameters else "GET"]
    api.add_api_route(
        f"/{name}", endpoint, methods=methods, name=name, description=operation.__doc__
    )


def _error_response(_: Request, error: Exception) -> JSONResponse:
    kind, message = type(error).__name__, str(error)
    status = next((code for cause, code in _STATUS.items() if isinstance(error, cause)), 400)
    if isinstance(error, RequestValidationError):
        problems = (
            "The body is not valid JSON."
            if problem["type"] == "json_invalid"
            else f"{problem['loc'][-1]}: {problem['msg']}."
            for problem in error.errors()
        )
        kind, message, status = "InvalidRequest", " ".join(problems), 422
    elif isinstance(error, HTTPException):
        kind, message, status = "HttpError", error.detail, error.status_code
    printable = message.encode(errors="replace").decode()
    return JSONResponse({"error": {"type": kind, "message": printable}}, status_code=status)
