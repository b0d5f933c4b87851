"""The routes that chat platforms post to. They have no key, and go by their signatures instead."""

import logging
from functools import partial

from anyio import CapacityLimiter, to_thread
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route

from rag.core.errors import NotFoundError, SettingsError, StoreError
from rag.serve.api.errors import error_response
from rag.serve.host import Host
from rag.serve.monitoring.events import RequestEvent

_log = logging.getLogger(__name__)

WEBHOOKS = "/webhook"
_THREADS = 8  # their own, so that no queue of slow requests holds up an acknowledgement


def webhook_routes(host: Host) -> Mount:
    """Return /webhook/{platform}/{merchant}/{bot}."""
    endpoint = partial(_respond, host, CapacityLimiter(_THREADS))
    return Mount(WEBHOOKS, routes=[Route("/{address:path}", endpoint, methods=["GET", "POST"])])


async def _respond(host: Host, threads: CapacityLimiter, request: Request) -> Response:
    with host.monitor.watching(event := RequestEvent("webhook")):
        try:
            body = await _body(request, host.settings.channels.max_body_kb)
            said = await to_thread.run_sync(_take, host, request, body, limiter=threads)
            response: Response = PlainTextResponse(
                said, headers={"X-Content-Type-Options": "nosniff"}
            )
        except (StoreError, SettingsError) as error:  # these name files, and anybody may call
            _log.error("A webhook's request was not stored. %s", error)
            response = error_response(StoreError("That could not be stored. Send it again."))
        except Exception as error:  # noqa: BLE001 - it is logged, and told to the caller
            response = error_response(error)
        event.status = response.status_code
    return response


def _take(host: Host, request: Request, body: bytes) -> str:
    webhooks, address = host.workbench().channels.webhooks, request.path_params["address"]
    try:
        if request.method != "POST":
            return webhooks.challenge(address, request.query_params)
        webhooks.receive(address, body, request.headers)
    except NotFoundError:
        raise NotFoundError("No channel has this address.") from None
    return "OK"


async def _body(request: Request, most_kb: int) -> bytes:
    too_large = HTTPException(413, f"The request is over {most_kb:,} kB. See channels.max_body_kb.")
    body, stated = bytearray(), request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > most_kb * 1000:
        raise too_large
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > most_kb * 1000:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    return bytes(body)
