"""Taking in what a platform posts: the signature is checked, and the messages are stored."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from secrets import compare_digest

from pydantic import TypeAdapter

from rag.core.channels import Channel, Inbound
from rag.core.errors import ForbiddenError, QueryError, SettingsError
from rag.support.channels.connections import Connections
from rag.text.encoding import clean
from store.database import Database
from store.support import inbox

_log = logging.getLogger(__name__)
INBOUND = TypeAdapter(Inbound)


@dataclass(frozen=True)
class Webhooks:
    """Once `receive` has returned, a message is answered whatever becomes of the process."""

    _database: Database
    _connections: Connections
    _on_stored: Callable[[], None]

    def challenge(self, address: str, query: Mapping[str, str]) -> str:
        """Reply to the handshake with which Meta tries a webhook's address."""
        expected, given = self._connections.get(address).verify_token, query.get("hub.verify_token")
        is_ours = compare_digest(expected.encode(), (given or "").encode(errors="replace"))
        if not (is_ours and query.get("hub.mode") == "subscribe"):
            raise ForbiddenError("That is not this channel's verify token.")
        return query.get("hub.challenge", "")

    def receive(self, address: str, body: bytes, headers: Mapping[str, str]) -> None:
        """Store the messages of a request that a channel's platform has signed.

        Meta has one address for all the accounts of an app, so a message may be another channel's.
        """
        addressed = self._connections.get(address)
        platform = self._connections.platforms[addressed.platform]

        def has_signed(channel: Channel) -> bool:
            return platform.is_signed(body, headers, self._connections.secrets(channel.address))

        @cache
        def channel_of(account: str) -> Channel | None:
            if addressed.platform == "line" or account == addressed.account:
                return addressed
            for each in self._connections.listing():
                with suppress(SettingsError):
                    is_its = (each.platform, each.account) == (addressed.platform, account)
                    if is_its and has_signed(each):
                        return each
            self._report_stray(addressed, account)
            return None

        if not has_signed(addressed):
            raise ForbiddenError("The signature does not fit this channel's secret.")
        try:
            messages = [_cleaned(each) for each in platform.messages_in(json.loads(body))]
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError):
            raise QueryError(f"That is no webhook of {platform.label}.") from None
        if routed := [(each, to) for each in messages if (to := channel_of(each.account))]:
            with self._database.record() as cursor:
                for each, to in routed:
                    detail = INBOUND.dump_json(each).decode()
                    inbox.add(
                        cursor, str(to.address), each.key, each.customer, each.sent_at, detail
                    )
            self._on_stored()

    def _report_stray(self, channel: Channel, account: str) -> None:
        _log.warning("%s got a message for account %s, which no bot has.", channel.address, account)
        if not channel.account_name:  # or else a check has found its own account to be right
            problem = f"Messages come for account {account}, and not for {channel.account}."
            self._connections.note_problem(channel.address, problem)


def _cleaned(message: Inbound) -> Inbound:
    texts = {name: clean(x) for name, x in vars(message).items() if isinstance(x, str)}
    return replace(message, **texts)  # type: ignore[arg-type]
