"""Answering a stored message of a customer's, once, however often the work is cut short."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from rag.answer.result import Answer, Layer
from rag.answer.translations import translation_for
from rag.conversation.history import History
from rag.conversation.reply_language import reply_language
from rag.core.channels import Bot, ChannelAddress, Inbound
from rag.core.config.profile import Profile
from rag.core.errors import QueryError, StoreError, ThroughlineError
from rag.core.filters import Filters
from rag.retrieve.trace import Trace
from rag.support.bots import Bots
from rag.support.channels.connections import Connections
from rag.support.channels.outbox import Outbox
from rag.support.channels.webhooks import INBOUND
from rag.support.desk_translations import desk_translation_for
from rag.support.knowledge_gaps import log_gap
from store import conversations
from store.database import Cursor, Database
from store.support import customers, handoffs, inbox
from store.support.cleanup import discard_since
from store.support.customers import CustomerConversation

_log = logging.getLogger(__name__)
_MOST_STARTS = 3
_NEW_CONVERSATION_AFTER = timedelta(hours=24)


@dataclass(frozen=True)
class Responder:
    """Turns a message into a turn of its customer's conversation, and that into deliveries."""

    _database: Database
    _bots: Bots
    _connections: Connections
    _outbox: Outbox

    def respond(self, waiting: inbox.Waiting) -> None:
        """Answer a message, unless an earlier start got as far as storing its turn."""
        message, address = INBOUND.validate_json(waiting.detail), ChannelAddress.of(waiting.channel)
        if not (bot := self._bots.find(address.merchant, address.bot)):  # it has just been removed
            with self._database.record() as cursor:
                inbox.finish(cursor, waiting)
            return
        database = self._database.seen_by(self._bots.viewer_for(bot, message.customer))
        with database.record() as cursor:
            conversation = _conversation_for(cursor, waiting.channel, message)
            began = inbox.begin(cursor, waiting)
        history = History(database)
        if not (waiting.began and _has_turn(history, conversation, began)):
            with database.record() as cursor:
                discard_since(cursor, conversation, began)
            turn = _Turn(database, bot, conversation, message)
            if waiting.starts >= _MOST_STARTS:
                turn.fall_back("Answering it ended the app, or could not be stored.")
            else:
                self._answer(turn, address)
        with self._database.record() as cursor:
            inbox.finish(cursor, waiting)
            self._outbox.post(cursor, conversation, message)

    def _answer(self, turn: "_Turn", address: ChannelAddress) -> None:
        message = turn.message
        if message.other and not (message.text or message.photo):
            turn.ask_for_words()
            return
        try:
            self._bots.ask(
                turn.bot,
                message.text,
                viewer=turn.database.viewer,
                conversation=turn.conversation,
                image=self._photo(turn, address) if message.photo else None,
            )
        except QueryError:
            turn.record("ignored", "")  # it has no words, as an emoji has none
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001 - the customer still gets the fallback
            is_expected = isinstance(error, ThroughlineError)
            _log.warning("A customer got the fallback. %s", error, exc_info=not is_expected)
            turn.fall_back(str(error) if is_expected else "That failed. See the app's log.")

    def _photo(self, turn: "_Turn", address: ChannelAddress) -> bytes:
        """Fetch it if a person may get to see it. The policy also holds for one that is empty."""
        if not (turn.bot.desk.handoff or turn.pausing_handoff()):
            return b""
        try:
            secrets = self._connections.secrets(address)
            return self._connections.platforms[address.platform].photo(turn.message.photo, secrets)
        except ThroughlineError as error:
            _log.warning("%s", error)
            return b""


@dataclass(frozen=True)
class _Turn:
    """A message in its conversation, and the replies to it that need no search."""

    database: Database
    bot: Bot
    conversation: int
    message: Inbound

    def pausing_handoff(self) -> int | None:
        with self.database.read() as cursor:
            found = handoffs.listing(cursor, self.conversation)
        return next((each.id for each in reversed(found) if each.is_pausing), None)

    def ask_for_words(self) -> None:
        if handoff := self.pausing_handoff():
            self.record("paused", "", handoff=handoff)
        else:
            self.record("clarify", desk_translation_for(self._language()).only_words)

    def fall_back(self, cause: str) -> None:
        text = self.bot.desk.fallback or translation_for(self._language()).refusal
        answer = self.record("refused", text, notes=(cause,))
        with self.database.record() as cursor:
            log_gap(cursor, answer, "refused", self.message.text)

    def record(
        self, layer: Layer, text: str, *, notes: tuple[str, ...] = (), handoff: int | None = None
    ) -> Answer:
        named = filter(None, (self.message.other or "message", self.message.details))
        question = self.message.text.strip() or f"(The customer's {': '.join(named)})"
        profile = Profile(private=self.bot.search.get("private", ""))  # where a gap's answer goes
        trace = Trace.of_nothing(question, profile, Filters())
        answer = Answer(question, text, layer, (), None, notes, trace, handoff=handoff)
        return History(self.database).record(answer, self.conversation)

    def _language(self) -> str:
        earlier = History(self.database).answers(self.conversation)
        return self.bot.language or reply_language(self.message.text, earlier)


def _conversation_for(cursor: Cursor, channel: str, message: Inbound) -> int:
    """Go on with the customer's latest, if that is recent or a person still has it."""
    known = customers.latest(cursor, channel, message.customer)
    if known and message.sent_at - known.heard_at > _NEW_CONVERSATION_AFTER:
        is_queued = any(not x.closed_at for x in handoffs.listing(cursor, known.conversation_id))
        known = known if is_queued else None
    if not (known and conversations.exists(cursor, known.conversation_id)):
        id_ = conversations.create(cursor, "")
        known = CustomerConversation(id_, channel, message.customer, datetime.min, 0)
    customers.save(cursor, known._replace(heard_at=max(known.heard_at, message.sent_at)))
    return known.conversation_id


def _has_turn(history: History, conversation: int, began: int) -> bool:
    """Tell whether a customer's message has become a turn since some id. A person's has none."""
    return any(x.question and (x.id or 0) > began for x in history.answers(conversation))
