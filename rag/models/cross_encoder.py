"""Cross-encoders, which read two texts together: for relevance, and for entailment (NLI)."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
import scipy  # its modules load on first use
from cachetools import LRUCache

from rag.core.config.settings import CrossEncoderSettings, EntailmentSettings
from rag.core.documents import Floats
from rag.core.errors import ModelUnavailableError
from rag.models.lazy import Lazy
from rag.models.model_cache import ModelFiles
from rag.models.onnx_runtime import files_to_convert, load_as_onnx, model_config
from rag.models.torch_runtime import load_sentence_transformer
from rag.text.language import detect_language, language_of_question

_RECENT_PAIRS = 2048
_DEFAULT_MODELS = (CrossEncoderSettings().model, EntailmentSettings().model)


class _Classifier(Protocol):
    """Gives a row of logits for each pair of texts. `labels` names the columns."""

    labels: dict[int, str]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats: ...


class _OnnxClassifier:
    """A default cross-encoder on the CPU. The one for relevance, used most, has 8-bit weights."""

    def __init__(self, name: str) -> None:
        self._model = load_as_onnx(
            name,
            "AutoModelForSequenceClassification",
            quantised=name == CrossEncoderSettings().model,
        )
        # Reranking, the gate and the quotes read many of the same pairs.
        self._recent: LRUCache[int, Floats] = LRUCache(_RECENT_PAIRS)
        self._lock = threading.Lock()
        self.labels = {int(at): label for at, label in model_config(name)["id2label"].items()}

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        keys = [hash(pair) for pair in pairs]
        with self._lock:
            known = {key: self._recent[key] for key in keys if key in self._recent}
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}
        outputs = self._model.run([self._model.tokenizer.encode(*pair) for pair in new.values()])
        known |= {key: logits for key, (logits,) in zip(new, outputs, strict=True)}
        with self._lock:
            self._recent.update(known)
        rows = np.array([known[key] for key in keys], dtype=np.float32)
        return rows.reshape(len(pairs), len(self.labels))


class _TorchClassifier:
    """Any cross-encoder or folder of sentence-transformers, on a CPU or a GPU."""

    def __init__(self, name: str, device: str) -> None:
        self._model = load_sentence_transformer("CrossEncoder", _torch_files(name), device)
        with self._model.turn() as model:
            self.labels: dict[int, str] = model.model.config.id2label

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        with self._model.turn() as model:
            logits = model.predict(
                pairs, batch_size=8, activation_fn=lambda logit: logit, show_progress_bar=False
            )
        return np.asarray(logits, dtype=np.float32).reshape(len(pairs), len(self.labels))


def classifier_files(settings: CrossEncoderSettings | EntailmentSettings) -> ModelFiles:
    """Name the files that a cross-encoder reads."""
    name = settings.model
    return files_to_convert(name) if _is_on_onnx(name, settings.device) else _torch_files(name)


def _is_on_onnx(name: str, device: str) -> bool:
    return name in _DEFAULT_MODELS and device in ("auto", "cpu")


def _torch_files(name: str) -> ModelFiles:
    """As in sentence-transformers, a bare name is one of its own cross-encoders."""
    is_bare = "/" not in name and "\\" not in name and not Path(name).is_dir()
    return ModelFiles(f"cross-encoder/{name}" if is_bare else name)


@cache
def _classifier(name: str, device: str) -> Lazy[_Classifier]:
    """Return the one copy of a model that this process loads, on first use."""
    if _is_on_onnx(name, device):
        return Lazy(lambda: _OnnxClassifier(name))
    return Lazy(lambda: _TorchClassifier(name, device))


class _PairScorer:
    def __init__(self, settings: CrossEncoderSettings | EntailmentSettings) -> None:
        self.name = settings.model
        self._model = _classifier(settings.model, settings.device)

    def _logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._model().logits(pairs)


class CrossEncoder(_PairScorer):
    """Scores how well a text answers a question, from 0 to 1. It loads on first use.

    While it `is_multilingual`, a second model takes all that is not English.
    """

    def __init__(
        self, settings: CrossEncoderSettings, is_multilingual: Callable[[], bool] = lambda: False
    ) -> None:
        super().__init__(settings)
        self.is_multilingual = is_multilingual
        self._multilingual = _PairScorer(settings.multilingual)

    def score(self, question: str, texts: Sequence[str]) -> Floats:
        """Score each text against the question."""
        if not texts:
            return np.empty(0, dtype=np.float32)
        is_other = self.is_multilingual() and (
            language_of_question(question) != "en" or detect_language(texts[0]) != "en"
        )
        logits = (self._multilingual if is_other else self)._logits(
            [(question, text) for text in texts]
        )
        return np.asarray(scipy.special.expit(logits[:, 0]))


class Entailment(_PairScorer):
    """Scores how surely a statement follows from a text, from 0 to 1. It loads on first use."""

    def __init__(self, settings: EntailmentSettings) -> None:
        super().__init__(settings)
        self.settings = settings

    def score(self, statement: str, texts: Sequence[str]) -> Floats:
        """Score the statement against each text."""
        return self._probabilities("entailment", [(text, statement) for text in texts])

    def contradiction(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """Score how surely the second text of each pair contradicts the first."""
        return self._probabilities("contradiction", pairs)

    def _probabilities(self, label: str, pairs: Sequence[tuple[str, str]]) -> Floats:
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
