"""An answer as server-sent events, while it is written."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any

from fastapi import Request
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic_core import to_json

from rag.answer.result import Source
from rag.serve.api.errors import error_reply
from rag.serve.messages.chat import AskReply, Cited
from rag.serve.operations.chat import Streaming

_QUIET_SECONDS = 15  # then a comment is sent, so that no proxy gives up
_running_tasks: set[asyncio.Task[None]] = set()  # a loop holds its tasks only weakly


async def stream_answer(
    http: Request,
    answer: Callable[[Streaming], AskReply],
    in_thread: Callable[..., Coroutine[Any, Any, None]],
) -> EventSourceResponse:
    """Answer in a thread. An error before the first event is raised, and so gets its status.

    If the client leaves, the model is stopped, and what it wrote is checked and stored.
    """
    loop, stop = asyncio.get_running_loop(), threading.Event()
    events: asyncio.Queue[tuple[str, Any]] = asyncio.Queue()

    def emit(name: str, data: Any) -> None:
        loop.call_soon_threadsafe(events.put_nowait, (name, data))

    def on_sources(sources: Sequence[Source]) -> None:
        emit("sources", {"sources": [Cited.of(each) for each in sources]})

    def on_text(text: str) -> None:
        if text:
            emit("token", {"text": text})

    def work() -> None:
        try:
            emit("answer", answer(Streaming(on_text=on_text, on_sources=on_sources, stop=stop)))
        except Exception as error:  # noqa: BLE001 - it is handed on
            emit("error", error)

    async def supervise() -> None:
        watching = asyncio.create_task(_stop_when_left(http, stop))
        try:
            await in_thread(work)
        finally:
            watching.cancel()

    _running_tasks.add(task := asyncio.create_task(supervise()))
    task.add_done_callback(_running_tasks.discard)
    if (first := await events.get())[0] == "error":
        raise first[1]

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return EventSourceResponse(_encoded(first, events), headers=headers)


async def _stop_when_left(http: Request, stop: threading.Event) -> None:
    while (await http.receive())["type"] != "http.disconnect":
        pass
    stop.set()


async def _encoded(
    first: tuple[str, Any], events: asyncio.Queue[tuple[str, Any]]
) -> AsyncIterator[bytes]:
    name, data = first
    while True:
        text = to_json(error_reply(data)[1] if name == "error" else data).decode()
        yield format_sse_event(event=name, data_str=text) if name else b":\n\n"
        if name in ("answer", "error"):
            return
        try:
            name, data = await asyncio.wait_for(events.get(), _QUIET_SECONDS)
        except TimeoutError:
            name, data = "", None
