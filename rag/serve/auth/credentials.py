"""Authentication by API key or JWT, the sessions of the pages, and the rate limit."""

import logging
import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import jwt
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from rag.access.api_keys import PREFIX, digest_of
from rag.core.config.server import SHORTEST_SECRET, ServerSettings
from rag.core.errors import RateLimitError, SettingsError, UnauthorisedError
from rag.serve.auth.access import OWNER, Caller, caller_of

if TYPE_CHECKING:
    from rag.workbench import Workbench

_log = logging.getLogger(__name__)
_ALGORITHM = "HS256"


class Credentials:
    """Checks keys, the tokens that they are exchanged for, and the command line's `owner_key`."""

    def __init__(self, settings: ServerSettings, workbench: Callable[[], "Workbench"]) -> None:
        self._settings, self._workbench = settings, workbench
        self._secret = settings.secret.get_secret_value() or secrets.token_urlsafe(32)
        if len(self._secret) < SHORTEST_SECRET:  # checked here, where no message repeats it
            raise SettingsError(f"server.secret needs {SHORTEST_SECRET} characters or more.")
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self.owner_key = secrets.token_urlsafe(32)

    def caller(self, credential: str) -> Caller:
        """Return who holds a key or a token. A token is only as good as its holder still is."""
        if secrets.compare_digest(digest_of(credential), digest_of(self.owner_key)):
            return OWNER
        if is_key(credential):
            return self.holder(digest_of(credential))
        claims = self._claims(credential)
        person = self._workbench().people.find(str(claims["sub"]))
        # One who was removed has the same id if they come back.
        is_of_before = person and claims.get("began", 0) < person.created_at.timestamp()
        if is_of_before or claims.get("sid", "") in self._workbench().ended_sessions:
            raise UnauthorisedError("That sign-in has ended. Sign in again.")
        return replace(self.holder(str(claims["sub"])), is_signed_in="sid" in claims)

    def holder(self, digest: str) -> Caller:
        """Return the key with a hash, or the person with an id, as they are now granted."""
        return caller_of(self._workbench(), digest, self._settings.folders)

    def token(self, key: str, lifetime: timedelta) -> str:
        """Exchange a key for a JWT. A JWT cannot be exchanged, or it could be renewed for ever."""
        return self._signed(self.key_holder(key), lifetime)

    def key_holder(self, key: str) -> Caller:
        """Like `caller`, for a key alone."""
        if not is_key(key):
            raise UnauthorisedError(f"That needs an API key, which starts with {PREFIX}.")
        return self.caller(key)

    def begin_session(self, caller: Caller, lifetime: timedelta) -> str:
        """Return a JWT for the pages, which `end_session` can end before its time."""
        _log.info("%s signed in, as %s.", caller.name, caller.role)
        return self._signed(caller, lifetime, sid=secrets.token_hex(16), began=time.time())

    def end_session(self, token: str) -> None:
        """End a session wherever its token is used. Anything else is ignored."""
        with suppress(UnauthorisedError):
            if "sid" in (claims := self._claims(token)):
                self._workbench().ended_sessions.add(claims["sid"], claims["exp"])

    def check_rate_limit(self, caller: Caller) -> None:
        """Count a request against its key, and refuse one too many."""
        most = self._settings.requests_per_minute
        if not (most and caller.digest):
            return
        limit = RateLimitItemPerMinute(most)
        if not self._limiter.hit(limit, caller.digest):
            reset = self._limiter.get_window_stats(limit, caller.digest).reset_time
            seconds = max(1, math.ceil(reset - time.time()))
            raise RateLimitError(
                f"This key has made {most:,} requests in a minute. Go on in {seconds} s.", seconds
            )

    def _signed(self, caller: Caller, lifetime: timedelta, **more: object) -> str:
        claims = {"sub": caller.digest, "name": caller.name, "role": caller.role, **more}
        expiry = int(time.time()) + math.ceil(lifetime.total_seconds())
        return jwt.encode({**claims, "exp": expiry}, self._secret, _ALGORITHM)

    def _claims(self, token: str) -> dict[str, Any]:
        try:
            return jwt.decode(token, self._secret, [_ALGORITHM], {"require": ["exp", "sub"]})
        except jwt.ExpiredSignatureError:
            raise UnauthorisedError("That token has expired. Get another at /api/token.") from None
        except jwt.InvalidTokenError:
            raise UnauthorisedError("That is neither a key nor a token of this server.") from None


def is_key(credential: str) -> bool:
    """Tell a key from a token."""
    return credential.startswith(PREFIX)
