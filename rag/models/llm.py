"""The Ollama server: its models, their replies, and what to do when it fails."""

import queue
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from rag.core.config.settings import LlmSettings
from rag.core.errors import NOT_RUNNING, NOT_SET, ModelUnavailableError
from rag.models.circuit_breaker import circuit_breaker_for
from rag.text.encoding import clean

if TYPE_CHECKING:
    import ollama

Messages = Sequence[Mapping[str, Any]]

IN_BACKGROUND = (1.0, 2.0, 4.0)  # seconds before each retry
IN_CHAT = (0.2,)
_CONNECT_SECONDS = 3
_BEAT = 0.1  # seconds between chances to stop

_context_lengths: dict[tuple[str, str], int | None] = {}


class Piece(NamedTuple):
    """Part of a streamed reply. `cut` marks the last part of one that hit the length limit."""

    text: str
    cut: bool


class _RejectedError(ModelUnavailableError):
    """The request is at fault and not the server, so trying again is no use."""


@dataclass(frozen=True)
class Llm:
    """A chat model on Ollama. Every failure is a ModelUnavailableError that gives the remedy.

    A call is tried again after each of `waits`, unless its reply had begun. Setting `stop` ends a
    reply where it is. With `given_up`, a model that has failed is noted there and not tried again.
    """

    settings: LlmSettings
    waits: Sequence[float] = IN_BACKGROUND
    stop: threading.Event = field(default_factory=threading.Event)
    given_up: dict[str, str] | None = None

    @classmethod
    def for_turn(cls, settings: LlmSettings, stop: threading.Event) -> "Llm":
        """Make one for a turn of a chat, where someone waits."""
        return cls(settings, IN_CHAT, stop, {})

    def using(
        self,
        *,
        model: str | None = None,
        temperature: float | None = None,
        frequency_penalty: float | None = None,
        max_tokens: int | None = None,
    ) -> "Llm":
        """Return this with some settings changed. Those that are None stay as they are."""
        given = {"model": model, "temperature": temperature, "max_tokens": max_tokens}
        given["frequency_penalty"] = frequency_penalty
        changes = {name: value for name, value in given.items() if value is not None}
        return replace(self, settings=self.settings.replace(**changes))

    def check(self) -> None:
        """Make sure that the server answers and has the model."""
        self._require_model()
        with self._client(_CONNECT_SECONDS) as client:
            client.show(self.settings.model)

    def installed(self) -> list[str]:
        """List the server's models."""
        with self._client(_CONNECT_SECONDS) as client:
            return sorted(each.model for each in client.list().models if each.model)

    def context(self) -> int:
        """Return `num_ctx`, or the model's own limit if the server names a lower one."""
        key = (self.settings.base_url, self.settings.model)
        with suppress(ModelUnavailableError):  # the call that follows says what is wrong
            if key not in _context_lengths:
                self._require_model()
                circuit_breaker_for(self.settings.base_url).admit()
                with self._client(_CONNECT_SECONDS) as client:
                    facts = client.show(self.settings.model).modelinfo or {}
                lengths = (n for name, n in facts.items() if name.endswith(".context_length"))
                _context_lengths[key] = next(lengths, None)
        return min(self.settings.num_ctx, _context_lengths.get(key) or self.settings.num_ctx)

    def reply(self, messages: Messages, *, schema: dict[str, Any] | None = None) -> str:
        """Return the whole reply."""
        return "".join(piece.text for piece in self.stream(messages, schema=schema))

    def stream(
        self, messages: Messages, *, schema: dict[str, Any] | None = None
    ) -> Iterator[Piece]:
        """Yield the reply as it is written: JSON, if there is a schema for it."""
        self._require_model()
        given_up = {} if self.given_up is None else self.given_up
        if cause := given_up.get(self.settings.model):
            raise ModelUnavailableError(cause)
        breaker = circuit_breaker_for(self.settings.base_url)
        for wait in (*self.waits, None):
            try:
                breaker.admit()
            except ModelUnavailableError as error:
                given_up[self.settings.model] = str(error)
                raise
            has_begun = False
            try:
                for piece in self._until_stopped(self._attempt(messages, schema)):
                    has_begun |= bool(piece.text)
                    yield piece
            except _RejectedError:
                raise
            except ModelUnavailableError as error:
                breaker.note(str(error))
                if has_begun or wait is None or self.stop.wait(wait):
                    given_up[self.settings.model] = str(error)
                    raise
            else:
                breaker.note()
                return

    def _attempt(self, messages: Messages, schema: dict[str, Any] | None) -> Iterator[Piece]:
        settings = self.settings
        options = settings.model_dump(include={"temperature", "top_p", "frequency_penalty"})
        options |= {"num_ctx": self.context(), "num_predict": settings.max_tokens}
        options |= {"stop": list(settings.stop)} if settings.stop and not schema else {}
        with self._client(settings.timeout) as client:
            parts = client.chat(
                settings.model, messages, stream=True, think=False, format=schema, options=options
            )
            for part in parts:
                yield Piece(clean(part.message.content or ""), cut=part.done_reason == "length")
                if part.done:
                    return
        raise ModelUnavailableError("Ollama stopped in the middle of its reply. See its log.")

    def _until_stopped(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        """Read in a thread, since the first word may take minutes and a stop must not."""
        arrived: queue.SimpleQueue[Piece | Exception | None] = queue.SimpleQueue()
        unwanted = threading.Event()

        def read() -> None:
            try:
                for piece in pieces:
                    if unwanted.is_set():
                        return
                    arrived.put(piece)
                arrived.put(None)
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                arrived.put(error)

        if not self.stop.is_set():
            threading.Thread(target=read, daemon=True).start()
        try:
            while not self.stop.is_set():
                try:
                    piece = arrived.get(timeout=_BEAT)
                except queue.Empty:
                    continue
                if piece is None:
                    return
                if isinstance(piece, Exception):
                    raise piece
                yield piece
        finally:
            unwanted.set()

    def _require_model(self) -> None:
        if not self.settings.model:
            raise _RejectedError(
                f"{NOT_SET}. For written answers, install Ollama and set llm.model."
            )

    @contextmanager
    def _client(self, timeout: float) -> Iterator["ollama.Client"]:
        import httpx
        import ollama

        url, model = self.settings.base_url, self.settings.model
        limits = httpx.Timeout(timeout, connect=_CONNECT_SECONDS)
        try:
            # trust_env=False keeps documents from travelling through a proxy.
            with ollama.Client(url, timeout=limits, trust_env=False) as client:
                yield client
        except (ConnectionError, httpx.ConnectError, httpx.ConnectTimeout):
            raise ModelUnavailableError(
                f"{NOT_RUNNING} at {url}. For written answers, install it from "
                f"ollama.com and run: ollama pull {model or LlmSettings().model}"
            ) from None
        except httpx.TimeoutException:
            raise ModelUnavailableError(
                f"Ollama sent nothing for {timeout:g} s. Raise llm.timeout or use a smaller model."
            ) from None
        except ollama.ResponseError as error:
            kind = _RejectedError if 400 <= error.status_code < 500 else ModelUnavailableError
            lacking = f"Ollama has no model {model}. To add it, run: ollama pull {model}"
            failed = f"Ollama failed: {error.error}"
            raise kind(lacking if error.status_code == 404 else failed) from None
        except (httpx.HTTPError, ValueError):
            raise ModelUnavailableError(
                f"The reply from {url} broke off. Check that Ollama is still running there."
            ) from None
