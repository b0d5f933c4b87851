"""Text to unit vectors. The default model runs on onnxruntime, so search needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from rag.core.config.settings import DEFAULT_EMBEDDER, EmbeddingSettings
from rag.core.documents import EmbeddingModel, Floats
from rag.core.errors import ModelUnavailableError
from rag.models.lazy import Lazy
from rag.models.model_cache import EMBEDDER_SETTINGS_FILES, ModelFiles
from rag.models.onnx_runtime import OnnxModel
from rag.models.torch_runtime import load_sentence_transformer

_MINILM_EXPORT = "Xenova/all-MiniLM-L6-v2"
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
    """A loaded embedding model. `window` is how many tokens of a passage it reads.

    Its `settings` name the revision that was loaded, so that another process loads the same.
    """

    def __init__(
        self,
        settings: EmbeddingSettings,
        tokenizer: str,
        *,
        max_tokens: int,
        dimension: int,
        prefixes: tuple[str, str] = ("", ""),
        is_quantised: bool = False,
        revision: str = "",
    ) -> None:
        self.settings = settings.replace(revision=revision)
        query, passage = settings.query_prefix, settings.passage_prefix
        self.query_prefix = prefixes[0] if query is None else query
        passage_prefix = prefixes[1] if passage is None else passage
        weights = revision and f"{embedder_files(settings).name}@{revision}"
        self.model = EmbeddingModel(
            settings.model, dimension, passage_prefix, is_quantised, weights
        )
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


@cache
def _minilm(onnx_file: Path) -> Lazy[OnnxModel]:
    """Return the one copy that this process loads, for all its threads."""
    tokenizer = onnx_file.parents[1] / "tokenizer.json"
    return Lazy(lambda: OnnxModel(onnx_file, tokenizer, _MINILM_TOKENS))


class OnnxMiniLM(Embedder):
    """all-MiniLM-L6-v2 from its ONNX export. Unless quantised, its vectors are those of torch."""

    def __init__(self, settings: EmbeddingSettings) -> None:
        files = embedder_files(settings)
        folder = files.folder()
        self._model = _minilm(folder / files.only[0])()
        dimension = self._model.session.get_outputs()[0].shape[-1]
        super().__init__(
            settings,
            self._model.tokenizer.to_str(),
            max_tokens=_MINILM_TOKENS,
            dimension=dimension,
            is_quantised=settings.quantised,
            revision=files.revision_of(folder),
        )

    def _encode(self, texts: list[str]) -> Floats:
        outputs = self._model.run([self._model.tokenizer.encode(text) for text in texts])
        # Once normalised, the sum of the token vectors is their mean pooling.
        vectors: Floats = np.stack([token_vectors.sum(axis=0) for token_vectors, *_ in outputs])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


class TorchEmbedder(Embedder):
    """Any sentence-transformers model or folder, on a CPU or a GPU."""

    def __init__(self, settings: EmbeddingSettings) -> None:
        files = _torch_files(settings)
        self._model = load_sentence_transformer("SentenceTransformer", files, settings.device)
        with self._model.turn() as model:
            tokenizer = getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
        if not isinstance(tokenizer, Tokenizer):
            raise ModelUnavailableError(
                f"{settings.model} has no tokenizer that reports offsets, which chunking needs."
            )
        super().__init__(
            settings,
            tokenizer.to_str(),
            max_tokens=int(min(model.max_seq_length or 512, 2**20)),
            dimension=self._encode(["probe"]).shape[1],
            prefixes=_default_prefixes(settings.model, model.prompts),
            revision=self._model.revision,
        )

    def _encode(self, texts: list[str]) -> Floats:
        with self._model.turn() as model:
            vectors = model.encode(
                texts, prompt="", normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, dtype=np.float32)


def _is_on_onnx(settings: EmbeddingSettings) -> bool:
    """Tell whether settings name the default model on the CPU, which can have 8-bit weights."""
    return settings.model == DEFAULT_EMBEDDER and settings.device in ("auto", "cpu")


def load_embedder(settings: EmbeddingSettings) -> Embedder:
    """Load the model that the settings name."""
    return OnnxMiniLM(settings) if _is_on_onnx(settings) else TorchEmbedder(settings)


def embedder_files(settings: EmbeddingSettings) -> ModelFiles:
    """Name the files that `load_embedder` reads."""
    if not _is_on_onnx(settings):
        return _torch_files(settings)
    weights = "onnx/model_quantized.onnx" if settings.quantised else "onnx/model.onnx"
    return ModelFiles(_MINILM_EXPORT, settings.revision, (weights, "tokenizer.json"))


def pinned_to(stored: EmbeddingModel, settings: EmbeddingSettings) -> EmbeddingSettings:
    """Return the settings that load the very weights which made some vectors.

    The default model comes from another repository on a GPU, where its revision means nothing.
    """
    repository, _, revision = stored.weights.rpartition("@")
    if _is_on_onnx(settings):
        settings = settings.replace(quantised=stored.is_quantised)
    is_same = repository == embedder_files(settings).name
    return settings.replace(revision=revision) if is_same else settings


def _torch_files(settings: EmbeddingSettings) -> ModelFiles:
    return ModelFiles(settings.model, settings.revision, settings_files=EMBEDDER_SETTINGS_FILES)


def _default_prefixes(name: str, prompts: dict[str, Any]) -> tuple[str, str]:
    stated = prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""
    if any(stated):
        return stated
    short_name = f"-{PureWindowsPath(name).name.lower()}"  # it takes either kind of slash
    families = (found for family, found in _FAMILY_PREFIXES.items() if f"-{family}" in short_name)
    return next(families, ("", ""))
