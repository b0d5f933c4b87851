"""What the desk needs of a chat platform, and the calls over HTTP that all of them make."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rag.core.channels import ChannelSecrets, Delivery, Inbound, Message
from rag.core.errors import PlatformError
from rag.support.channels.replies import Part
from rag.support.handoff import MAX_IMAGE_BYTES
from rag.text.encoding import clean
from rag.text.humanize import excerpt

if TYPE_CHECKING:
    import httpx


class Account(NamedTuple):
    """Whose a token is."""

    id: str
    name: str


class RetryLaterError(PlatformError):
    """A call that is worth another try, perhaps only after some `seconds`."""

    def __init__(self, cause: str, *, may_have_arrived: bool = False, seconds: float = 0) -> None:
        super().__init__(cause)
        self.may_have_arrived, self.seconds = may_have_arrived, seconds


class AccessTokenError(PlatformError):
    """The channel's token was refused, so every reply will be."""


class ReplyTokenError(PlatformError):
    """A reply token was refused, so the reply has to go without it."""


class Platform(ABC):
    """A platform's formats and rules. Whatever it refuses, or fails at, is a PlatformError."""

    label: ClassVar[str]

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout

    @abstractmethod
    def is_signed(self, body: bytes, headers: Mapping[str, str], secrets: ChannelSecrets) -> bool:
        """Tell whether a webhook's raw body has the signature of a channel."""

    @abstractmethod
    def messages_in(self, payload: Any) -> Iterator[Inbound]:
        """Yield the customers' messages of a webhook, and nothing that calls for silence."""

    @abstractmethod
    def calls_for(self, parts: Sequence[Part]) -> list[list[Message]]:
        """Put a reply into the platform's messages, as many to a call as it takes."""

    @abstractmethod
    def send(self, delivery: Delivery, secrets: ChannelSecrets, heard_at: datetime) -> None:
        """Make a delivery to a customer who last wrote at some time."""

    @abstractmethod
    def photo(self, reference: str, secrets: ChannelSecrets) -> bytes:
        """Fetch a customer's photo."""

    @abstractmethod
    def account(self, token: str) -> Account:
        """Ask whose a token is."""

    @abstractmethod
    def _error_of(self, response: "httpx.Response", body: Mapping[str, Any]) -> PlatformError:
        """Say what a refusal means."""

    def close(self) -> None:
        """Close any connection."""
        if client := vars(self).pop("_http", None):
            client.close()

    @cached_property
    def _http(self) -> "httpx.Client":
        import httpx

        return httpx.Client(timeout=self._timeout)

    def call(self, method: str, url: str, token: str = "", **options: Any) -> dict[str, Any]:
        """Make a request, and return the JSON of a reply that is no error."""
        import httpx

        headers = options.pop("headers", {}) | _bearer(token)
        try:
            response = self._http.request(method, url, headers=headers, **options)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError):
            raise RetryLaterError(f"{self.label} could not be reached.") from None
        except httpx.HTTPError:
            raise RetryLaterError(f"{self.label} did not reply.", may_have_arrived=True) from None
        try:
            body = dict(response.json())
        except (ValueError, TypeError):
            if response.is_success and method == "GET":
                raise PlatformError(f"The reply of {self.label} could not be read.") from None
            body = {}
        if not response.is_success:
            error = self._error_of(response, body)
            for secret in filter(None, (token, *_secret_parameters(options))):
                error.args = (str(error).replace(secret, "…"),)  # a refusal may repeat it
            raise error
        return body

    def _download(self, url: str, token: str = "") -> bytes:
        import httpx

        content = bytearray()
        try:
            with self._http.stream("GET", url, headers=_bearer(token)) as response:
                for piece in response.raise_for_status().iter_bytes():
                    content += piece
                    if len(content) > MAX_IMAGE_BYTES:
                        raise PlatformError("The photo is too large.")
        except (httpx.HTTPError, httpx.InvalidURL):
            raise PlatformError(f"{self.label} did not give the photo.") from None
        return bytes(content)


def quoted(said: object) -> str:
    """Put a platform's own words about a refusal at the end of a message, if it has any."""
    return f" It says: {excerpt(clean(str(said)), 600)}" if said else ""


def seconds_asked_for(response: "httpx.Response") -> float:
    """Return a reply's Retry-After, or 0."""
    given = response.headers.get("retry-after", "")
    return float(given) if given.isdecimal() else 0


def moment(milliseconds: float) -> datetime:
    """Return the local time of a platform's timestamp, which cannot lie ahead."""
    return min(datetime.fromtimestamp(milliseconds / 1000), datetime.now())


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def _secret_parameters(options: Mapping[str, Any]) -> list[str]:
    given = options.get("params", {}).items()
    return [value for name, value in given if name.endswith(("token", "secret"))]
