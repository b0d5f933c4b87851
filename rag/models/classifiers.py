"""The two default cross-encoders on plain torch, with the scores of sentence-transformers.

Importing that library takes three times as long as importing torch, and a first answer would wait
for it. The pairs of a batch lie end to end in one matrix, so no time goes on padding.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch.nn import functional

from rag.core.documents import Floats
from rag.models.model_cache import hub_file

Tensor = Any

_BATCH = 16


class Classifier(ABC):
    """A transformer encoder with a classifying head. `labels` names the columns of its logits."""

    _PREFIX: str  # of its weights' names
    _PROJECTIONS: tuple[str, str, str]  # for queries, keys and values

    def __init__(self, name: str) -> None:
        from safetensors.torch import load_file

        self._config = json.loads(Path(hub_file(name, "config.json")).read_bytes())
        self.labels = {int(at): str(label) for at, label in self._config["id2label"].items()}
        self._tokenizer = Tokenizer.from_file(hub_file(name, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._config["max_position_embeddings"])
        weights = load_file(hub_file(name, "model.safetensors"))
        self._weights = {key.removeprefix(self._PREFIX): each for key, each in weights.items()}
        self._layers = [f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """Return a row for each pair of texts."""
        encoded = [self._tokenizer.encode(*pair) for pair in pairs]
        logits = np.empty((len(pairs), len(self.labels)), dtype=np.float32)
        with torch.inference_mode():
            for at in range(0, len(pairs), _BATCH):
                logits[at : at + _BATCH] = self._forward(encoded[at : at + _BATCH]).numpy()
        return logits

    def _forward(self, batch: list[Encoding]) -> Tensor:
        lengths = [len(each) for each in batch]
        states = torch.cat([self._embed(each) for each in batch])
        states = self._norm("embeddings.LayerNorm", states)
        for layer in self._layers:
            parts = (
                self._heads(layer, name, states).split(lengths, 1) for name in self._PROJECTIONS
            )
            heads = torch.cat([self._attend(layer, *each) for each in zip(*parts, strict=True)], 1)
            attended = heads.transpose(0, 1).flatten(1)
            if layer == self._layers[-1]:  # the head reads only each pair's first token
                firsts = np.cumsum([0, *lengths[:-1]]).tolist()
                states, attended = states[firsts], attended[firsts]
            states = self._add(f"{layer}.attention.output", attended, states)
            wide = functional.gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", wide, states)
        return self._linear("classifier", self._activate(self._linear("pooler.dense", states)))

    def _heads(self, layer: str, projection: str, states: Tensor) -> Tensor:
        """Project states, and arrange them by head, token and feature."""
        projected = self._linear(f"{layer}.attention.self.{projection}", states)
        return projected.unflatten(1, (self._config["num_attention_heads"], -1)).transpose(0, 1)

    def _add(self, name: str, update: Tensor, states: Tensor) -> Tensor:
        return self._norm(f"{name}.LayerNorm", self._linear(f"{name}.dense", update) + states)

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, *self._weight_and_bias(name))

    def _norm(self, name: str, states: Tensor) -> Tensor:
        epsilon = self._config["layer_norm_eps"]
        return functional.layer_norm(
            states, states.shape[1:], *self._weight_and_bias(name), epsilon
        )

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _rows(self, table: str, ids: Sequence[int]) -> Tensor:
        return self._weights[f"embeddings.{table}_embeddings.weight"][list(ids)]

    @abstractmethod
    def _embed(self, pair: Encoding) -> Tensor:
        """Return a row for each token."""

    @abstractmethod
    def _attend(self, layer: str, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Return the attention within one pair."""

    @abstractmethod
    def _activate(self, pooled: Tensor) -> Tensor:
        """Apply the head's activation."""


class Bert(Classifier):
    """BERT, which adds a token's position and side to its embedding."""

    _PREFIX = "bert."
    _PROJECTIONS = ("query", "key", "value")

    def _embed(self, pair: Encoding) -> Tensor:
        words, sides = self._rows("word", pair.ids), self._rows("token_type", pair.type_ids)
        return words + sides + self._rows("position", range(len(pair)))

    def _attend(self, layer: str, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(queries[None], keys[None], values[None])[0]

    def _activate(self, pooled: Tensor) -> Tensor:
        return pooled.tanh()


class Deberta(Classifier):
    """DeBERTa-v3, whose queries and keys also attend to the distance between them."""

    _PREFIX = "deberta."
    _PROJECTIONS = ("query_proj", "key_proj", "value_proj")

    def _embed(self, pair: Encoding) -> Tensor:
        return self._rows("word", pair.ids)

    def _attend(self, layer: str, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        heads, length, width = queries.shape
        buckets = self._buckets[:length, :length]
        least, most = int(buckets[0, -1]), int(buckets[-1, 0])
        as_queries, as_keys = (each[:, least : most + 1] for each in self._distances[layer])
        buckets = (buckets - least).expand(heads, -1, -1)
        scores = queries @ keys.mT
        scores += (queries @ as_keys.mT).gather(2, buckets)
        scores += (as_queries @ keys.mT).gather(1, buckets)
        return (scores / math.sqrt(3 * width)).softmax(2) @ values

    def _activate(self, pooled: Tensor) -> Tensor:
        return functional.gelu(pooled)

    @cached_property
    def _distances(self) -> dict[str, list[Tensor]]:
        """Each layer's query and key for each bucket of distances."""
        table = self._norm("encoder.LayerNorm", self._weights["encoder.rel_embeddings.weight"])
        return {
            layer: [self._heads(layer, name, table) for name in self._PROJECTIONS[:2]]
            for layer in self._layers
        }

    @cached_property
    def _buckets(self) -> Tensor:
        """The bucket of each two positions: exact for near ones, logarithmic for far ones."""
        span, longest = self._config["position_buckets"], self._config["max_position_embeddings"]
        near = span // 2
        distance = torch.arange(longest)[:, None] - torch.arange(longest)
        share = (distance.abs().clamp(min=near) / near).log() / math.log((longest - 1) / near)
        far = ((share * (near - 1)).ceil().long() + near) * distance.sign()
        return (distance.where(distance.abs() <= near, far) + span).clamp(0, 2 * span - 1)


_KNOWN: dict[str, Callable[[str], Classifier]] = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": Bert,
    "cross-encoder/nli-deberta-v3-xsmall": Deberta,
}


def load_classifier(name: str, device: str) -> Classifier | None:
    """Load a model, if it is one of the two and is to run on the CPU."""
    if name not in _KNOWN:
        return None
    if device == "auto" and not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        device = "cpu"
    return _KNOWN[name](name) if device == "cpu" else None
