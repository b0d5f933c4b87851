"""Replies on their way to customers: made up from stored turns, sent, and tried again."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import uuid4

from rag.conversation.history import History
from rag.conversation.reply_language import reply_language
from rag.core.access import Viewer
from rag.core.channels import ChannelAddress, Delivery, DeliveryState, Inbound
from rag.core.config.platforms import ChannelSettings
from rag.core.errors import JobError, NotFoundError, PlatformError, SettingsError
from rag.support.bots import Bots
from rag.support.channels.connections import Connections
from rag.support.channels.platform import AccessTokenError, ReplyTokenError, RetryLaterError
from rag.support.channels.replies import parts_of
from store.database import Cursor, Database
from store.support import customers, deliveries

_REPLY_TOKEN_LASTS = timedelta(seconds=50)  # LINE promises a minute
_LONGEST_WAIT = 3600
_MAY_HAVE_ARRIVED = "It may have arrived, so look at the chat before you send it again."


@dataclass(frozen=True)
class Outbox:
    """The deliveries. Each is stored before it is tried, and again with what became of it."""

    _database: Database
    _bots: Bots
    _connections: Connections
    _settings: ChannelSettings

    def post(self, cursor: Cursor, conversation: int, answered: Inbound | None = None) -> None:
        """Make up the deliveries of a customer's turns that have none yet."""
        if not (known := customers.of_conversation(cursor, conversation)):
            return
        address = ChannelAddress.of(known.channel)
        platform = self._connections.platforms[address.platform]
        bot = self._bots.find(address.merchant, address.bot)
        turns, now = History(self._database).answers(conversation), datetime.now()
        token, since = (answered.reply_token, answered.sent_at) if answered else ("", now)
        for at, turn in enumerate(turns):
            if not turn.id or turn.id <= known.posted:
                continue
            language = (bot and bot.language) or reply_language(turn.question, turns[:at])
            parts = parts_of(turn, language, bot.desk.fallback if bot else "")
            for messages in platform.calls_for(parts):
                delivery = Delivery(
                    id=0,
                    channel=known.channel,
                    customer=known.customer,
                    conversation=conversation,
                    turn=turn.id,
                    messages=messages,
                    is_by_person=turn.layer == "person",
                    state="waiting",
                    cause="",
                    attempts=0,
                    created_at=now,
                    due_at=now,
                    retry_key=str(uuid4()),
                    reply_token=token,
                    reply_by=since + _REPLY_TOKEN_LASTS,
                )
                deliveries.add(cursor, delivery)
                token = ""
            customers.save(cursor, known._replace(posted=turn.id))

    def send(self, delivery: Delivery) -> None:
        """Try a delivery once, and store how it then stands."""
        if datetime.now() >= delivery.reply_by and not delivery.may_have_arrived:
            delivery = replace(delivery, reply_token="")
        delivery = replace(delivery, attempts=delivery.attempts + 1)
        with self._database.record() as cursor:
            deliveries.update(cursor, replace(delivery, may_have_arrived=True))
            latest = customers.latest(cursor, delivery.channel, delivery.customer)
        outcome = self._tried(delivery, latest.heard_at if latest else delivery.created_at)
        if outcome.state == "failed" and outcome.may_have_arrived:
            outcome = replace(outcome, cause=f"{outcome.cause} {_MAY_HAVE_ARRIVED}")
        with self._database.record() as cursor:
            deliveries.update(cursor, outcome)

    def listing(
        self, viewer: Viewer, channel: str | None, state: DeliveryState | None, limit: int
    ) -> list[Delivery]:
        """List the latest deliveries that someone may see."""
        with self._database.seen_by(viewer).read() as cursor:
            return deliveries.listing(cursor, channel=channel, state=state, limit=limit)

    def settle(self, viewer: Viewer, id_: int, *, try_again: bool) -> Delivery:
        """Queue a failed delivery again, or dismiss it."""
        with self._database.seen_by(viewer).record() as cursor:
            if not (found := deliveries.listing(cursor, id_=id_)):
                raise NotFoundError(f"There is no delivery {id_}.")
            if found[0].state != "failed":
                raise JobError(f"Delivery {id_} has not failed: it is {found[0].state}.")
            again = replace(found[0], attempts=0, due_at=datetime.now(), may_have_arrived=False)
            settled = replace(again, state="waiting" if try_again else "dismissed", reply_token="")
            deliveries.update(cursor, settled)
        return settled

    def _tried(self, delivery: Delivery, heard_at: datetime) -> Delivery:
        try:
            platform = self._connections.platforms[self._connections.get(delivery.channel).platform]
            platform.send(delivery, self._connections.secrets(delivery.channel), heard_at)
        except ReplyTokenError:
            return replace(delivery, reply_token="")
        except RetryLaterError as error:
            backoff = self._settings.retry_seconds * 2 ** min(delivery.attempts - 1, 20)
            wait = timedelta(seconds=min(max(error.seconds, backoff), _LONGEST_WAIT))
            return replace(
                delivery,
                state="waiting" if delivery.attempts < self._settings.attempts else "failed",
                cause=str(error),
                due_at=datetime.now() + wait,
                may_have_arrived=delivery.may_have_arrived or error.may_have_arrived,
            )
        except (PlatformError, NotFoundError, SettingsError) as error:
            if isinstance(error, AccessTokenError):
                with suppress(NotFoundError):  # it has just been removed
                    self._connections.note_problem(ChannelAddress.of(delivery.channel), str(error))
            return replace(delivery, state="failed", cause=str(error))
        return replace(delivery, state="sent", cause="", reply_token="", may_have_arrived=False)
