"""A model that reads a question and a passage together."""

import threading
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from rag.core.documents import Floats
from rag.core.settings import CrossEncoderSettings
from rag.models.lazy import Lazy
from rag.models.loading import load_with_torch


class CrossEncoder:
    """Scores how well a text answers a question, from 0 to 1. It loads on first use."""

    def __init__(self, settings: CrossEncoderSettings) -> None:
        self._model = Lazy(lambda: load_with_torch("CrossEncoder", settings.model, settings.device))
        self._lock = threading.Lock()  # its tokenizer is reconfigured on every call

    def score(self, question: str, texts: Sequence[str]) -> Floats:
        """Score each text against the question."""
        if not texts:
            return np.empty(0, dtype=np.float32)
        pairs = [(question, text) for text in texts]
        with self._lock:
            logits = self._model().predict(
                pairs, batch_size=8, activation_fn=lambda logit: logit, show_progress_bar=False
            )
        return np.asarray(expit(logits), dtype=np.float32)
