"""The protocol that Messenger and Instagram share."""

import hmac
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from rag.core.channels import ChannelSecrets, Delivery, Inbound, Message
from rag.core.config.platforms import MetaSettings
from rag.core.errors import PlatformError
from rag.support.channels.platform import (
    AccessTokenError,
    Platform,
    RetryLaterError,
    moment,
    quoted,
    seconds_asked_for,
)
from rag.support.channels.replies import Part
from rag.text.plain_text import split_to_fit

if TYPE_CHECKING:
    import httpx

_WINDOW, _WINDOW_FOR_A_PERSON = timedelta(hours=24), timedelta(days=7)
_BACK_OFF_CODES = (2, 4, 17, 32, 613)
_WINDOW_CLOSED = "The customer last wrote too long ago, and {} allows no reply until they do."
_TOKEN_REFUSED = 190
_CAUSES = {  # by code, and perhaps subcode
    (10, 2018278): _WINDOW_CLOSED,
    (10, 2534022): _WINDOW_CLOSED,
    (551, None): "{} says that this customer cannot be reached.",
    (100, 2018008): "{} could not fetch the image. Check that its address is public.",
}


class Meta(Platform):
    """One message a call. There is no safe retry of one that may have arrived."""

    def __init__(self, settings: MetaSettings, timeout: float) -> None:
        super().__init__(timeout)
        self._settings, self.api = settings, f"{settings.api}/{settings.version}"

    @abstractmethod
    def _length(self, text: str) -> int:
        """Measure a text as the platform's limit does."""

    def is_signed(self, body: bytes, headers: Mapping[str, str], secrets: ChannelSecrets) -> bool:
        """Compare X-Hub-Signature-256."""
        secret = secrets.secret or self._settings.client_secret.get_secret_value()
        expected = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"
        given = headers.get("x-hub-signature-256", "")
        return bool(secret) and hmac.compare_digest(expected.encode(), given.encode())

    def messages_in(self, payload: Any) -> Iterator[Inbound]:
        """Leave out echoes, receipts, stickers and all on standby. A button's title is its text."""
        for entry in payload["entry"]:
            for event in entry.get("messaging", ()):
                message = event.get("message") or event.get("postback") or {}
                if "mid" not in message or message.get("is_echo") or message.get("is_deleted"):
                    continue
                first = Inbound(
                    str(message["mid"]),
                    str(entry["id"]),
                    str(event["sender"]["id"]),
                    moment(event["timestamp"]),
                    text=str(message.get("text") or message.get("title") or ""),
                )
                attached = () if "sticker_id" in message else message.get("attachments", ())
                yield from _one_for_each_attachment(first, attached)

    def calls_for(self, parts: Sequence[Part]) -> list[list[Message]]:
        """An image is an attachment, which the platform fetches by its address."""
        messages: list[Message] = []
        for part in parts:
            pieces = split_to_fit(part.with_links(), self._settings.text_limit, self._length)
            messages += [{"text": each} for each in pieces]
            messages += [
                {"attachment": {"type": "image", "payload": {"url": each}}} for each in part.images
            ]
        return [[each] for each in messages]

    def send(self, delivery: Delivery, secrets: ChannelSecrets, heard_at: datetime) -> None:
        """After a day only a person may reply, under the tag HUMAN_AGENT."""
        if delivery.may_have_arrived:
            raise PlatformError(f"{self.label} never said what became of it.")
        silence = datetime.now() - heard_at
        if silence >= (_WINDOW_FOR_A_PERSON if delivery.is_by_person else _WINDOW):
            raise PlatformError(_WINDOW_CLOSED.format(self.label))
        body = {"recipient": {"id": delivery.customer}, "message": delivery.messages[0]}
        how = {"messaging_type": "RESPONSE"}
        if silence >= _WINDOW:
            how = {"messaging_type": "MESSAGE_TAG", "tag": "HUMAN_AGENT"}
        self.call("POST", f"{self.api}/me/messages", secrets.token, json={**body, **how})

    def photo(self, reference: str, secrets: ChannelSecrets) -> bytes:
        """Fetch it only from the platform's own hosts, since whoever signs an event names it."""
        try:
            host = f".{urlsplit(reference).hostname}"
        except ValueError:
            host = ""
        if not any(host.endswith(f".{each}") for each in self._settings.media_hosts):
            raise PlatformError(f"The photo is not on one of {self.label}'s media_hosts.")
        return self._download(reference)

    def subscribe(self, token: str) -> None:
        """Have the messages of a token's account sent to the app's webhook."""
        fields = {"subscribed_fields": "messages,messaging_postbacks"}
        self.call("POST", f"{self.api}/me/subscribed_apps", token, params=fields)

    def _error_of(self, response: "httpx.Response", body: Mapping[str, Any]) -> PlatformError:
        status, error = response.status_code, body.get("error")
        error = error if isinstance(error, dict) else {}
        code = error.get("code", 0)
        if code in _BACK_OFF_CODES or status == 429:
            cause = f"{self.label} asked to slow down."
            return RetryLaterError(cause, seconds=seconds_asked_for(response))
        if code == _TOKEN_REFUSED:
            remedy = "Connect the account again."
            return AccessTokenError(f"{self.label} refused the access token. {remedy}")
        if known := _CAUSES.get((code, error.get("error_subcode"))) or _CAUSES.get((code, None)):
            return PlatformError(known.format(self.label))
        if status >= 500:
            cause = f"{self.label} failed with status {status}."
            return RetryLaterError(cause, may_have_arrived=True)
        said = quoted(error.get("message"))
        return PlatformError(f"{self.label} refused it with code {code or status}.{said}")


def _one_for_each_attachment(message: Inbound, attachments: Sequence[Any]) -> Iterator[Inbound]:
    """The text goes with the first."""
    sent = [(str(each.get("type")), each.get("payload") or {}) for each in attachments]
    sent = [(kind, payload) for kind, payload in sent if "sticker_id" not in payload]
    if message.text and not sent:
        yield message
    for at, (kind, payload) in enumerate(sent):
        own = replace(message, key=f"{message.key}#{at}", text="") if at else message
        if kind == "image" and payload.get("url"):
            yield replace(own, photo=str(payload["url"]))
        else:
            details = (str(payload[name]) for name in ("title", "url") if payload.get(name))
            yield replace(own, other=kind, details=", ".join(details))
