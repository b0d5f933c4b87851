"""The Ollama server that writes answers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from rag.core.errors import ModelUnavailableError
from rag.core.settings import LlmSettings

if TYPE_CHECKING:
    import ollama

_CONNECT_SECONDS = 3


class Piece(NamedTuple):
    """Part of a streamed reply. `cut` marks the last part of one that hit the length limit."""

    text: str
    cut: bool


class Llm:
    """A chat model on Ollama. Every failure is a ModelUnavailableError that gives the remedy."""

    def __init__(self, settings: LlmSettings) -> None:
        self.settings = settings

    def check(self) -> None:
        """Make sure that the server answers and has the model."""
        with self._client(timeout=_CONNECT_SECONDS) as client:
            client.show(self.settings.model)

    def stream(
        self, messages: Sequence[Mapping[str, Any]], *, schema: dict[str, Any] | None = None
    ) -> Iterator[Piece]:
        """Yield the reply as it is written: JSON, if there is a schema for it."""
        settings = self.settings
        options = {
            "temperature": settings.temperature,
            "num_ctx": settings.num_ctx,
            "num_predict": settings.max_tokens,
        }
        with self._client(timeout=settings.timeout) as client:
            parts = client.chat(
                settings.model, messages, stream=True, think=False, format=schema, options=options
            )
            for part in parts:
                yield Piece(part.message.content or "", cut=part.done_reason == "length")
                if part.done:
                    return
        raise ModelUnavailableError("Ollama stopped in the middle of its reply. See its log.")

    @contextmanager
    def _client(self, *, timeout: float) -> Iterator["ollama.Client"]:
        url, model = self.settings.base_url, self.settings.model
        if not model:
            raise ModelUnavailableError(
                "No model is set. For written answers, install Ollama and set llm.model."
            )
        import httpx
        import ollama

        limits = httpx.Timeout(timeout, connect=_CONNECT_SECONDS)
        try:
            # trust_env=False keeps documents from travelling through a proxy.
            with ollama.Client(url, timeout=limits, trust_env=False) as client:
                yield client
        except (ConnectionError, httpx.ConnectError, httpx.ConnectTimeout):
            raise ModelUnavailableError(
                f"Ollama is not running at {url}. For written answers, install it from "
                f"ollama.com and run: ollama pull {model}"
            ) from None
        except httpx.TimeoutException:
            raise ModelUnavailableError(
                f"Ollama sent nothing for {timeout:g} s. Raise llm.timeout or use a smaller model."
            ) from None
        except ollama.ResponseError as error:
            if error.status_code == 404:
                message = f"Ollama has no model {model}. To add it, run: ollama pull {model}"
            else:
                message = f"Ollama failed: {error.error}"
            raise ModelUnavailableError(message) from None
        except (httpx.HTTPError, ValueError) as error:
            raise ModelUnavailableError(f"The reply from {url} broke off: {error}") from None
