"""Loading models from disk, and from the model hub only when they are not there yet."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from rag.core.errors import ModelUnavailableError

Model = TypeVar("Model")

# These libraries read their switches on import, and every import of them comes after this.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads crawl beside other work


def load_local_first(name: str, load: Callable[[bool], Model]) -> Model:
    """Call `load(local_files_only)` with True; if the model is not on disk, again with False."""
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise ModelUnavailableError(f"The model folder {name} does not exist.")
    try:
        try:
            return load(True)
        except (OSError, ValueError):
            return load(False)
    except Exception as error:  # each library has errors of its own for a missing or broken model
        reason = str(error).strip().split("\n")[0]
        raise ModelUnavailableError(
            f"Cannot load the model {name}: {reason.rstrip('.')}. Check its name and the device "
            "setting; the first use needs the internet, or name a local folder instead."
        ) from error


def hub_file(repository: str, name: str) -> str:
    """Return the path of one file of a model."""
    from huggingface_hub import hf_hub_download

    return load_local_first(
        repository, lambda local: hf_hub_download(repository, name, local_files_only=local)
    )


def load_with_torch(class_name: str, name: str, device: str) -> Any:
    """Load a model with one of sentence-transformers' classes."""
    import sentence_transformers
    from transformers.utils import logging

    logging.disable_progress_bar()
    build = getattr(sentence_transformers, class_name)
    chosen = None if device == "auto" else device
    return load_local_first(name, lambda local: build(name, device=chosen, local_files_only=local))
