"""Every error in one shape."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from rag.core import errors
from rag.serve.monitoring.events import CURRENT

_STATUS: dict[type[Exception], int] = {
    errors.WrongPathError: 400,
    errors.UnauthorisedError: 401,
    errors.ForbiddenError: 403,
    errors.ReadOnlyError: 403,
    errors.NotFoundError: 404,
    errors.AmbiguousNameError: 409,
    errors.JobError: 409,
    errors.RateLimitError: 429,
    errors.PlatformError: 502,
    errors.DiskFullError: 507,
    errors.ClusterError: 503,
    errors.ModelUnavailableError: 503,
    errors.SearchError: 503,
    errors.VirusScannerError: 503,
    errors.StoreError: 503,
    errors.ThroughlineError: 400,
}


class ErrorDetail(BaseModel):
    """The error's kind, its cause and remedy, and the id that the log has for the request."""

    type: str
    message: str
    request_id: str


class ErrorReply(BaseModel):
    """Any reply whose status is 400 or more."""

    error: ErrorDetail


def error_reply(error: Exception) -> tuple[int, ErrorReply]:
    """Return an error's status and body, and record it for the request's log entry."""
    kind, message = type(error).__name__, str(error)
    status = next((code for cause, code in _STATUS.items() if isinstance(error, cause)), 500)
    if isinstance(error, RequestValidationError):
        kind, message, status = (
            "InvalidRequest",
            " ".join(map(_describe_problem, error.errors())),
            422,
        )
    elif isinstance(error, HTTPException):
        kind, message, status = "HttpError", error.detail, error.status_code
    elif status == 500:
        logging.getLogger(__name__).error("A request failed", exc_info=error)
        kind, message = "InternalError", "That failed unexpectedly. See the server's log."
    if event := CURRENT.get():
        event.outcome, event.error = "failed" if status >= 500 else "rejected", kind
    printable = message.encode(errors="replace").decode()
    problem = ErrorDetail(type=kind, message=printable, request_id=event.id if event else "")
    return status, ErrorReply(error=problem)


def error_response(error: Exception) -> JSONResponse:
    """Answer with an error."""
    status, reply = error_reply(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if isinstance(error, errors.RateLimitError):
        headers["Retry-After"] = str(error.seconds)
    elif status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return JSONResponse(reply.model_dump(), status, headers)


def _describe_problem(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "json_invalid":
        return "The body is not valid JSON."
    if isinstance(problem.get("input"), bytes):
        return "The body must be JSON, sent with the header Content-Type: application/json."
    return f"{'.'.join(map(str, problem['loc'][1:])) or 'body'}: {problem['msg']}."
