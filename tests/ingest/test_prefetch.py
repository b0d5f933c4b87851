import threading
import time

import pytest

from rag.core.documents import Progress, ignore_progress
from rag.ingest.workers.prefetch import Prefetcher


def test_results_and_errors_come_in_order_and_only_a_few_items_are_under_way():
    begun = []

    def invert(number, _):
        begun.append(number)
        return 1 / number

    with Prefetcher(invert, [1, 0, 4, 5, 6, 7, 8], width=2) as ahead:
        assert ahead.take(0, ignore_progress) == 1
        with pytest.raises(ZeroDivisionError):
            ahead.take(1, ignore_progress)
        assert ahead.take(2, ignore_progress) == 0.25
    assert set(begun) <= {1, 0, 4, 5, 6}


def test_a_caller_that_gives_up_stops_the_work_under_way():
    def endless(_, on_progress):
        while True:
            on_progress(Progress("working", 0.5))
            time.sleep(0.01)

    def give_up(step):
        if step.message == "working":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Prefetcher(endless, range(5), width=2) as ahead:
        ahead.take(0, give_up)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ahead")]
