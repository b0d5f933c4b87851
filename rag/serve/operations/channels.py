"""The operations on bots, their channels, and the deliveries of their replies."""

from dataclasses import replace
from datetime import datetime

from rag.answer.result import Layer
from rag.conversation.reply_language import reply_language
from rag.core.channels import Bot, Channel, ChannelAddress
from rag.core.errors import NotFoundError, SettingsError
from rag.serve.messages import channels as m
from rag.serve.messages.review import ItemRequest
from rag.serve.operations.base import Operations, operation
from rag.support.channels.platform import Account
from rag.support.channels.replies import Part, parts_of
from rag.support.desk_translations import desk_translation_for
from rag.text.words import has_words, words


class ChannelService(Operations):
    """The part of the Service that reaches customers.

    A merchant's users set up its bots. It takes an admin for those of the default merchant, since
    a channel opens a collection to the public.
    """

    TAG = "channels"

    @operation("user", "GET /bots")
    def bots(self, request: m.OfMerchant) -> m.BotsReply:
        """List a merchant's bots."""
        return m.BotsReply(bots=self._workbench.bots.listing(self._managed(request.merchant)))

    @operation("user", "POST /bots")
    def save_bot(self, request: m.SaveBotRequest) -> Bot:
        """Add a bot, or change some of its settings."""
        given = request.model_dump(exclude={"merchant", "bot"})
        changes = {name: value for name, value in given.items() if value is not None}
        return self._workbench.bots.save(self._managed(request.merchant), request.bot, changes)

    @operation("user")
    def bot_choices(self, request: m.BotRequest) -> m.BotChoices:
        """Say what a bot may be set to. If its profile no longer holds, the default stands in."""
        workbench, merchant = self._workbench, self._managed(request.merchant)
        own = workbench.seen_by(workbench.merchants.viewer(merchant))
        try:
            profile = workbench.bots.profile_of(workbench.bots.get(merchant, request.bot))
        except SettingsError:
            profile = own.profile()
        collections = sorted({*own.library.kinds(), *(own.viewer.collections or ())})
        return m.BotChoices(profile, collections, own.profiles.names())

    @operation("user", "DELETE /bots/{merchant}/{bot}")
    def delete_bot(self, request: m.BotRequest) -> m.BotsReply:
        """Delete a bot that has no channel, and list the rest."""
        self._workbench.bots.delete(self._managed(request.merchant), request.bot)
        return self.bots(request)

    @operation("user", "POST /bots/preview")
    def preview_reply(self, request: m.PreviewReplyRequest) -> m.NativeReply:
        """Answer a message, and give the reply as each platform would get it."""
        bots, platforms = self._workbench.bots, self._workbench.channels.connections.platforms
        bot = bots.get(self._managed(request.merchant), request.bot)
        language, desk = bot.language or reply_language(request.message, ()), bot.desk
        layer: Layer
        if desk.handoff and has_words(request.message, desk.code_word):
            parts, layer, notes = [Part(desk_translation_for(language).handoff)], "handoff", []
        elif not words(request.message):
            parts, layer, notes = [], "ignored", ["A message with no words gets no reply."]
        else:
            answer = bots.ask(bot, request.message, viewer=bots.viewer_for(bot, ""))
            parts, layer = parts_of(answer, language, desk.fallback), answer.layer
            notes = list(answer.own_notes)
        messages = {
            name: [each for call in platform.calls_for(parts) for each in call]
            for name, platform in platforms.items()
        }
        return m.NativeReply(messages=messages, layer=layer, warnings=notes)

    @operation("user", "GET /channels")
    def channels(self, request: m.OfMerchant) -> m.ChannelsReply:
        """List a merchant's channels, without their credentials."""
        merchant, known = self._managed(request.merchant), self._workbench.channels.connections
        own = (each for each in known.listing() if each.merchant == merchant)
        return m.ChannelsReply(channels=list(map(self._described, own)))

    @operation("user", "POST /channels")
    def save_channel(self, request: m.SaveChannelRequest) -> m.ChannelReply:
        """Set a channel up, or replace its credentials. The platform is not contacted."""
        self.require_connectable(address := self._address(request))
        connections = self._workbench.channels.connections
        return self._described(
            connections.enter(address, request.secret, request.token, request.account)
        )

    @operation("user", "POST /channels/check")
    def check_channel(self, request: m.ChannelRequest) -> m.ChannelReply:
        """Ask the platform whose the token is. The channel then has that name, or a `problem`."""
        return self._described(self._workbench.channels.connections.check(self._address(request)))

    @operation("user", "DELETE /channels/{platform}/{merchant}/{bot}")
    def delete_channel(self, request: m.ChannelRequest) -> m.ChannelsReply:
        """Delete a channel with its credentials, and list the rest."""
        self._workbench.channels.connections.remove(self._address(request))
        return self.channels(request)

    @operation("user")
    def require_connectable(self, address: ChannelAddress) -> None:
        """Refuse a channel for another merchant's bot, or for one with no collection to open."""
        bots = self._workbench.bots
        bot = bots.get(self._managed(address.merchant), address.bot)
        if not bots.profile_of(bot).private:
            raise SettingsError(
                f"First choose the collection that {bot.name} answers from. Anybody who writes to "
                "its channels can read that."
            )

    @operation("user")
    def connect_account(
        self, address: ChannelAddress, account: Account, token: str, refresh_at: datetime | None
    ) -> None:
        """Set a channel up with what OAuth gave."""
        self.require_connectable(address)
        self._workbench.channels.connections.connect(address, account, token, refresh_at)

    @operation("readonly")
    def has_channels(self) -> bool:
        """Tell whether the caller has anything to do with merchants or chat platforms."""
        workbench = self._workbench
        if not self.caller.has("admin"):
            return bool(self.caller.merchant)
        return bool(workbench.merchants.listing() or workbench.channels.connections.listing())

    @operation("readonly")
    def troubled_channels(self) -> list[Channel]:
        """List the channels that have a problem, of those that the caller may set up."""
        found = (x for x in self._workbench.channels.connections.listing() if x.problem)
        return [x for x in found if self.caller.has("admin") or x.merchant == self.caller.merchant]

    @operation("user", "GET /deliveries")
    def deliveries(self, request: m.DeliveriesRequest) -> m.DeliveriesReply:
        """List the latest replies to customers, with what became of each."""
        outbox = self._workbench.channels.outbox
        found = outbox.listing(self.viewer, request.channel, request.state, request.limit)
        return m.DeliveriesReply(deliveries=list(map(m.DeliveryReply.of, found)))

    @operation("user", "POST /deliveries/retry")
    def retry_delivery(self, request: ItemRequest) -> m.DeliveryReply:
        """Queue a failed delivery again."""
        channels = self._workbench.channels
        queued = channels.outbox.settle(self.viewer, request.id, try_again=True)
        channels.wake()
        return m.DeliveryReply.of(queued)

    @operation("user", "POST /deliveries/dismiss")
    def dismiss_delivery(self, request: ItemRequest) -> m.DeliveryReply:
        """Give a failed delivery up."""
        outbox = self._workbench.channels.outbox
        return m.DeliveryReply.of(outbox.settle(self.viewer, request.id, try_again=False))

    def _managed(self, merchant: str) -> str:
        """Return the merchant that a request means, if the caller may set up its bots."""
        merchant = self.caller.merchant_named(merchant)
        if not self.caller.merchant:
            self.caller.require("admin")
        return merchant

    def _address(self, request: m.ChannelRequest) -> ChannelAddress:
        return ChannelAddress(request.platform, self._managed(request.merchant), request.bot)

    def _described(self, channel: Channel) -> m.ChannelReply:
        base, bots = self._workbench.settings.server.public_url, self._workbench.bots
        try:
            profile = bots.profile_of(bots.get(channel.merchant, channel.bot))
            opens = [each for each in (profile.private, profile.shared) if each]
        except (SettingsError, NotFoundError) as error:
            opens, channel = [], replace(channel, problem=f"Its bot cannot answer. {error}")
        webhook = f"{base}/webhook/{channel.address}"
        return m.ChannelReply(channel=channel, webhook=webhook, collections=opens)
