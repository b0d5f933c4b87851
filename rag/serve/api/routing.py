"""Turning the Service's operations into routes."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, get_type_hints

from fastapi import Depends, FastAPI, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from rag.core.documents import Progress
from rag.core.serving import Role
from rag.serve.hosting import Host
from rag.serve.service import Service
from rag.serve.service.operations import Route

_KEYWORD = inspect.Parameter.KEYWORD_ONLY


class Router:
    """Adds routes to an API, and keeps how far each request that is under way has come."""

    def __init__(self, api: FastAPI, host: Host) -> None:
        self._api, self.host = api, host
        self._running: dict[object, Progress] = {}

    @property
    def progress(self) -> Progress | None:
        """That of the oldest long request."""
        return next(iter(self._running.copy().values()), None)

    @contextmanager
    def service(self, http: Request) -> Iterator[Service]:
        """Give the operations as a request's caller may use them."""
        ticket, host = object(), self.host

        def report(progress: Progress) -> None:
            self._running[ticket] = progress

        try:
            yield Service(host.workbench(), report, http.scope["caller"], host.monitor)
        finally:
            self._running.pop(ticket, None)

    def add(self, endpoint: Callable[..., Any], route: Route, **options: Any) -> None:
        """Add a route, which is known in the log by its endpoint's name."""
        name = endpoint.__name__
        self._api.add_api_route(
            route.path,
            endpoint,
            methods=[route.method],
            operation_id=name,
            description=f"{inspect.getdoc(endpoint)}\n\nRole: {route.role}.",
            tags=[route.path.split("/")[1]],
            dependencies=[Depends(_admitting(name, route.role))],
            **options,
        )

    def add_operation(self, name: str, route: Route) -> None:
        """Add the route of one of the Service's operations."""
        operation = getattr(Service, name)
        hints = get_type_hints(operation)
        model, is_body = hints.get("request"), route.method == "POST"

        # It is not async, so it runs in a thread and blocks nothing.
        def endpoint(http: Request, **given: Any) -> Any:
            requests = given.values() if is_body or not model else [_built(model, http, given)]
            with self.service(http) as service:
                return operation(service, *requests)

        parameters = [inspect.Parameter("http", _KEYWORD, annotation=Request)]
        if model and is_body:
            parameters.append(inspect.Parameter("request", _KEYWORD, annotation=model))
        elif model:
            parameters += _as_parameters(model, route.path)
        signature = inspect.Signature(parameters, return_annotation=hints["return"])
        endpoint.__signature__ = signature  # type: ignore[attr-defined]
        endpoint.__name__, endpoint.__doc__ = name, operation.__doc__
        self.add(endpoint, route)


def _admitting(name: str, role: Role) -> Callable[[Request], Any]:
    async def admit(http: Request) -> None:
        http.scope["event"].operation = name * (name != "metrics")
        http.scope["caller"].require(role)

    return admit


def _as_parameters(model: type[BaseModel], path: str) -> Iterator[inspect.Parameter]:
    for name, field in model.model_fields.items():
        is_in_path = f"{{{name}}}" in path.replace(":path}", "}")
        annotation = Annotated[field.rebuild_annotation(), Path() if is_in_path else Query()]  # type: ignore[valid-type]
        default = inspect.Parameter.empty if field.is_required() else field.default
        yield inspect.Parameter(name, _KEYWORD, annotation=annotation, default=default)


def _built(model: type[BaseModel], http: Request, given: dict[str, Any]) -> BaseModel:
    """Build a request from parameters. An unknown one is an error, as it is in a body."""
    try:
        return model.model_validate({**http.query_params, **given})
    except ValidationError as error:
        problems = [{**each, "loc": ("query", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(problems) from None
