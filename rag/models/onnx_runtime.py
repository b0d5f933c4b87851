"""Running transformer models on ONNX Runtime, which starts sooner than torch and is faster."""

import json
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from rag.core.documents import Floats
from rag.core.errors import ModelUnavailableError
from rag.models.model_cache import ModelFiles, loading

_MAX_TOKENS = 512  # RoBERTa states two positions more than it can use
_export_lock = threading.Lock()  # torch's exporter keeps global state


def usable_cores() -> int:
    """Count the cores that this process may use. Ray says how many in OMP_NUM_THREADS."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxModel:
    """An ONNX file and its tokenizer. Any number of threads may use it at once.

    Each input is run alone, so none is padded and its output never depends on its neighbours.
    """

    def __init__(self, onnx_file: Path, tokenizer_file: Path, max_tokens: int) -> None:
        import onnxruntime

        self.tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a text on each core beats every core on each text
        self.session = onnxruntime.InferenceSession(
            onnx_file,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # it is slower than its two parts
        )
        self._input_names = [each.name for each in self.session.get_inputs()]
        self._threads = ThreadPoolExecutor(usable_cores(), "onnx")

    def run(self, inputs: Sequence[Encoding]) -> Iterator[list[Floats]]:
        """Yield the model's outputs, such as its logits, for each tokenized text or pair."""
        if len(inputs) == 1:  # so that a question never queues behind an ingest
            return map(self._run_one, inputs)
        return self._threads.map(self._run_one, inputs)

    def _run_one(self, tokens: Encoding) -> list[Floats]:
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._input_names}
        return [output[0] for output in self.session.run(None, feed)]


def files_to_convert(name: str) -> ModelFiles:
    """Name the files that `load_as_onnx` reads."""
    return ModelFiles(name, only=("config.json", "model.safetensors", "tokenizer.json"))


def model_config(name: str) -> dict[str, Any]:
    """Return a model's config.json."""
    with loading(name):
        return dict(json.loads((files_to_convert(name).folder() / "config.json").read_bytes()))


def load_as_onnx(name: str, auto_class: str, *, quantised: bool = False) -> OnnxModel:
    """Load a model that has torch weights. The first use converts it and caches the result.

    Args:
        name: The model's name on the hub, or its folder.
        auto_class: The transformers class for its task, such as "AutoModelForQuestionAnswering".
        quantised: Whether to keep its weights in 8 bits, which is several times as fast.
    """
    from huggingface_hub import cached_assets_path

    max_tokens = min(model_config(name)["max_position_embeddings"], _MAX_TOKENS)
    files = files_to_convert(name)
    snapshot = files.folder()
    try:
        file_name = f"{auto_class}-int8-2.onnx" if quantised else f"{auto_class}.onnx"
        onnx_file = cached_assets_path("throughline", name, files.revision_of(snapshot)) / file_name
        if not onnx_file.exists():
            with _export_lock, warnings.catch_warnings(action="ignore"):
                _export(snapshot, auto_class, onnx_file, quantised)
    except (OSError, ValueError) as error:
        raise ModelUnavailableError(
            f"Cannot convert the model {name} to ONNX: {error}. Make room on the disk, or set "
            "HF_ASSETS_CACHE to a folder that can be written."
        ) from error
    return OnnxModel(onnx_file, snapshot / "tokenizer.json", max_tokens)


def _export(snapshot: Path, auto_class: str, onnx_file: Path, quantised: bool) -> None:
    import torch
    import transformers

    transformers.utils.logging.disable_progress_bar()
    model = getattr(transformers, auto_class).from_pretrained(snapshot, attn_implementation="eager")
    if quantised and type(model).__name__ == "BertForSequenceClassification":
        # Only the first token is classified, so the last layer need not work out the others.
        last = model.bert.encoder.layer[-1].attention.output
        last.register_forward_pre_hook(lambda _, states: tuple(x[:, :1] for x in states))
    example = {name: torch.zeros(1, 8).long() for name in ("input_ids", "token_type_ids")}
    # It is written aside and then renamed, so that no other process loads half a file.
    with TemporaryDirectory(dir=onnx_file.parent) as aside:
        written = Path(aside, onnx_file.name)
        torch.onnx.export(
            model,
            f=written,
            kwargs=example,
            input_names=list(example),
            dynamic_axes={name: {1: "tokens"} for name in example},
            dynamo=False,  # tracing needs no further package
        )
        if quantised:
            from onnxruntime.quantization import quant_pre_process, quantize_dynamic

            quant_pre_process(written, written, skip_optimization=True, skip_symbolic_shape=True)
            # Seven bits of range keep the sums from overflowing on a CPU without VNNI.
            quantize_dynamic(written, written, per_channel=True, reduce_range=True)
        written.replace(onnx_file)
