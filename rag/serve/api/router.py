"""Turning the Service's operations into routes."""

import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Annotated, Any, get_type_hints

from anyio import CapacityLimiter, to_thread
from fastapi import Body, Depends, FastAPI, Path, Query, Request, Response
from fastapi.datastructures import Default
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError

from rag.core.documents import Progress
from rag.serve.host import Host
from rag.serve.messages import MEDIA_TYPES, FileReply
from rag.serve.operations import Service
from rag.serve.operations.base import Route

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_PYTHON_SECTIONS = re.compile(r"\n\n(Args|Returns|Raises):.*", re.DOTALL)  # not for the manual
_THREADS = 32  # for each operation


class Router:
    """Adds routes to an API, and keeps how far each request that is under way has come."""

    def __init__(self, api: FastAPI, host: Host) -> None:
        self._api, self.host = api, host
        self._running: dict[object, Progress] = {}
        self._threads = defaultdict[str, CapacityLimiter](lambda: CapacityLimiter(_THREADS))

    @property
    def progress(self) -> Progress | None:
        """The progress of the oldest long request that is under way."""
        return next(iter(self._running.copy().values()), None)

    @contextmanager
    def service(self, http: Request) -> Iterator[Service]:
        """Give the operations as a request's caller may use them."""
        ticket = object()

        def report(progress: Progress) -> None:
            self._running[ticket] = progress

        try:
            yield self.host.service(http.scope["caller"], report)
        finally:
            self._running.pop(ticket, None)

    async def in_thread(self, name: str, work: Callable[[], Any]) -> Any:
        """Each operation has its own threads, so that a queue of slow ones holds up no other."""
        return await to_thread.run_sync(work, limiter=self._threads[name])

    def add(
        self, endpoint: Callable[..., Any], route: Route, tag: str, media_types: Iterable[str] = ()
    ) -> None:
        """Add a route under its endpoint's name. With `media_types`, it replies with no JSON."""
        name = endpoint.__name__
        manual = _PYTHON_SECTIONS.sub("", inspect.getdoc(endpoint) or "")
        summary, _, details = manual.partition("\n\n")
        content: dict[str, Any] = {each: {} for each in media_types}

        @wraps(endpoint)
        async def threaded(**given: object) -> Any:
            return await self.in_thread(name, partial(endpoint, **given))

        async def admit(http: Request) -> None:
            """Refuse a caller before the request is validated, as the operation would after."""
            http.scope["event"].operation = "" if name == "metrics" else name
            if route.is_write:
                http.scope["caller"].require_writer(route.role, read_only=self.host.read_only)
            else:
                http.scope["caller"].require(route.role)
            _refuse_unknown_parameters(http)

        self._api.add_api_route(
            route.path,
            endpoint if inspect.iscoroutinefunction(endpoint) else threaded,
            methods=[route.method],
            operation_id=name,
            summary=summary,
            description=f"{details}\n\nRole: {route.role}.".strip(),
            tags=[tag],
            dependencies=[Depends(admit)],
            response_class=Response if content else Default(JSONResponse),
            responses={200: {"content": content}} if content else None,
        )

    def add_operation(self, name: str, route: Route) -> None:
        """Add the route of one of the Service's operations."""
        operation = getattr(Service, name)
        hints = get_type_hints(operation)
        model, is_body = hints.get("request"), route.method == "POST"

        def endpoint(http: Request, **given: object) -> Any:
            requests = given.values() if is_body or not model else [_validated(model, given)]
            with self.service(http) as service:
                reply = operation(service, *requests)
            return _download(name, reply) if isinstance(reply, FileReply) else reply

        parameters = [inspect.Parameter("http", _KEYWORD, annotation=Request)]
        if model and is_body:
            parameters.append(_as_body(model))
        elif model:
            parameters += _as_parameters(model, route.path)
        is_file = hints["return"] is FileReply
        reply = Response if is_file else hints["return"]
        endpoint.__signature__ = inspect.Signature(parameters, return_annotation=reply)  # type: ignore[attr-defined]
        endpoint.__name__, endpoint.__doc__ = name, operation.__doc__
        tag = next(part for part in Service.__bases__ if name in vars(part)).TAG  # type: ignore[attr-defined]
        self.add(endpoint, route, tag, MEDIA_TYPES.values() if is_file else ())


def _download(name: str, file: FileReply) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.{file.format}"'}
    return Response(file.content, headers=headers, media_type=MEDIA_TYPES[file.format])


def _refuse_unknown_parameters(http: Request) -> None:
    """FastAPI would ignore them, and with them a typo."""
    known = {each.alias for each in http.scope["route"].dependant.query_params}
    remedy = "; a POST takes its fields in the body" if http.method == "POST" else ""
    problem = {"type": "extra_forbidden", "msg": f"There is no such parameter{remedy}"}
    if unknown := [name for name in http.query_params if name not in known]:
        raise RequestValidationError([{**problem, "loc": ("query", name)} for name in unknown])


def _as_body(model: type[BaseModel]) -> inspect.Parameter:
    """A body of which no field is required may be left out."""
    is_required = any(field.is_required() for field in model.model_fields.values())
    body = Body() if is_required else Body(default_factory=model)
    return inspect.Parameter("request", _KEYWORD, annotation=model, default=body)


def _as_parameters(model: type[BaseModel], path: str) -> Iterator[inspect.Parameter]:
    for name, field in model.model_fields.items():
        is_in_path = f"{{{name}}}" in path.replace(":path}", "}")
        annotation = Annotated[field.rebuild_annotation(), Path() if is_in_path else Query()]  # type: ignore[valid-type]
        is_required = is_in_path or field.is_required()
        default = inspect.Parameter.empty if is_required else field.default
        yield inspect.Parameter(name, _KEYWORD, annotation=annotation, default=default)


def _validated(model: type[BaseModel], given: dict[str, Any]) -> BaseModel:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = [{**each, "loc": ("query", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(problems) from None
