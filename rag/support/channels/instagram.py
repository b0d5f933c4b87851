"""Instagram's messages, through its Business Login."""

from datetime import datetime, timedelta
from typing import NamedTuple

from rag.core.errors import PlatformError
from rag.support.channels.meta import Meta
from rag.support.channels.platform import Account


class LongLivedToken(NamedTuple):
    """A token, and when half of its life is over."""

    token: str
    refresh_at: datetime


class Instagram(Meta):
    """Its tokens last 60 days, and can be refreshed once they are a day old."""

    label = "Instagram"

    def account(self, token: str) -> Account:
        """Ask for the professional account, by the id that its events have."""
        own = self.call("GET", f"{self.api}/me", token, params={"fields": "user_id,username"})
        return Account(str(own.get("user_id", "")), str(own.get("username", "")))

    def long_lived(self, short_lived: str) -> LongLivedToken:
        """Exchange the token that signing in gave."""
        secret = self._settings.client_secret.get_secret_value()
        return self._token("access_token", "ig_exchange_token", short_lived, client_secret=secret)

    def refreshed(self, token: str) -> LongLivedToken:
        """Get a long-lived token's successor."""
        return self._token("refresh_access_token", "ig_refresh_token", token)

    def _token(self, path: str, grant: str, token: str, **more: str) -> LongLivedToken:
        given = {"grant_type": grant, "access_token": token, **more}
        found = self.call("GET", f"{self._settings.api}/{path}", params=given)
        if not {"access_token", "expires_in"} <= found.keys():
            raise PlatformError("Instagram gave no token.")
        lifetime = timedelta(seconds=found["expires_in"])
        return LongLivedToken(found["access_token"], datetime.now() + lifetime / 2)

    def _length(self, text: str) -> int:
        return len(text.encode())
