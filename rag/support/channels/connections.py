"""The channels that are set up, with their credentials, which are encrypted in the file."""

import secrets as random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from rag.access.vault import Vault
from rag.core.channels import Channel, ChannelAddress, ChannelSecrets, PlatformName
from rag.core.config.settings import Settings
from rag.core.errors import NotFoundError, PlatformError, SettingsError
from rag.support.channels.instagram import Instagram
from rag.support.channels.line import Line
from rag.support.channels.messenger import Messenger
from rag.support.channels.meta import Meta
from rag.support.channels.platform import Account, Platform
from store.database import Cursor, Database
from store.key_value import CHANNELS
from store.support import inbox

_STORED, _SECRETS = TypeAdapter(tuple[Channel, str]), TypeAdapter(ChannelSecrets)
_NOT_RENEWED = "Its token could not be renewed."
_A_DAY = timedelta(days=1)


class Connections:
    """A bot has at most one channel on each platform."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._vault = database, Vault(settings)
        timeout = settings.channels.timeout
        self.messenger = Messenger(settings.facebook, timeout)
        self.instagram = Instagram(settings.instagram, timeout)
        self.platforms: Mapping[PlatformName, Platform] = {
            "line": Line(settings.line, timeout),
            "facebook": self.messenger,
            "instagram": self.instagram,
        }

    def listing(self) -> list[Channel]:
        """List every channel."""
        with self._database.read() as cursor:
            return [channel for channel, _ in _all(cursor)]

    def get(self, address: ChannelAddress | str) -> Channel:
        """Return a channel, or raise a NotFoundError."""
        return self._stored(address)[0]

    def secrets(self, address: ChannelAddress | str) -> ChannelSecrets:
        """Decrypt a channel's credentials."""
        return _SECRETS.validate_json(self._vault.open(self._stored(address)[1]))

    def enter(self, address: ChannelAddress, secret: str, token: str, account: str = "") -> Channel:
        """Set a channel up with credentials that a user has copied from the platform."""
        given = ChannelSecrets(secret.strip(), token.strip())
        if not all(x and x.isascii() and x.isprintable() for x in (given.secret, given.token)):
            raise SettingsError("A channel needs its secret and its token, each on one line.")
        if address.platform != "line" and not account.strip():
            raise SettingsError(
                "Give the id of the page or account, by which its events are known."
            )
        refresh_at = datetime.now() + _A_DAY if address.platform == "instagram" else None
        return self._save(address, Account(account.strip(), ""), given, refresh_at)

    def connect(
        self, address: ChannelAddress, account: Account, token: str, refresh_at: datetime | None
    ) -> Channel:
        """Set a channel up with what OAuth gave, and subscribe to its messages."""
        for other in self.listing():
            is_same = (other.platform, other.account) == (address.platform, account.id)
            if is_same and other.address != address and not self.secrets(other.address).secret:
                raise SettingsError(f"{account.name} is connected to another bot. Disconnect that.")
        platform = self.platforms[address.platform]
        assert isinstance(platform, Meta)
        platform.subscribe(token)
        return self._save(address, account, ChannelSecrets("", token), refresh_at)

    def check(self, address: ChannelAddress) -> Channel:
        """Ask the platform whose a channel's token is, and note the name or the `problem`."""
        channel, sealed = self._stored(address)
        try:
            found = self.platforms[channel.platform].account(self.secrets(address).token)
            if channel.platform != "line" and found.id != channel.account:
                raise PlatformError(f"The token is of account {found.id}, not {channel.account}.")
            left = channel.problem if channel.problem.startswith(_NOT_RENEWED) else ""
            channel = replace(channel, account=found.id, account_name=found.name, problem=left)
        except (PlatformError, SettingsError) as error:
            channel = replace(channel, problem=str(error))
        self._update(channel, sealed, sealed)
        return channel

    def note_problem(self, address: ChannelAddress, problem: str) -> None:
        """Show a problem on a channel until it is next checked or set up."""
        channel, sealed = self._stored(address)
        self._update(replace(channel, problem=problem), sealed, sealed)

    def remove(self, address: ChannelAddress) -> None:
        """Delete a channel with its credentials. Its conversations stay."""
        self.get(address)
        with self._database.record() as cursor:
            CHANNELS.remove(cursor, str(address))
            inbox.drop_waiting(cursor, str(address))

    def refresh_tokens(self) -> None:
        """Renew each token that is due. One that fails stays due, and its channel says why."""
        with self._database.read() as cursor:
            due = [x for x in _all(cursor) if x[0].refresh_at and x[0].refresh_at < datetime.now()]
        for channel, sealed in due:
            try:
                old = self.secrets(channel.address)
                token, refresh_at = self.instagram.refreshed(old.token)
            except (PlatformError, SettingsError) as error:
                problem = f"{_NOT_RENEWED} {error}"
                self._update(replace(channel, problem=problem), sealed, sealed)
            else:
                renewed = replace(channel, refresh_at=refresh_at, problem="")
                self._update(renewed, sealed, self._sealed(replace(old, token=token)))

    def close(self) -> None:
        """Close the connections to the platforms."""
        for each in self.platforms.values():
            each.close()

    def _stored(self, address: ChannelAddress | str) -> tuple[Channel, str]:
        with self._database.read() as cursor:
            if stored := CHANNELS.get(cursor, str(address)):
                return _STORED.validate_json(stored)
        raise NotFoundError(f"The channel {address} is not set up.")

    def _sealed(self, given: ChannelSecrets) -> str:
        return self._vault.seal(_SECRETS.dump_json(given).decode())

    def _save(
        self,
        address: ChannelAddress,
        account: Account,
        given: ChannelSecrets,
        refresh_at: datetime | None,
    ) -> Channel:
        known = (each.verify_token for each in self.listing() if each.address == address)
        channel = Channel(*address, *account, next(known, random.token_hex(16)), refresh_at)
        with self._database.record() as cursor:
            _put(cursor, channel, self._sealed(given))
        return channel

    def _update(self, channel: Channel, before: str, after: str) -> None:
        """Store what a call found, unless the channel was removed or set up anew meanwhile."""
        with self._database.record() as cursor:
            if any(sealed == before for _, sealed in _all(cursor)):
                _put(cursor, channel, after)


def _all(cursor: Cursor) -> Iterator[tuple[Channel, str]]:
    return map(_STORED.validate_json, CHANNELS.items(cursor).values())


def _put(cursor: Cursor, channel: Channel, sealed: str) -> None:
    CHANNELS.put(cursor, str(channel.address), _STORED.dump_json((channel, sealed)).decode())
