"""Choosing how to answer: refuse, generate or quote."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rag.answer.gate import gate_score
from rag.answer.generation import generate
from rag.answer.quoting import quote, shared_words
from rag.answer.result import REFUSAL, Answer, Mode
from rag.core.errors import ModelUnavailableError
from rag.models.cross_encoder import CrossEncoder
from rag.models.llm import Llm
from rag.retrieve.stages import Stages
from rag.retrieve.trace import Trace


def ignore_text(_: str) -> None:
    """Do nothing: the default for every `on_text`."""


@dataclass(frozen=True)
class Answerer:
    """Answers from a trace. A model that is down costs quality and a note, never the answer."""

    cross_encoder: CrossEncoder
    llm: Llm

    def answer(self, trace: Trace, mode: Mode, on_text: Callable[[str], None]) -> Answer:
        """Run the gate, then write or quote. `on_text` gets a generated answer as it comes."""
        stages = Stages()
        return replace(self._answer(trace, mode, on_text, stages), timings_ms=stages.timings_ms)

    def _answer(
        self, trace: Trace, mode: Mode, on_text: Callable[[str], None], stages: Stages
    ) -> Answer:
        draft = Answer(trace.query, REFUSAL, "refused", (), None, trace.warnings, trace)
        if not trace.results:
            return draft
        try:
            with stages.timed("gate"):
                score = gate_score(trace, self.cross_encoder)
        except ModelUnavailableError as error:
            if trace.profile.strict:
                raise
            note = f"Whether the documents hold the answer was not checked. {error}"
            draft = replace(draft, notes=(*draft.notes, note))
        else:
            draft = replace(draft, gate_score=score)
            if score < trace.profile.gate:
                return draft
        if mode == "answer":
            try:
                with stages.timed("model"):
                    return generate(draft, self.llm, on_text)
            except ModelUnavailableError as error:
                draft = replace(draft, notes=(*draft.notes, str(error)))
        with stages.timed("quoting"):
            scorer = shared_words if draft.gate_score is None else self.cross_encoder.score
            return quote(draft, scorer)
