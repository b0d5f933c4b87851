"""Models that read two texts together."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
import scipy  # its modules load on first use

from rag.core.config.settings import CrossEncoderSettings, EntailmentSettings
from rag.core.documents import Floats
from rag.core.errors import ModelUnavailableError
from rag.models.lazy import Lazy
from rag.models.model_cache import load_with_torch


class _Model(Protocol):
    labels: dict[int, str]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats: ...


class _AnyModel:
    """Any cross-encoder or folder of sentence-transformers, on a CPU or a GPU."""

    def __init__(self, name: str, device: str) -> None:
        self._model = load_with_torch("CrossEncoder", name, device)
        self.labels: dict[int, str] = self._model.model.config.id2label

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        logits = self._model.predict(
            pairs, batch_size=8, activation_fn=lambda logit: logit, show_progress_bar=False
        )
        return np.asarray(logits, dtype=np.float32).reshape(len(pairs), len(self.labels))


def _load(name: str, device: str) -> _Model:
    from rag.models.classifiers import load_classifier  # it imports torch

    return load_classifier(name, device) or _AnyModel(name, device)


@cache
def _shared(name: str, device: str) -> tuple[Lazy[_Model], threading.Lock]:
    """A process loads a model once. It needs a lock: a call may reconfigure its tokenizer."""
    return Lazy(lambda: _load(name, device)), threading.Lock()


class _PairReader:
    def __init__(self, settings: CrossEncoderSettings | EntailmentSettings) -> None:
        self.name = settings.model
        self._model, self._lock = _shared(settings.model, settings.device)

    def _logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        with self._lock:
            return self._model().logits(pairs)


class CrossEncoder(_PairReader):
    """Scores how well a text answers a question, from 0 to 1. It loads on first use."""

    def score(self, question: str, texts: Sequence[str]) -> Floats:
        """Score each text against the question."""
        if not texts:
            return np.empty(0, dtype=np.float32)
        return np.asarray(
            scipy.special.expit(self._logits([(question, text) for text in texts])[:, 0])
        )


class Entailment(_PairReader):
    """Scores how surely a statement follows from a text, from 0 to 1. It loads on first use."""

    def __init__(self, settings: EntailmentSettings) -> None:
        super().__init__(settings)
        self.settings = settings

    def score(self, statement: str, texts: Sequence[str]) -> Floats:
        """Score the statement against each text."""
        return self._chances("entailment", [(text, statement) for text in texts])

    def contradiction(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """Score how surely the second text of each pair contradicts the first."""
        return self._chances("contradiction", pairs)

    def _chances(self, label: str, pairs: Sequence[tuple[str, str]]) -> Floats:
        labels = self._model().labels.items()
        column = next((at for at, name in labels if name.lower().startswith(label[:6])), None)
        if column is None:
            raise ModelUnavailableError(
                f"{self.settings.model} has no label for {label}. Set entailment.model to an "
                "NLI model."
            )
        return np.asarray(
            scipy.special.softmax(self._logits(pairs), axis=1)[:, column], dtype=np.float32
        )
