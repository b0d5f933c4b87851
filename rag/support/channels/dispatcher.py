"""The threads that work through the inbox and the outbox.

They stand apart from `rag.jobs`, which runs one job at a time: no customer waits for an ingest.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

from rag.core.config.settings import Settings
from rag.core.errors import ThroughlineError
from rag.support.bots import Bots
from rag.support.channels.connections import Connections
from rag.support.channels.outbox import Outbox
from rag.support.channels.responder import Responder
from rag.support.channels.webhooks import Webhooks
from store.database import Database
from store.support import customers, deliveries, inbox

_log = logging.getLogger(__name__)
_SENDERS = 8
_NAP_SECONDS, _SECONDS_AFTER_A_FAULT, _SECONDS_BETWEEN_UPKEEP = 60, 5, 3600
_LEAST_SECONDS_BETWEEN_ROUNDS = 0.02

Lane = tuple[str, ...]  # what has to be done in order: one customer's answers, or their deliveries


class Channels:
    """The chat platforms' side of the desk. Until `start`, messages and replies are only stored."""

    def __init__(self, database: Database, settings: Settings, bots: Bots) -> None:
        self._database, self._wake, self._closing = database, threading.Event(), threading.Event()
        self.connections = Connections(database, settings)
        self.webhooks = Webhooks(database, self.connections, self.wake)
        self.outbox = Outbox(database, bots, self.connections, settings.channels)
        self._responder = Responder(database, bots, self.connections, self.outbox)
        self._answering = ThreadPoolExecutor(settings.channels.workers, "answer")
        self._sending = ThreadPoolExecutor(_SENDERS, "send")
        self._thread = threading.Thread(target=self._work, name="channels", daemon=True)
        self._busy: set[Lane] = set()
        self._upkeep_at = 0.0

    def start(self) -> None:
        """Answer and send in the background, beginning with what an earlier run left."""
        self._thread.start()

    def wake(self) -> None:
        """Say that there is something new to do."""
        self._wake.set()

    def deliver(self, conversation: int) -> None:
        """Send on a person's reply, if its conversation is a customer's."""
        with self._database.record() as cursor:
            self.outbox.post(cursor, conversation)
        self.wake()

    def close(self) -> None:
        """Finish the answers and the calls that are under way. The rest waits for a restart."""
        self._closing.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join()
        for pool in (self._answering, self._sending):
            pool.shutdown(cancel_futures=True)
        self.connections.close()

    def _work(self) -> None:
        while not self._closing.wait(_LEAST_SECONDS_BETWEEN_ROUNDS):
            self._wake.clear()
            try:
                seconds = self._hand_out()
            except Exception as error:  # noqa: BLE001 - or no customer would be answered again
                _log_fault(error)
                seconds = _SECONDS_AFTER_A_FAULT
            if not self._closing.is_set():
                self._wake.wait(seconds)

    def _hand_out(self) -> float:
        """Start the next step of each idle lane, and return the seconds until another is due."""
        busy = self._busy.copy()  # first, so that a step which ends meanwhile is not read as to do
        with self._database.read() as cursor:
            messages = inbox.next_of_each_customer(cursor)
            waiting = deliveries.next_of_each_customer(cursor)
        now = datetime.now()
        steps: dict[Lane, Callable[[], None]] = {
            ("answer", x.channel, x.customer): partial(self._responder.respond, x) for x in messages
        }
        for each in (each for each in waiting if each.due_at <= now):
            steps["send", each.channel, each.customer] = partial(self.outbox.send, each)
        if time.time() > self._upkeep_at:
            self._upkeep_at = time.time() + _SECONDS_BETWEEN_UPKEEP
            steps["upkeep",] = self._upkeep
        for lane in (each for each in steps if each not in busy):
            self._busy.add(lane)
            pool = self._answering if lane[0] == "answer" else self._sending
            pool.submit(self._run, lane, steps[lane])
        later = ((each.due_at - now).total_seconds() for each in waiting if each.due_at > now)
        return min([_NAP_SECONDS, *later])

    def _run(self, lane: Lane, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:  # noqa: BLE001 - it stays stored, and is tried again
            _log_fault(error)
            self._closing.wait(_SECONDS_AFTER_A_FAULT)
        finally:
            self._busy.discard(lane)
            self.wake()

    def _upkeep(self) -> None:
        if not self.connections.listing():
            return
        self.connections.refresh_tokens()
        with self._database.record() as cursor:
            inbox.prune(cursor)
            deliveries.prune(cursor)
            for conversation in customers.with_unposted_turns(cursor):
                self.outbox.post(cursor, conversation)


def _log_fault(error: Exception) -> None:
    _log.warning(
        "A channel's work failed. %s", error, exc_info=not isinstance(error, ThroughlineError)
    )
