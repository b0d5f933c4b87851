"""What the operations on bots, channels and deliveries take and give."""

from typing import Any, NamedTuple, Self

from pydantic import BaseModel, Field

from rag.answer.result import Layer
from rag.core.access import DEFAULT
from rag.core.channels import Bot, Channel, Delivery, DeliveryState, Message, PlatformName
from rag.core.config.profile import Profile
from rag.core.times import Moment
from rag.serve.messages import Request


class OfMerchant(Request):
    """Name a merchant; by default the caller's own."""

    merchant: str = ""


class BotRequest(OfMerchant):
    """Name a bot."""

    bot: str = DEFAULT


class SaveBotRequest(BotRequest):
    """Add a bot, or change what is given. `search` and `desk` go by the names in config.toml."""

    profile: str | None = None
    language: str | None = None
    search: dict[str, Any] = Field(default_factory=dict)
    desk: dict[str, Any] = Field(default_factory=dict)


class BotsReply(BaseModel):
    """A merchant's bots."""

    bots: list[Bot]


class BotChoices(NamedTuple):
    """The `profile` that a bot ranks under, and the collections and profiles that it may use."""

    profile: Profile
    collections: list[str]
    profiles: list[str]


class ChannelRequest(BotRequest):
    """Name a channel."""

    platform: PlatformName


class SaveChannelRequest(ChannelRequest):
    """Set a channel up. Meta's platforms also need the id of the page or `account`."""

    secret: str = Field(repr=False, description="LINE's channel secret, or Meta's app secret.")
    token: str = Field(repr=False, description="The access token that sends the replies.")
    account: str = ""


class ChannelReply(BaseModel):
    """A channel, and its webhook's address: only a path, unless `server.public_url` is set.

    Anybody who writes to it can read its `collections`.
    """

    channel: Channel
    webhook: str
    collections: list[str]


class ChannelsReply(BaseModel):
    """A merchant's channels."""

    channels: list[ChannelReply]


class PreviewReplyRequest(BotRequest):
    """Try a customer's message. Nothing is stored, sent or handed off."""

    message: str


class NativeReply(BaseModel):
    """The messages that each platform would get, and what the customer is not told."""

    messages: dict[PlatformName, list[Message]]
    layer: Layer
    warnings: tuple[str, ...]


class DeliveriesRequest(Request):
    """List the latest deliveries: of all channels, or of one given as platform/merchant/bot."""

    channel: str | None = None
    state: DeliveryState | None = None
    limit: int = Field(50, ge=1, le=1000)


class DeliveryReply(BaseModel):
    """One call to a platform. `cause` says why its last try failed."""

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
    may_have_arrived: bool
    created_at: Moment

    @classmethod
    def of(cls, delivery: Delivery) -> Self:
        """Describe a delivery."""
        return cls(**{name: getattr(delivery, name) for name in cls.model_fields})


class DeliveriesReply(BaseModel):
    """Deliveries, the latest first."""

    deliveries: list[DeliveryReply]
