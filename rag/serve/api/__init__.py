"""The HTTP API: under /api, in the app's own process or alone."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.responses import RedirectResponse
from starlette.routing import Mount, Route

from rag.core.errors import ThroughlineError
from rag.serve.api.custom_routes import CustomRoutes
from rag.serve.api.errors import ErrorReply, error_response
from rag.serve.api.guard import Guard
from rag.serve.api.oauth import OAuthRoutes
from rag.serve.api.router import Router
from rag.serve.api.webhooks import webhook_routes
from rag.serve.host import Host
from rag.serve.operations.base import ROUTES

_BEARER = HTTPBearer(auto_error=False, description="An API key or a token. Loopback needs none.")


def app_options(host: Host) -> dict[str, Any]:
    """Return the routes and the middleware that give a Starlette app, or the pages, the API."""
    routes = [Route("/api", _redirect_to_docs), Mount("/api", app=_api(host))]
    routes += [webhook_routes(host), *OAuthRoutes(host).routes()]
    return {"routes": routes, "middleware": [Middleware(Guard, host)]}


def standalone_app(host: Host) -> Starlette:
    """Build a server of the API with no pages."""
    app = Starlette(**app_options(host))
    app.router.routes.append(Route("/", _redirect_to_docs))
    return app


def _api(host: Host) -> FastAPI:
    error = {"model": ErrorReply, "description": "An error"}
    api: FastAPI = FastAPIOffline(
        title="Throughline",
        version=version("throughline"),
        redoc_url=None,
        redirect_slashes=False,  # behind a proxy, it would lead from https to http
        static_url="/docs-files",
        swagger_ui_parameters={"validatorUrl": None},  # or the page would ask a site for a badge
        dependencies=[Depends(_BEARER)],  # for the manual; the Guard is what checks
        responses={"4XX": error, "5XX": error},
        max_body_size=int(host.settings.server.max_request_mb * 1e6),
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    router = Router(api, host)
    custom = CustomRoutes(router)
    api.add_api_route("/health", custom.health, operation_id="health", tags=["system"])
    api.add_api_route("/health", custom.health, methods=["HEAD"], include_in_schema=False)
    custom.add_all()
    for name, route in ROUTES.items():
        router.add_operation(name, route)
    for kind in (ThroughlineError, RequestValidationError, HTTPException):
        api.add_exception_handler(kind, _respond)
    api.add_exception_handler(Exception, _reraise)
    return api


async def _redirect_to_docs(_: object) -> RedirectResponse:
    return RedirectResponse("/api/docs")


async def _respond(_: object, error: Exception) -> Any:
    return error_response(error)


async def _reraise(_: object, error: Exception) -> Any:
    """Keep Starlette from answering a fault in plain text, before the Guard can."""
    raise error
