"""Records of bots, their channels on chat platforms, and the messages that come and go."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from rag.core.access import DEFAULT
from rag.core.config.settings import DeskSettings, Language
from rag.core.config.validation import SettingsSection
from rag.core.times import Moment

PlatformName = Literal["line", "facebook", "instagram"]
DeliveryState = Literal["waiting", "sent", "failed", "dismissed"]
Message = dict[str, Any]  # in a platform's own format

PLATFORMS: dict[PlatformName, str] = {
    "line": "LINE",
    "facebook": "Messenger",
    "instagram": "Instagram",
}


class Bot(SettingsSection):
    """How a merchant answers its customers.

    It ranks under the named `profile` with the settings in `search` changed, such as its `private`
    and `shared` collection. With no `language`, it replies in the customer's.
    """

    merchant: str = DEFAULT
    name: str = DEFAULT
    profile: str = "default"
    search: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies it
    language: Language = ""
    desk: DeskSettings = DeskSettings()


class ChannelAddress(NamedTuple):
    """What tells a channel from all others. As a string, it is the end of its webhook's path."""

    platform: PlatformName
    merchant: str
    bot: str

    def __str__(self) -> str:
        return "/".join(self)

    @classmethod
    def of(cls, stored: str) -> "ChannelAddress":
        """Undo `str`."""
        return cls._make(stored.split("/"))

    @property
    def in_words(self) -> str:
        """Its platform, and its merchant and bot unless those are the default ones."""
        return ", ".join([PLATFORMS[self.platform], *(x for x in self[1:] if x != DEFAULT)])


@dataclass(frozen=True)
class Channel:
    """A bot's account on a platform, less its credentials.

    Meta repeats the `verify_token` when the webhook is set up. A token that lapses is renewed at
    `refresh_at`, and `problem` says why that, or the last check, failed.
    """

    platform: PlatformName
    merchant: str
    bot: str
    account: str
    account_name: str
    verify_token: str
    refresh_at: Moment | None = None
    problem: str = ""

    @property
    def address(self) -> ChannelAddress:
        """Its platform, merchant and bot."""
        return ChannelAddress(self.platform, self.merchant, self.bot)


@dataclass(frozen=True)
class ChannelSecrets:
    """The `secret` that signs a channel's events, and the `token` that sends its replies.

    One that was connected by OAuth has no secret of its own, and goes by that of the settings.
    """

    secret: str = field(repr=False)
    token: str = field(repr=False)


@dataclass(frozen=True)
class Inbound:
    """A customer's message to an `account`. A redelivery has the same `key`.

    `photo` is what the platform fetches it by. Any `other` kind of message, such as a file, is
    only named, with its `details`: a name, an address or a link.
    """

    key: str
    account: str
    customer: str
    sent_at: datetime
    text: str = ""
    photo: str = ""
    other: str = ""
    details: str = ""
    reply_token: str = ""


@dataclass(frozen=True)
class Delivery:
    """One call to a platform, with some of the `messages` of a turn.

    It `may_have_arrived` from the start of a try until the platform has said what became of that.
    LINE knows a second try by its `retry_key`, and takes the `reply_token` until `reply_by`.
    """

    id: int
    channel: str
    customer: str
    conversation: int
    turn: int
    messages: list[Message]
    is_by_person: bool
    state: DeliveryState
    cause: str
    attempts: int
    created_at: datetime
    due_at: datetime
    retry_key: str
    reply_token: str = field(repr=False)
    reply_by: datetime
    may_have_arrived: bool = False


def text_and_image(message: Message) -> tuple[str, str]:
    """Return the text or the image's address of a message to any platform. The other is empty."""
    attached = message.get("attachment", {}).get("payload", {}).get("url", "")
    return message.get("text", ""), message.get("originalContentUrl", attached)
