"""What a model server offers, whichever API it has, and its failures in the user's words."""

import json
import ssl
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rag.core.config.settings import LlmSettings
from rag.core.errors import ModelUnavailableError
from rag.text.humanize import excerpt

if TYPE_CHECKING:
    import httpx2

# Each has a `role` and a `content`, and may have `images`: the bytes of PNG files.
Messages = Sequence[Mapping[str, Any]]

_CONNECT_SECONDS = 3


class RejectedError(ModelUnavailableError):
    """The settings are at fault and not the server, so trying again is no use."""


class UnusableReplyError(ModelUnavailableError):
    """The server is up, and this one prompt got no usable reply. Another may."""


class BrokenOffError(UnusableReplyError):
    """A reply ended before it was done, as Ollama's does when a model repeats itself."""


class PromptTooLongError(UnusableReplyError):
    """The server refused a prompt for its length, or it `was_answered` from only a part."""

    def __init__(self, message: str, *, was_answered: bool = False) -> None:
        super().__init__(message)
        self.was_answered = was_answered


class ModelFacts(NamedTuple):
    """What a server says of a model. `context` is the most tokens that it takes, if known."""

    context: int | None = None
    writes: bool = True
    can_think: bool = False
    family: str = ""


class ChatRequest(NamedTuple):
    """One call. `lets_think` is for a model that cannot be told not to."""

    messages: Messages
    schema: dict[str, Any] | None
    facts: ModelFacts
    context: int
    max_tokens: int
    may_think: bool
    lets_think: bool


class Delta(NamedTuple):
    """A step of a streamed reply. `ending` is "stop" or "length", once the reply is done."""

    text: str = ""
    reasoning: str = ""
    ending: str = ""
    prompt_tokens: int = 0


@dataclass(frozen=True)
class ModelServer(ABC):
    """The server at `llm.base_url`. Every failure is a ModelUnavailableError with a remedy."""

    NAME: ClassVar[str]

    settings: LlmSettings

    @abstractmethod
    def models(self) -> dict[str, str]:
        """Name the models, each with the address that it is passed on to, or "" if it runs here."""

    @abstractmethod
    def facts(self, model: str) -> ModelFacts:
        """Ask about a model."""

    @abstractmethod
    def chat(self, request: ChatRequest) -> AsyncIterator[Delta]:
        """Stream a reply. Cancelling it closes the connection, which stops the server's work."""

    @abstractmethod
    def _when_down(self) -> str:
        """Say that nothing listens at the address, and what to do."""

    @abstractmethod
    def _when_not_found(self, detail: str) -> str:
        """Say what a 404 means, and what to do."""

    @contextmanager
    def _json(self, method: str, path: str, body: object = None) -> Iterator[Any]:
        """Give a reply. If it is not of the shape that the block expects, that is explained."""
        import httpx2

        with self._explained(_CONNECT_SECONDS), httpx2.Client(**self._options()) as client:
            response = client.request(method, path, json=body, timeout=_CONNECT_SECONDS)
            self._raise_for(response)
            yield response.json()

    @asynccontextmanager
    async def _streamed(self, path: str, body: object) -> AsyncIterator["httpx2.Response"]:
        import httpx2

        with self._explained(self.settings.timeout):
            limits = httpx2.Timeout(self.settings.timeout, connect=_CONNECT_SECONDS)
            async with (
                httpx2.AsyncClient(**self._options()) as client,
                client.stream("POST", path, json=body, timeout=limits) as response,
            ):
                if response.is_error:
                    await response.aread()
                    self._raise_for(response)
                try:
                    yield response
                except (httpx2.RemoteProtocolError, httpx2.ReadError):
                    raise self.broken_off() from None

    def _event(self, line: str) -> dict[str, Any]:
        """Decode one event of a stream, in which a server may also report an error."""
        event: dict[str, Any] = json.loads(line)
        if error := event.get("error"):
            detail = _message_of(error)
            raise self._too_long(detail) or self.broken_off(detail)
        return event

    def broken_off(self, detail: str = "") -> BrokenOffError:
        """Return the error for a reply that was not finished."""
        cause = f": {detail}" if detail else ". See its log."
        return BrokenOffError(f"{self.NAME} stopped in the middle of its reply{cause}")

    def _key(self) -> str:
        return self.settings.api_key.get_secret_value()

    def _options(self) -> dict[str, Any]:
        return {
            "base_url": self.settings.base_url,
            "headers": {"Authorization": f"Bearer {key}"} if (key := self._key()) else {},
            "follow_redirects": True,
            "trust_env": False,  # or documents would travel through a proxy
            "verify": _trusted_certificates(),
        }

    def _too_long(self, detail: str) -> PromptTooLongError | None:
        """Servers share no code for this, but each says "context" and that it is too little."""
        words = detail.lower()
        if "context" in words and any(each in words for each in ("length", "size", "overflow")):
            return PromptTooLongError(
                f"The prompt is longer than the context of {self.settings.model} "
                f"({detail.rstrip('.')}). Set llm.num_ctx to what the server gives it."
            )
        return None

    def _raise_for(self, response: "httpx2.Response") -> None:
        if not response.is_error:
            return
        try:
            detail = _message_of(response.json())
        except ValueError:
            detail = excerpt(response.text, 200) or response.reason_phrase
        status = response.status_code
        if status in (401, 403):
            remedy = "Correct the key in" if self._key() else "If it needs a key, put that in"
            raise RejectedError(
                f"{self.NAME} refused the call ({status}). {remedy} THROUGHLINE_LLM__API_KEY."
            )
        if status == 404:
            raise RejectedError(self._when_not_found(detail))
        kind = RejectedError if status < 500 and status not in (408, 429) else ModelUnavailableError
        raise self._too_long(detail) or kind(f"{self.NAME} failed: {detail}")

    @contextmanager
    def _explained(self, timeout: float) -> Iterator[None]:
        import httpx2

        try:
            yield
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise RejectedError(
                    f"The certificate of {self.settings.base_url} is not trusted. If it is your "
                    "own, name its file in SSL_CERT_FILE."
                ) from None
            raise ModelUnavailableError(self._when_down()) from None
        except httpx2.TimeoutException:
            raise ModelUnavailableError(
                f"{self.NAME} sent nothing for {timeout:g} s. Raise llm.timeout or use a smaller "
                "model."
            ) from None
        except (httpx2.HTTPError, ValueError, AttributeError, KeyError, TypeError):
            raise ModelUnavailableError(
                f"The reply from {self.settings.base_url} could not be read. Check that a server "
                f'is running there, and that llm.api = "{self.settings.api}" is its API.'
            ) from None


@cache
def _trusted_certificates() -> ssl.SSLContext:
    """Load them once: a client does so even for plain HTTP, which takes longer than a call."""
    import httpx2

    return httpx2.create_ssl_context()


def _message_of(error: object) -> str:
    """Find the words in {"error": "…"}, {"error": {"message": "…"}} and the like."""
    if isinstance(error, dict):
        inner = (error[key] for key in ("error", "message", "detail") if error.get(key))
        return _message_of(next(inner, json.dumps(error)))
    return excerpt(str(error), 300)
