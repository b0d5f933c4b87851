"""Keeping two habits of the process from taking the embedder's cores during an ingest."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_ALLOCATIONS_PER_COLLECTION = 200_000


@contextmanager
def bulk_mode() -> Iterator[None]:
    """For a while, collect garbage seldom and run BLAS on one thread.

    Words and mentions are millions of tuples with no cycles, which the collector walks in vain.
    BLAS's threads spin after each of the small products that tell a document's language.
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        gc.set_threshold(*thresholds)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
