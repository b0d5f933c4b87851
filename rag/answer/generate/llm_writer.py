"""A reply that the LLM writes from some sources, and that is checked against them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rag.answer.figures.calculator import Calculator
from rag.answer.generate.excerpts import Scorer
from rag.answer.generate.prompt import TEMPLATE, build_prompt
from rag.answer.generate.prompt_injection import escape_prompt_markers
from rag.answer.result import STOPPED, Answer, Source
from rag.answer.translations import REFUSAL, translation_for
from rag.answer.verify.citations import split_reply
from rag.answer.verify.claim_verifier import ClaimVerifier
from rag.core.errors import ModelUnavailableError
from rag.models.cross_encoder import Entailment
from rag.models.llm import Llm
from rag.retrieve.stage_log import StageLog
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
        with stages.timed("model"):
            token_budget = self.llm.context() - settings.max_tokens
            prompt = build_prompt(
                self.template or TEMPLATE, values, self.history, sources, token_budget, score
            )
            if not prompt.sources:
                raise ModelUnavailableError(
                    "No passage fits the model's context. Raise llm.num_ctx, or lower "
                    "llm.max_tokens."
                )
            self.listener.on_sources(prompt.sources)
            reply, stream_notes = self._stream(prompt.messages)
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
            is_stopped = self.llm.stop.is_set()
            raise ModelUnavailableError(
                STOPPED if is_stopped else f"{settings.model} gave an empty reply."
            )
        if sentences and sentences <= {key_of(translation.refusal), key_of(REFUSAL)}:
            return draft.with_notes("The model found no answer in the passages.")
        with stages.timed("verification"):
            works_out = partial(self.calculator.confirms, draft.trace) if self.calculator else None
            verifier = ClaimVerifier(
                self.entailment, score, draft.question, self.language, works_out
            )
            text, claims, cited, notes = verifier.verify(reply, prompt.sources)
        return replace(
            draft.with_notes(*notes), text=text, layer="generated", sources=cited, claims=claims
        )

    def _stream(self, messages: list[dict[str, str]]) -> tuple[str, list[str]]:
        text, notes = "", []
        for piece in self.llm.stream(messages):
            text += piece.text
            if piece.text:
                self.listener.on_text(piece.text)
            if piece.cut:
                notes.append("The answer was cut off at llm.max_tokens.")
        return text, [*notes, STOPPED] if self.llm.stop.is_set() else notes
