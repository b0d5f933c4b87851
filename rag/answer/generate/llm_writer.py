"""A reply that the LLM writes from some sources, and that is checked against them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rag.answer.figures.calculator import Calculator
from rag.answer.generate.excerpts import Scorer
from rag.answer.generate.prompt import TEMPLATE, Prompt, build_prompt
from rag.answer.generate.prompt_injection import escape_prompt_markers
from rag.answer.result import STOPPED, Answer, Source
from rag.answer.translations import REFUSAL, translation_for
from rag.answer.verify.citations import split_reply
from rag.answer.verify.claim_verifier import ClaimVerifier
from rag.core.errors import ModelUnavailableError
from rag.models.cross_encoder import Entailment
from rag.models.llm import Llm, PromptTooLongError
from rag.retrieve.stage_log import StageLog
from rag.text.token_counts import estimate_tokens
from rag.text.words import key_of


def ignore(_: object) -> None:
    """Do nothing: the default for `on_text` and `on_sources`."""


@dataclass(frozen=True)
class StreamListener:
    """Receives the sources before the LLM starts, and then its unchecked text as it streams."""

    on_text: Callable[[str], None] = ignore
    on_sources: Callable[[Sequence[Source]], None] = ignore


@dataclass(frozen=True)
class LlmWriter:
    """Writes the replies of one turn. `history` has a line for each thing said earlier."""

    llm: Llm
    entailment: Entailment
    language: str
    template: str
    history: Sequence[str]
    listener: StreamListener
    calculator: Calculator | None = None

    def write(
        self, draft: Answer, sources: Sequence[Source], score: Scorer, stages: StageLog
    ) -> Answer:
        """Answer a draft's question, or raise a ModelUnavailableError that says why not."""
        translation, settings = translation_for(self.language), self.llm.settings
        values = {
            "question": escape_prompt_markers(draft.question),
            "language": translation.language,
            "refusal": translation.refusal,
        }
        fit = partial(build_prompt, self.template or TEMPLATE, values, self.history, sources)
        with stages.timed("model"):
            budget = self.llm.context() - settings.max_tokens
            prompt = fit(budget, score)
            try:
                reply, stream_notes = self._stream(prompt)
            except PromptTooLongError as error:  # its tokens are shorter than was estimated
                if error.was_answered:
                    raise
                used = sum(estimate_tokens(each["content"]) for each in prompt.messages)
                prompt = fit(used // 2, score)
                reply, stream_notes = self._stream(prompt)
        draft = replace(
            draft.with_notes(*prompt.notes, *stream_notes),
            prompt=tuple(prompt.messages),
            prompted=tuple(source.passage.id for source in prompt.sources),
            model=settings.model,
        )
        sentences = {
            key_of(sentence.text) for sentence in split_reply(reply) if not sentence.is_layout
        }
        if not sentences:  # the passages are quoted instead
            raise ModelUnavailableError(self._why_empty())
        if sentences <= {key_of(translation.refusal), key_of(REFUSAL)}:
            return draft.with_notes("The model found no answer in the passages.")
        with stages.timed("verification"):
            works_out = partial(self.calculator.confirms, draft.trace) if self.calculator else None
            verifier = ClaimVerifier(
                self.entailment, score, draft.question, self.language, works_out, draft.trace.scope
            )
            text, claims, cited, notes = verifier.verify(reply, prompt.sources)
        return replace(
            draft.with_notes(*notes), text=text, layer="generated", sources=cited, claims=claims
        )

    def _stream(self, prompt: Prompt) -> tuple[str, list[str]]:
        if not prompt.sources:
            raise ModelUnavailableError(
                f"No passage fits the model's context of {self.llm.context():,} tokens. Raise "
                "llm.num_ctx and the server's own limit, or lower llm.max_tokens."
            )
        self.listener.on_sources(prompt.sources)
        reply = self.llm.complete(prompt.messages, on_text=self.listener.on_text)
        notes = {
            "The answer was cut off at llm.max_tokens.": reply.is_cut,
            STOPPED: self.llm.stop.is_set(),
        }
        return reply.text, [note for note, applies in notes.items() if applies]

    def _why_empty(self) -> str:
        if self.llm.stop.is_set():
            return STOPPED
        cause = " It may have begun with a text of llm.stop." if self.llm.settings.stop else ""
        return f"{self.llm.settings.model} gave an empty reply.{cause}"
