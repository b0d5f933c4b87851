"""Running models on torch, for any number of threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rag.models.model_cache import ModelFiles, loading

_mps_lock = threading.RLock()  # Metal can crash the process if two threads use it, on any models


class TorchModel:
    """A loaded model. It takes one call at a time, since a call may reconfigure its tokenizer."""

    def __init__(self, files: ModelFiles, device: str, build: Callable[[str], Any]) -> None:
        from transformers.utils import logging

        logging.disable_progress_bar()
        folder = files.folder()
        self.revision = files.revision_of(folder)
        self._lock: AbstractContextManager[object] = (
            _mps_lock if _is_mps(device) else threading.Lock()
        )
        with self._lock, loading(files.name):
            self._model = build(str(folder))

    @contextmanager
    def turn(self) -> Iterator[Any]:
        """Wait for the model, and give it."""
        with self._lock:
            yield self._model


def load_sentence_transformer(class_name: str, files: ModelFiles, device: str) -> TorchModel:
    """Load a model with one of sentence-transformers' classes."""
    import sentence_transformers

    build, chosen = getattr(sentence_transformers, class_name), None if device == "auto" else device
    return TorchModel(files, device, lambda path: build(path, device=chosen, local_files_only=True))


def _is_mps(device: str) -> bool:
    import torch

    return device == "mps" or (device == "auto" and bool(torch.backends.mps.is_available()))
