"""Working on the next few items of a list in threads, while the caller deals with each in turn."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Generic, Self, TypeVar

from rag.core.documents import OnProgress, Progress
from rag.jobs.run import Stopped

Item = TypeVar("Item")
Made = TypeVar("Made")

_BEAT = 0.25  # seconds between chances to cancel


def awaited(future: Future[Made], on_beat: Callable[[], None]) -> Made:
    """Wait for a result. `on_beat` is called meanwhile, and may raise to give up."""
    on_beat()
    while not wait([future], _BEAT).done:
        on_beat()
    return future.result()


class Prefetcher(Generic[Item, Made]):
    """Keeps `width` items under way. On exit, those not taken stop at their next report."""

    def __init__(
        self, work: Callable[[Item, OnProgress], Made], items: Sequence[Item], width: int
    ) -> None:
        self._work, self._items, self._width = work, items, width
        self._threads = ThreadPoolExecutor(width, "ahead")
        self._futures: dict[int, Future[Made]] = {}
        self._steps: dict[int, Progress] = {}
        self._is_over = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        self._threads.shutdown(cancel_futures=True)

    def take(self, at: int, on_progress: OnProgress) -> Made:
        """Return what was made of an item, or raise what that raised. Take them in order."""
        for later in range(at, min(at + self._width + 1, len(self._items))):
            if later not in self._futures:
                report = partial(self._note, later)
                self._futures[later] = self._threads.submit(self._work, self._items[later], report)
        future = self._futures.pop(at)
        return awaited(future, lambda: on_progress(self._steps.get(at, Progress("", 0))))

    def _note(self, at: int, step: Progress) -> None:
        if self._is_over:
            raise Stopped
        self._steps[at] = step
