"""Getting a whole answer from a chat model, or a reason why not."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cachetools import TTLCache, cached

from rag.core.config.settings import LlmSettings
from rag.core.errors import NOT_SET, ModelUnavailableError
from rag.core.stoppable import until_stopped
from rag.models.llm.backends import server_for
from rag.models.llm.circuit_breaker import circuit_breaker_for
from rag.models.llm.privacy import note_use
from rag.models.llm.reasoning import StreamedReply, is_named_as_thinking
from rag.models.llm.server import (
    BrokenOffError,
    ChatRequest,
    Messages,
    ModelFacts,
    PromptTooLongError,
    RejectedError,
    UnusableReplyError,
)
from rag.text.encoding import clean
from rag.text.token_counts import estimate_tokens, fewest_tokens

Schema = dict[str, Any] | None
OnText = Callable[[str], None] | None

IN_BACKGROUND = (1.0, 2.0, 4.0)  # seconds before each retry
IN_CHAT = (0.2,)
RETRY_TEMPERATURE = 0.4  # at 0 a model would fail the same way again
_GREETING = [{"role": "user", "content": "Hello"}]
_BROKEN_ENDINGS = ("abort", "content_filter", "error")
_DEFAULT_CONTEXTS = {2**power for power in range(11, 21)}  # to which a server cuts a prompt

# Whether a model thinks though it is told not to, by address and name, once that has been seen.
_always_thinks: dict[tuple[str, str], bool] = {}


class Reply(NamedTuple):
    """A model's answer, with no reasoning. It `is_cut` if it hit the length limit."""

    text: str
    is_cut: bool = False


@dataclass(frozen=True)
class Llm:
    """A chat model on a server. Every failure is a ModelUnavailableError that gives the remedy.

    A call is tried again after each of `waits`, unless some of its reply was shown. Setting `stop`
    ends a reply where it is. With `given_up`, a model that is down is noted there and not tried
    again. `called` gathers the models that were sent anything.
    """

    settings: LlmSettings
    waits: Sequence[float] = IN_BACKGROUND
    stop: threading.Event = field(default_factory=threading.Event)
    given_up: dict[str, str] | None = None
    called: set[str] = field(default_factory=set)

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
        """Make sure that the server answers, and has the model, and that it is one that writes."""
        if not self.is_listed():  # llama.cpp takes any name
            self.try_out()

    def is_listed(self) -> bool:
        """Tell whether the server lists the model. Raise if it is down, or that cannot write."""
        model, server = self._model, server_for(self.settings)
        self._require_writer(server.facts(model))  # at which Ollama refuses an unknown name
        return self.settings.api == "ollama" or bool(
            {model, f"{model}:latest"} & {*server.models()}
        )

    def try_out(self) -> None:
        """Have the model write one token, whatever has failed before. If it does, calls go on."""
        self.using(max_tokens=1)._attempt(_GREETING, None, None, lets_think=False)
        circuit_breaker_for(self.settings.base_url).close()

    def installed(self) -> list[str]:
        """List the server's models, less those that only embed."""
        models = server_for(self.settings).models()
        return sorted(
            name
            for name, elsewhere in models.items()
            if elsewhere or self.using(model=name)._known_facts().writes
        )

    def context(self) -> int:
        """Return `num_ctx`, or the model's own limit if the server names a lower one."""
        return min(self.settings.num_ctx, self._known_facts().context or self.settings.num_ctx)

    def reply(self, messages: Messages, *, schema: Schema = None) -> str:
        """Return the text of `complete`."""
        return self.complete(messages, schema=schema).text

    def complete(
        self, messages: Messages, *, schema: Schema = None, on_text: OnText = None
    ) -> Reply:
        """Get an answer: JSON, if there is a schema for it. `on_text` gets it as it is written.

        Raises:
            UnusableReplyError: The server works, but not on this prompt.
            ModelUnavailableError: The server or the model does not.
        """
        key = (self.settings.base_url, self._model)
        lets_think = _always_thinks.get(key, False)
        reply = self._with_retries(messages, schema, on_text, lets_think)
        is_plain = reply.ending == "stop" and not (schema or reply.has_reasoning)
        if lets_think and is_plain:
            _always_thinks.pop(key, None)
        elif not lets_think:
            if reply.has_reasoning or is_plain:
                _always_thinks[key] = reply.has_reasoning
            is_unanswered = reply.is_suspect and not reply.answer
            if reply.ending == "length" and (reply.has_reasoning or is_unanswered):
                if on_text and reply.answer:
                    return Reply(clean(reply.answer), is_cut=True)
                reply = self._with_retries(messages, schema, on_text, lets_think=True)
                if reply.has_reasoning and estimate_tokens(reply.answer) < self.settings.max_tokens:
                    _always_thinks[key] = True  # the answer alone would have fitted
        if reply.ending and not reply.answer.strip() and (reply.has_reasoning or reply.is_suspect):
            raise UnusableReplyError(self._why_no_answer(reply))
        return Reply(clean(reply.answer), is_cut=reply.ending == "length")

    def _why_no_answer(self, reply: StreamedReply) -> str:
        if reply.ending == "length" and not reply.has_reasoning:
            return (
                f"{self._model} ran out of tokens, perhaps while thinking. Raise "
                'llm.thinking_tokens, or if it never thinks, set llm.thinks = "no".'
            )
        if reply.ending == "length":
            return (
                f"{self._model} spent all its tokens on thinking, and wrote no answer. Raise "
                "llm.thinking_tokens, or use a model that does not think."
            )
        reason = "only reasoning, and no answer" if reply.has_reasoning else "an empty reply"
        return f"{self._model} gave {reason}."

    def _with_retries(
        self, messages: Messages, schema: Schema, on_text: OnText, lets_think: bool
    ) -> StreamedReply:
        """Try again after an outage, which counts towards the breaker, or a broken reply."""
        breaker, llm, waits = circuit_breaker_for(self.settings.base_url), self, list(self.waits)

        def show(text: str) -> None:
            waits.clear()
            if on_text:
                on_text(text)

        while True:
            self._require_worth_trying()
            try:
                reply = llm._attempt(messages, schema, on_text and show, lets_think)
            except BrokenOffError:
                if not waits or self.stop.wait(waits.pop(0)):
                    raise
                llm = llm.using(temperature=max(RETRY_TEMPERATURE, self.settings.temperature))
            except (RejectedError, UnusableReplyError):
                raise
            except ModelUnavailableError as error:
                breaker.note(str(error))
                if not waits or self.stop.wait(waits.pop(0)):
                    raise self._given_up(error) from None
            else:
                breaker.note()
                return reply

    def _require_worth_trying(self) -> None:
        if self.given_up and (cause := self.given_up.get(self._model)):
            raise ModelUnavailableError(cause)
        try:
            circuit_breaker_for(self.settings.base_url).admit()
        except ModelUnavailableError as error:
            raise self._given_up(error) from None

    def _given_up(self, error: ModelUnavailableError) -> ModelUnavailableError:
        if self.given_up is not None:
            self.given_up[self._model] = str(error)
        return error

    def _attempt(
        self, messages: Messages, schema: Schema, on_text: OnText, lets_think: bool
    ) -> StreamedReply:
        server, request = server_for(self.settings), self._request(messages, schema, lets_think)
        has_obeyed = _always_thinks.get((self.settings.base_url, self._model)) is False
        is_suspect = lets_think or (request.may_think and not has_obeyed)
        reply = StreamedReply(is_suspect, is_json=bool(schema))
        self.called.add(self._model)
        note_use(self._model)
        for delta in until_stopped(server.chat(request), self.stop):
            reply.add(delta)
            if on_text and (text := reply.unshown()):
                on_text(clean(text))
        if not (reply.ending or self.stop.is_set()):
            raise server.broken_off()
        if reply.ending in _BROKEN_ENDINGS:
            raise server.broken_off(reply.ending)
        self._require_whole_prompt(request, reply.prompt_tokens)
        return reply

    def _request(self, messages: Messages, schema: Schema, lets_think: bool) -> ChatRequest:
        """A model that thinks gets `thinking_tokens` more, as far as its context allows."""
        facts, context, max_tokens = self._known_facts(), self.context(), self.settings.max_tokens
        self._require_writer(facts)
        if lets_think:
            more = self.settings.thinking_tokens
            context = min(context + more, facts.context or context + more)
            room = context - sum(estimate_tokens(each["content"]) for each in messages)
            max_tokens = max(max_tokens, min(max_tokens + more, room))
        guess = facts.can_think or is_named_as_thinking(self._model)
        may_think = {"yes": True, "no": False, "auto": guess}[self.settings.thinks]
        return ChatRequest(messages, schema, facts, context, max_tokens, may_think, lets_think)

    def _require_whole_prompt(self, request: ChatRequest, tokens_read: int) -> None:
        """A prompt was cut if it fills a context to the brim, or has fewer tokens than words."""
        words = sum(fewest_tokens(each["content"]) for each in request.messages)
        known = request.context if self.settings.api == "ollama" else request.facts.context
        is_full = tokens_read in ({known - 1, known} if known else _DEFAULT_CONTEXTS)
        if is_full or 0 < tokens_read < words:
            raise PromptTooLongError(
                f"The server cut the prompt to {tokens_read:,} tokens, so {self._model} did not "
                "read all of it. Set llm.num_ctx to what the server gives it.",
                was_answered=True,
            )

    def _require_writer(self, facts: ModelFacts) -> None:
        if not facts.writes:
            raise RejectedError(
                f"{self._model} cannot write: it is no chat model, but one for embeddings or the "
                "like. Set llm.model to a chat model."
            )

    def _known_facts(self) -> ModelFacts:
        with suppress(ModelUnavailableError):  # the call that follows says what is wrong
            return _facts(self.settings, self._model)
        return ModelFacts()

    @property
    def _model(self) -> str:
        if not self.settings.model:
            raise RejectedError(
                f"{NOT_SET}. For written answers, run a model server and set llm.model."
            )
        return self.settings.model


@cached(
    TTLCache(256, ttl=300),
    key=lambda settings, model: (settings.base_url, model),
    lock=threading.Lock(),
)
def _facts(settings: LlmSettings, model: str) -> ModelFacts:
    circuit_breaker_for(settings.base_url).admit()
    return server_for(settings).facts(model)
