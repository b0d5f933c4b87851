"""LINE's Messaging API."""

import hmac
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from rag.core.channels import ChannelSecrets, Delivery, Inbound, Message
from rag.core.config.platforms import LineSettings
from rag.core.errors import PlatformError
from rag.support.channels.platform import (
    AccessTokenError,
    Account,
    Platform,
    ReplyTokenError,
    RetryLaterError,
    moment,
    quoted,
    seconds_asked_for,
)
from rag.support.channels.replies import Part
from rag.text.plain_text import split_to_fit

if TYPE_CHECKING:
    import httpx

_MESSAGES_A_CALL = 5
_LONGEST_ADDRESS = 2000
_NOT_SHOWN = (".gif", ".webp", ".svg", ".avif", ".bmp", ".tif", ".tiff", ".heic")
_OTHER_KINDS = ("video", "audio", "file", "location")
_DETAILS = ("fileName", "title", "address", "latitude", "longitude")
_SERVER_ERROR = "LINE failed with status"


class _AcceptedBeforeError(PlatformError):
    """An earlier try with the same retry key went through."""


class Line(Platform):
    """A reply uses the customer's reply token while that is good, and is pushed otherwise."""

    label = "LINE"

    def __init__(self, settings: LineSettings, timeout: float) -> None:
        super().__init__(timeout)
        self._settings = settings

    def is_signed(self, body: bytes, headers: Mapping[str, str], secrets: ChannelSecrets) -> bool:
        """Compare x-line-signature."""
        expected = b64encode(hmac.digest(secrets.secret.encode(), body, "sha256"))
        return hmac.compare_digest(expected, headers.get("x-line-signature", "").encode())

    def messages_in(self, payload: Any) -> Iterator[Inbound]:
        """Leave out stickers, groups, and the events of a channel on standby."""
        for event in payload["events"]:
            message, source = event.get("message", {}), event.get("source", {})
            kind = message.get("type") if event["type"] == "message" else None
            is_for_us = source.get("type") == "user" and event.get("mode") != "standby"
            if is_for_us and kind in ("text", "image", *_OTHER_KINDS):
                yield Inbound(
                    str(event["webhookEventId"]),
                    str(payload["destination"]),
                    str(source["userId"]),
                    moment(event["timestamp"]),
                    text=str(message.get("text", "")),
                    photo=str(message["id"]) if kind == "image" else "",
                    other=kind if kind in _OTHER_KINDS else "",
                    details=", ".join(str(message[x]) for x in _DETAILS if message.get(x)),
                    reply_token=str(event.get("replyToken", "")),
                )

    def calls_for(self, parts: Sequence[Part]) -> list[list[Message]]:
        """An image that LINE would not show goes as a link."""
        messages: list[Message] = []
        for part in parts:
            shown = [each for each in part.images if _is_shown(each)]
            text = part.with_links(each for each in part.images if each not in shown)
            pieces = split_to_fit(text, self._settings.text_limit, _utf16_units)
            messages += [{"type": "text", "text": each} for each in pieces]
            messages += [
                {"type": "image", "originalContentUrl": each, "previewImageUrl": each}
                for each in shown
            ]
        starts = range(0, len(messages), _MESSAGES_A_CALL)
        return [messages[at : at + _MESSAGES_A_CALL] for at in starts]

    def send(self, delivery: Delivery, secrets: ChannelSecrets, heard_at: datetime) -> None:
        """A reply token works once, and a push has a retry key, so neither can arrive twice."""
        url, body = f"{self._settings.api}/v2/bot/message", {"messages": delivery.messages}
        if not delivery.reply_token:
            key = {"X-Line-Retry-Key": delivery.retry_key}
            push = {**body, "to": delivery.customer}
            try:
                self.call("POST", f"{url}/push", secrets.token, json=push, headers=key)
            except _AcceptedBeforeError:
                return
        elif datetime.now() >= delivery.reply_by and delivery.may_have_arrived:
            raise PlatformError("LINE never said what became of it.")
        else:
            reply = {**body, "replyToken": delivery.reply_token}
            try:
                self.call("POST", f"{url}/reply", secrets.token, json=reply)
            except ReplyTokenError:
                if not delivery.may_have_arrived:
                    raise
                # An earlier try has used it. That one went through, unless LINE failed in it.
                if delivery.cause.startswith(_SERVER_ERROR):
                    raise PlatformError(delivery.cause) from None

    def photo(self, reference: str, secrets: ChannelSecrets) -> bytes:
        """Fetch the content of a message."""
        path = f"/v2/bot/message/{quote(reference, safe='')}/content"
        return self._download(self._settings.data_api + path, secrets.token)

    def account(self, token: str) -> Account:
        """Ask for the bot's info."""
        info = self.call("GET", f"{self._settings.api}/v2/bot/info", token)
        return Account(str(info.get("userId", "")), str(info.get("displayName", "")))

    def _error_of(self, response: "httpx.Response", body: Mapping[str, Any]) -> PlatformError:
        status, said = response.status_code, str(body.get("message", ""))
        if status == 409:
            return _AcceptedBeforeError(said)
        if status == 400 and "reply token" in said.lower():
            return ReplyTokenError(said)
        if status == 401:
            return AccessTokenError("LINE refused the channel access token. Enter a new one.")
        if status == 429 and "monthly limit" in said.lower():
            return PlatformError("This month's quota of LINE messages is used up.")
        if status == 429:
            return RetryLaterError("LINE asked to slow down.", seconds=seconds_asked_for(response))
        if status >= 500:
            return RetryLaterError(f"{_SERVER_ERROR} {status}.", may_have_arrived=True)
        return PlatformError(f"LINE refused it with status {status}.{quoted(said)}")


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _is_shown(address: str) -> bool:
    parts = urlsplit(address)
    is_photo = not parts.path.lower().endswith(_NOT_SHOWN)
    return parts.scheme == "https" and is_photo and len(address) <= _LONGEST_ADDRESS
