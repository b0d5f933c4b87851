"""Messenger, through a Facebook page."""

from collections.abc import Iterator

from rag.support.channels.meta import Meta
from rag.support.channels.platform import Account

_MOST_REQUESTS = 20  # for pages, a hundred at a time


class Messenger(Meta):
    """A page's token does not lapse, if it came from a person's long-lived one."""

    label = "Messenger"

    def account(self, token: str) -> Account:
        """Ask for the page."""
        page = self.call("GET", f"{self.api}/me", token, params={"fields": "id,name"})
        return Account(str(page.get("id", "")), str(page.get("name", "")))

    def pages(self, short_lived: str) -> Iterator[tuple[Account, str]]:
        """Yield each page that a person has granted, with its token."""
        exchange = {
            "grant_type": "fb_exchange_token",
            "client_id": self._settings.client_id,
            "client_secret": self._settings.client_secret.get_secret_value(),
            "fb_exchange_token": short_lived,
        }
        token = self.call("GET", f"{self.api}/oauth/access_token", params=exchange)["access_token"]
        wanted = {"fields": "id,name,access_token", "limit": "100"}
        for _ in range(_MOST_REQUESTS):
            found = self.call("GET", f"{self.api}/me/accounts", token, params=wanted)
            for page in (each for each in found["data"] if "access_token" in each):
                yield Account(page["id"], page["name"]), page["access_token"]
            if "next" not in found.get("paging", {}):
                return
            wanted["after"] = found["paging"]["cursors"]["after"]

    def _length(self, text: str) -> int:
        return len(text.encode("utf-16-le")) // 2  # the stricter reading of "characters"
