"""Text to unit vectors. The default model runs on onnxruntime, so search needs no torch."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from rag.core.config.settings import DEFAULT_EMBEDDER, EmbeddingSettings
from rag.core.documents import EmbeddingModel, Floats
from rag.core.errors import ModelUnavailableError
from rag.models.lazy import Lazy
from rag.models.model_cache import hub_file, load_with_torch

MINILM_EXPORT = "Xenova/all-MiniLM-L6-v2"
_MINILM_TOKENS = 256
_BGE_QUERY = "Represent this sentence for searching relevant passages: "
# Query and passage prefixes of model families whose files do not state them.
_FAMILY_PREFIXES = {
    "e5-": ("query: ", "passage: "),
    "nomic-embed-text": ("search_query: ", "search_document: "),
    "bge-small-en": (_BGE_QUERY, ""),
    "bge-base-en": (_BGE_QUERY, ""),
    "bge-large-en": (_BGE_QUERY, ""),
}


class Embedder(ABC):
    """A loaded embedding model. `window` is how many tokens of a passage it reads."""

    def __init__(
        self,
        settings: EmbeddingSettings,
        tokenizer: str,
        *,
        max_tokens: int,
        dimension: int,
        prefixes: tuple[str, str] = ("", ""),
    ) -> None:
        self.settings = settings
        query, passage = settings.query_prefix, settings.passage_prefix
        self.query_prefix = prefixes[0] if query is None else query
        passage_prefix = prefixes[1] if passage is None else passage
        self.model = EmbeddingModel(settings.model, dimension, passage_prefix)
        self._counter = Tokenizer.from_str(tokenizer)
        self._counter.no_truncation()
        self._counter.no_padding()
        self.window = max_tokens - len(self._counter.encode(passage_prefix))

    def embed_query(self, text: str) -> Floats:
        """Embed a question."""
        vector: Floats = self._encode([self.query_prefix + text])[0]
        return vector

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        """Embed passages, one a row."""
        if not texts:
            return np.empty((0, self.model.dimension), dtype=np.float32)
        return self._encode([self.model.passage_prefix + text for text in texts])

    def token_offsets(self, text: str) -> list[tuple[int, int]]:
        """Return the start and end of each of the model's tokens in a text."""
        return list(self._counter.encode(text, add_special_tokens=False).offsets)

    @abstractmethod
    def _encode(self, texts: list[str]) -> Floats:
        """Return unit vectors."""


def _load_minilm(weights: str) -> tuple[Any, Tokenizer]:
    import onnxruntime

    tokenizer = Tokenizer.from_file(hub_file(MINILM_EXPORT, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MINILM_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a text on each core beats every core on each text
    path = hub_file(MINILM_EXPORT, f"onnx/{weights}.onnx")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]), tokenizer


# By whether it is quantised. A process loads a session and its tokenizer once, for all threads.
_MINILM = {
    False: Lazy(partial(_load_minilm, "model")),
    True: Lazy(partial(_load_minilm, "model_quantized")),
}


@Lazy
def _cores() -> ThreadPoolExecutor:
    """A thread for each core that the process may use. Ray says how many in OMP_NUM_THREADS."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return ThreadPoolExecutor((limit.isdecimal() and int(limit)) or usable, "embedder")


class OnnxMiniLM(Embedder):
    """all-MiniLM-L6-v2 from its ONNX export. Unless quantised, its vectors are those of torch.

    Each text is run alone, so none is padded, and its vector never depends on its neighbours.
    """

    def __init__(self, settings: EmbeddingSettings) -> None:
        self._session, self._tokenizer = _MINILM[settings.quantised]()
        dimension = self._session.get_outputs()[0].shape[-1]
        super().__init__(
            settings, self._tokenizer.to_str(), max_tokens=_MINILM_TOKENS, dimension=dimension
        )

    def _encode(self, texts: list[str]) -> Floats:
        inputs = list(map(self._inputs, texts))
        # A question never queues behind an ingest.
        sums = _cores().map(self._summed, inputs) if inputs[1:] else map(self._summed, inputs)
        vectors: Floats = np.stack(list(sums))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _inputs(self, text: str) -> dict[str, Any]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}

    def _summed(self, inputs: dict[str, Any]) -> Any:
        return self._session.run(None, inputs)[0][0].sum(axis=0)


class TorchEmbedder(Embedder):
    """Any sentence-transformers model or folder, on a CPU or a GPU."""

    def __init__(self, settings: EmbeddingSettings) -> None:
        self._model = load_with_torch("SentenceTransformer", settings.model, settings.device)
        self._lock = threading.Lock()  # its tokenizer is reconfigured on every call
        tokenizer = getattr(self._model.tokenizer, "backend_tokenizer", self._model.tokenizer)
        if not isinstance(tokenizer, Tokenizer):
            raise ModelUnavailableError(
                f"{settings.model} has no tokenizer that reports offsets, which chunking needs."
            )
        super().__init__(
            settings,
            tokenizer.to_str(),
            max_tokens=int(min(self._model.max_seq_length or 512, 2**20)),
            dimension=self._encode(["probe"]).shape[1],
            prefixes=_own_prefixes(settings.model, self._model.prompts),
        )

    def _encode(self, texts: list[str]) -> Floats:
        with self._lock:
            vectors = self._model.encode(
                texts, prompt="", normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, dtype=np.float32)


def load_embedder(settings: EmbeddingSettings) -> Embedder:
    """Load the model that the settings name."""
    if settings.model == DEFAULT_EMBEDDER and settings.device in ("auto", "cpu"):
        return OnnxMiniLM(settings)
    return TorchEmbedder(settings)


def _own_prefixes(name: str, prompts: dict[str, Any]) -> tuple[str, str]:
    stated = prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""
    if any(stated):
        return stated
    short_name = f"-{name.lower().rsplit('/', 1)[-1]}"
    families = (found for family, found in _FAMILY_PREFIXES.items() if f"-{family}" in short_name)
    return next(families, ("", ""))
