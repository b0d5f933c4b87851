"""The sign-ins that were ended before their tokens expire."""

import time
from contextlib import suppress

from rag.core.errors import StoreError
from store.database import Database
from store.key_value import ENDED_SESSIONS


class EndedSessions:
    """Held in memory, and stored so that a restart cannot bring a session back."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.read() as cursor:
            self._expiries = {id_: float(x) for id_, x in ENDED_SESSIONS.items(cursor).items()}

    def __contains__(self, session: str) -> bool:
        return session in self._expiries

    def add(self, session: str, expiry: float) -> None:
        """End a session whose token is good until a Unix time. A replica only remembers that."""
        self._expiries[session] = expiry
        with suppress(StoreError), self._database.record() as cursor:
            ENDED_SESSIONS.put(cursor, session, str(expiry))
            for old in [id_ for id_, at in self._expiries.copy().items() if at < time.time()]:
                ENDED_SESSIONS.remove(cursor, old)
                del self._expiries[old]
