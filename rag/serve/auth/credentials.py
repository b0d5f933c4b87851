"""Authentication by API key or JWT, and the rate limit."""

import math
import secrets
import time
from collections.abc import Callable
from datetime import timedelta

import jwt
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from rag.core.config.server import SHORTEST_SECRET, ServerSettings
from rag.core.errors import RateLimitError, SettingsError, UnauthorisedError
from rag.maintenance.api_keys import PREFIX, Keys, digest_of
from rag.serve.auth.access import OWNER, Caller

_ALGORITHM = "HS256"


class Credentials:
    """Checks keys, the tokens that they are exchanged for, and the command line's `owner_key`."""

    def __init__(self, settings: ServerSettings, keys: Callable[[], Keys]) -> None:
        self._settings, self._keys = settings, keys
        self._secret = settings.secret.get_secret_value() or secrets.token_urlsafe(32)
        if len(self._secret) < SHORTEST_SECRET:  # checked here, where no message repeats it
            raise SettingsError(f"server.secret needs {SHORTEST_SECRET} characters or more.")
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self.owner_key = secrets.token_urlsafe(32)

    def caller(self, credential: str) -> Caller:
        """Return who holds a key or a token. A token is only as good as its key still is."""
        if secrets.compare_digest(digest_of(credential), digest_of(self.owner_key)):
            return OWNER
        digest = digest_of(credential) if is_key(credential) else self._subject(credential)
        if not (key := self._keys().find(digest)):
            raise UnauthorisedError("That key is unknown, or has been revoked.")
        return Caller(key.role, self._settings.folders, key.name, digest)

    def token(self, key: str, lifetime: timedelta) -> str:
        """Exchange a key for a JWT. A JWT cannot be exchanged, or it could be renewed for ever."""
        if not is_key(key):
            raise UnauthorisedError(f"That needs an API key, which starts with {PREFIX}.")
        caller, now = self.caller(key), int(time.time())
        claims = {"sub": caller.digest, "name": caller.name, "role": caller.role}
        expiry = now + math.ceil(lifetime.total_seconds())
        return jwt.encode({**claims, "exp": expiry}, self._secret, _ALGORITHM)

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

    def _subject(self, token: str) -> str:
        try:
            claims = jwt.decode(token, self._secret, [_ALGORITHM], {"require": ["exp", "sub"]})
        except jwt.ExpiredSignatureError:
            raise UnauthorisedError("That token has expired. Get another at /api/token.") from None
        except jwt.InvalidTokenError:
            raise UnauthorisedError("That is neither a key nor a token of this server.") from None
        return str(claims["sub"])


def is_key(credential: str) -> bool:
    """Tell a key from a token."""
    return credential.startswith(PREFIX)
