"""The real models read each text once a run: all its processes share what they made of it."""

import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np

from rag.models.answer_reader import AnswerReader, AnswerSpan
from rag.models.cross_encoder import _PairScorer
from rag.models.embedder import OnnxMiniLM

VARIABLE = "THROUGHLINE_TEST_MEMORY"
# For a process that a test starts, and that has the checkout on its path.
SNIPPET = f"import {__name__}; {__name__}.remember_model_outputs()"


def remember_model_outputs():
    """Keep them in the folder that the variable names. Call it once in a process."""
    folder = Path(os.environ[VARIABLE])
    OnnxMiniLM._encode = _remembered(OnnxMiniLM._encode, folder, lambda own: own.settings.quantised)
    _PairScorer._logits = _remembered(_PairScorer._logits, folder, lambda own: own.name)
    AnswerReader.read = _remembered_spans(AnswerReader.read, folder)


def _remembered_spans(read, folder):
    def compute(reader, pairs):
        return np.array(read(reader, pairs[0][0], [text for _, text in pairs]) if pairs else [])

    rows = _remembered(compute, folder, lambda own: own._settings.model)

    def spans(reader, question, texts):
        found = rows(reader, [(question, text) for text in texts]).tolist()
        return [AnswerSpan(int(start), int(end), odds) for start, end, odds in found]

    return spans


def _remembered(compute, folder, model_of):
    def rows(model, inputs):
        if not len(inputs):
            return compute(model, inputs)
        keys = (ascii((model_of(model), each)).encode() for each in inputs)
        paths = [folder / hashlib.sha256(key).hexdigest() for key in keys]
        new = {path: each for path, each in zip(paths, inputs, strict=True) if not path.exists()}
        if new:
            for path, row in zip(new, compute(model, list(new.values())), strict=True):
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                    np.save(file, row)
                Path(file.name).replace(path)
        return np.stack([np.load(path) for path in paths])

    return rows
