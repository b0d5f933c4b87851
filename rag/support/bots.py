"""Bots: how each merchant answers its customers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rag.access.grants import holders
from rag.access.merchants import Merchants, checked_slug
from rag.answer.result import Answer
from rag.conversation.chat import Chat
from rag.conversation.saved_settings import Preferences
from rag.core.access import CUSTOMER, DEFAULT, Viewer
from rag.core.channels import Bot, ChannelAddress
from rag.core.config.profile import BUILT_IN, Profile
from rag.core.config.settings import DeskSettings
from rag.core.config.validation import deep_merge
from rag.core.errors import NotFoundError, SettingsError
from rag.core.filters import Filters
from rag.retrieve.profiles import Profiles, is_within
from store import files
from store.access import owners
from store.database import Database
from store.key_value import BOTS, CHANNELS, MERCHANTS
from store.support import customers


class Workspace(NamedTuple):
    """What a bot needs of the part of the file that a viewer sees."""

    chat: Chat
    profiles: Profiles
    preferences: Preferences


@dataclass(frozen=True)
class Bots:
    """Every merchant's bots. The default bot is always there, and its desk is the file's [desk]."""

    _database: Database
    _merchants: Merchants
    _workspace_of: Callable[[Viewer], Workspace]

    def listing(self, merchant: str) -> list[Bot]:
        """List a merchant's bots."""
        with self._database.read() as cursor:
            stored = BOTS.items(cursor)
        names = [each.partition("/")[2] for each in stored if each.startswith(f"{merchant}/")]
        names = [DEFAULT, *names] if merchant == DEFAULT else names
        return [self.get(merchant, name) for name in dict.fromkeys(names)]

    def find(self, merchant: str, name: str) -> Bot | None:
        """Return a bot, if there is one."""
        with self._database.read() as cursor:
            stored = BOTS.get(cursor, f"{merchant}/{name}")
        bot = Bot.model_validate_json(stored) if stored else None
        if merchant == name == DEFAULT:
            desk = self._workspace_of(Viewer()).preferences.applied().desk
            return (bot or Bot()).model_copy(update={"desk": desk})
        return bot

    def get(self, merchant: str, name: str) -> Bot:
        """Return a bot, or raise a NotFoundError."""
        if bot := self.find(merchant, name):
            return bot
        raise NotFoundError(f"{merchant} has no bot {name}.")

    def save(self, merchant: str, name: str, changes: Mapping[str, Any]) -> Bot:
        """Add a bot, or change some of its settings. One of `search` that is None is forgotten."""
        bot = (self.find(merchant, name) or self._new(merchant, name)).replace(**changes)
        if "shared_file" in changes.get("search", {}):
            raise SettingsError("A bot takes shared_file only from its profile.")
        search = {key: value for key, value in bot.search.items() if value is not None}
        bot = bot.model_copy(update={"search": search})
        bot = self._with_collections_of_profile(bot, changes)
        if not self.profile_of(bot).private and self._has_channels(bot):
            raise SettingsError(f"{name} has channels, so it needs its private collection.")
        if merchant == name == DEFAULT:
            self._workspace_of(Viewer()).preferences.save({"desk": changes.get("desk", {})})
        with self._database.record() as cursor:
            BOTS.put(cursor, f"{merchant}/{name}", bot.model_dump_json())
        return bot

    def delete(self, merchant: str, name: str) -> None:
        """Delete a bot that has no channel. Its conversations stay."""
        if self._has_channels(self.get(merchant, name)):
            raise SettingsError(f"{name} has channels. Disconnect them first.")
        if merchant == name == DEFAULT:
            raise SettingsError("The default bot is built in, and cannot be deleted.")
        with self._database.record() as cursor:
            BOTS.remove(cursor, f"{merchant}/{name}")

    def delete_merchant(self, name: str) -> None:
        """Delete a merchant that is done with. Its conversations stay, for admins."""
        merchant = self._merchants.get(name)
        with self._database.record() as cursor:
            if self.listing(name) or any(each.get("merchant") == name for each in holders(cursor)):
                raise SettingsError(f"{name} still has bots, keys or people. Remove those first.")
            if held := ", ".join(files.collection_kinds(cursor).keys() & merchant.collections):
                raise SettingsError(f"{name} still has documents in {held}. Delete those first.")
            MERCHANTS.remove(cursor, name)
            owners.release(cursor, name)

    def require_unused(self, viewer: Viewer, profile: str) -> None:
        """Refuse to let someone's saved profile go while a bot ranks under it."""
        is_team = viewer.workspace and not viewer.merchant  # whose profiles no bot can use
        for bot in () if is_team else self.listing(viewer.merchant or DEFAULT):
            if bot.profile == profile and profile not in BUILT_IN:
                raise SettingsError(f"The bot {bot.name} uses {profile}. Change that first.")

    def profile_of(self, bot: Bot) -> Profile:
        """Return what a bot ranks under, unless that names another merchant's collection."""
        viewer = self._merchants.viewer(bot.merchant)
        profile = self._workspace_of(viewer).profiles.get(bot.profile).replace(**bot.search)
        if not is_within(profile, viewer):
            own = f": {', '.join(viewer.collections)}" if viewer.collections else ""
            raise SettingsError(f"A bot of {bot.merchant} can use only its collections{own}.")
        return profile

    def profile_to_ask(self, bot: Bot) -> Profile:
        """Return that profile without whichever of its two collections is still empty."""
        profile = self.profile_of(bot)
        with self._database.read() as cursor:
            existing = files.collection_kinds(cursor)
        if not profile.shared_file and profile.shared not in existing:
            return profile.replace(shared="")
        if not profile.shared_file and profile.private not in existing:
            return profile.replace(private=profile.shared, shared="")
        return profile

    def settings_of(self, bot: Bot) -> dict[str, Any]:
        """Return what a bot changes in the settings of a turn."""
        language = {"answer": {"language": bot.language}} if bot.language else {}
        return {"desk": bot.desk.model_dump(), **language}

    def desk_in(self, conversation: int) -> DeskSettings | None:
        """Return the settings of a conversation's bot, if it is a customer's."""
        with self._database.read() as cursor:
            known = customers.of_conversation(cursor, conversation)
        bot = known and self.find(*ChannelAddress.of(known.channel)[1:])
        return bot.desk if bot else None

    def viewer_for(self, bot: Bot, customer: str) -> Viewer:
        """Return what a customer's answers may draw on: the bot's two collections, and no other."""
        viewer = self._merchants.viewer(bot.merchant, author=CUSTOMER + customer)
        try:
            profile = self.profile_of(bot)
        except SettingsError:  # asking will say so
            return replace(viewer, collections=())
        named = {profile.private, "" if profile.shared_file else profile.shared} - {""}
        return replace(viewer, collections=tuple(sorted(named)), hidden=(), shared=())

    def ask(
        self,
        bot: Bot,
        question: str,
        *,
        viewer: Viewer,
        conversation: int | None = None,
        image: bytes | None = None,
    ) -> Answer:
        """Answer a customer. With no conversation it is a trial, which stores nothing."""
        if not self.profile_of(bot).private:
            raise SettingsError(f"Choose the collection that {bot.name} answers from first.")
        saved = self._workspace_of(self._merchants.viewer(bot.merchant)).preferences.changes()
        return self._workspace_of(viewer).chat.ask(
            question,
            "answer",
            self.profile_to_ask(bot),
            Filters(),
            conversation=conversation,
            changes=deep_merge(saved, self.settings_of(bot)),
            image=image,
            is_trial=conversation is None,
        )

    def _with_collections_of_profile(self, bot: Bot, changes: Mapping[str, Any]) -> Bot:
        """Copy them into the bot. Or else whoever may edit the profile could publish any other."""
        own = {key: value for key, value in bot.search.items() if key != "shared_file"}
        profile = self._workspace_of(self._merchants.viewer(bot.merchant)).profiles.get(bot.profile)
        named = {key: getattr(profile, key) for key in ("private", "shared", "shared_file")}
        if "profile" not in changes:
            search = bot.search if bot.profile in BUILT_IN else named | bot.search
        elif bot.profile in BUILT_IN:
            search = own
        else:
            given = changes.get("search", {})
            chosen = {key: x for key, x in named.items() if x and given.get(key) is None}
            search = named | own | chosen
        return bot.model_copy(update={"search": search})

    def _new(self, merchant: str, name: str) -> Bot:
        search = {}
        if merchant != DEFAULT:
            own = self._merchants.get(merchant)
            choices = {"private": own.collections, "shared": own.shared}
            # A bot publishes its collections, so among several somebody has to choose.
            search = {key: names[0] for key, names in choices.items() if len(names) == 1}
        return Bot(merchant=merchant, name=checked_slug(name, "bot"), search=search)

    def _has_channels(self, bot: Bot) -> bool:
        with self._database.read() as cursor:
            return any(x.endswith(f"/{bot.merchant}/{bot.name}") for x in CHANNELS.names(cursor))
