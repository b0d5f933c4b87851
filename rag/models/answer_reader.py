"""An extractive reader: it marks the answer to a question in a text, or finds that there is none."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from rag.core.config.settings import ReaderSettings
from rag.core.documents import Floats
from rag.models.lazy import Lazy
from rag.models.onnx_runtime import OnnxModel, load_as_onnx

_LONGEST_ANSWER = 40  # tokens


class AnswerSpan(NamedTuple):
    """The likeliest answer in a text, and its log-odds against the text having no answer."""

    start: int
    end: int
    log_odds: float


@cache
def _model(name: str) -> Lazy[OnnxModel]:
    return Lazy(lambda: load_as_onnx(name, "AutoModelForQuestionAnswering", quantised=True))


class AnswerReader:
    """A model trained on SQuAD 2.0, or on other data with unanswerable questions."""

    def __init__(self, settings: ReaderSettings) -> None:
        self._settings = settings

    def reads(self, language: str) -> bool:
        """Tell whether there is a model, and it knows a language."""
        return bool(self._settings.model) and language in self._settings.languages

    def read(self, question: str, texts: Sequence[str]) -> list[AnswerSpan]:
        """Find the best span of each text. The model loads on first use."""
        model = _model(self._settings.model)()
        inputs = [model.tokenizer.encode(question, text) for text in texts]
        outputs = model.run(inputs)
        return [_best_span(tokens, *logits) for tokens, logits in zip(inputs, outputs, strict=True)]


def _best_span(tokens: Encoding, starts: Floats, ends: Floats) -> AnswerSpan:
    """The first token stands for "no answer"."""
    inside = np.flatnonzero([sequence == 1 for sequence in tokens.sequence_ids])
    if not len(inside):
        return AnswerSpan(0, 0, -np.inf)
    lengths = inside[None, :] - inside[:, None]
    scores = starts[inside, None] + ends[None, inside]
    scores[(lengths < 0) | (lengths >= _LONGEST_ANSWER)] = -np.inf
    first, last = inside[list(np.unravel_index(scores.argmax(), scores.shape))]
    log_odds = float(scores.max() - starts[0] - ends[0])
    return AnswerSpan(tokens.offsets[first][0], tokens.offsets[last][1], log_odds)
