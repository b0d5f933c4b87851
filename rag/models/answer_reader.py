"""An extractive reader: it marks the answer to a question in a text, or finds that it has none."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from tokenizers import Encoding

from rag.core.config.settings import ReaderSettings
from rag.core.documents import Floats, in_context
from rag.models.lazy import Lazy
from rag.models.onnx_runtime import OnnxModel, load_as_onnx

_LONGEST_ANSWER = 40  # tokens
_KEPT = regex.compile(r"\S|(?<=\S)\s")  # a run of spaces would cost a token each
_NO_ANSWER = -20.0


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

    def read(self, question: str, texts: Sequence[tuple[str, str]]) -> list[AnswerSpan]:
        """Find the best span of each text, given after its context. It loads on first use."""
        if not texts:
            return []
        model = _model(self._settings.model)()
        joined = [in_context(context, " ".join(text.split())) for context, text in texts]
        inputs = [model.tokenizer.encode(question, each) for each in joined]
        spans = []
        for (context, text), tokens, logits in zip(texts, inputs, model.run(inputs), strict=True):
            skipped = len(in_context(context, ""))
            start, end, log_odds = _best_span(tokens, skipped, *logits)
            offsets = [match.start() for match in _KEPT.finditer(text)]
            places = (offsets[start - skipped], offsets[end - skipped - 1] + 1) if end else (0, 0)
            spans.append(AnswerSpan(*places, log_odds))
        return spans


def _best_span(tokens: Encoding, skipped: int, starts: Floats, ends: Floats) -> AnswerSpan:
    """The first token stands for "no answer". The first `skipped` characters hold none."""
    places = zip(tokens.sequence_ids, tokens.offsets, strict=True)
    inside = np.flatnonzero([text == 1 and skipped <= a < b for text, (a, b) in places])
    if not len(inside):
        return AnswerSpan(0, 0, _NO_ANSWER)
    lengths = inside[None, :] - inside[:, None]
    scores = starts[inside, None] + ends[None, inside]
    scores[(lengths < 0) | (lengths >= _LONGEST_ANSWER)] = -np.inf
    first, last = inside[list(np.unravel_index(scores.argmax(), scores.shape))]
    log_odds = float(scores.max() - starts[0] - ends[0])
    return AnswerSpan(tokens.offsets[first][0], tokens.offsets[last][1], log_odds)
