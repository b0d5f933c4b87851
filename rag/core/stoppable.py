"""Reading an asynchronous stream from ordinary code, so that it can be stopped at any moment.

A blocking read could not be: a model's first word may take minutes, and only a closed connection
makes its server give up.
"""

import queue
import threading
from collections.abc import AsyncIterator, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_BEAT = 0.1  # seconds between chances to stop


def until_stopped(items: AsyncIterator[Item], stop: threading.Event) -> Iterator[Item]:
    """Yield the items until they end or `stop` is set. On leaving, the stream is cancelled."""
    from anyio.from_thread import start_blocking_portal

    arrived: queue.SimpleQueue[Item | None] = queue.SimpleQueue()

    async def read() -> None:
        async for item in items:
            arrived.put(item)

    if stop.is_set():
        return
    with start_blocking_portal() as portal:
        reading = portal.start_task_soon(read)
        reading.add_done_callback(lambda _: arrived.put(None))
        try:
            while not stop.is_set():
                try:
                    item = arrived.get(timeout=_BEAT)
                except queue.Empty:
                    continue
                if item is None:
                    return reading.result()
                yield item
        finally:
            reading.cancel()
