"""Checking each thing that Throughline depends on."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from rag.core.config.settings import DEFAULT_EMBEDDER, Settings
from rag.core.documents import Stats
from rag.core.errors import ModelUnavailableError, ThroughlineError
from rag.ingest.readers.layout import ocr
from rag.models.answer_reader import AnswerReader
from rag.models.cross_encoder import CrossEncoder, Entailment
from rag.models.embedder import MINILM_EXPORT, load_embedder
from rag.models.llm import Llm
from rag.serve.messages.system import Finding
from rag.text.humanize import format_bytes, pluralize
from store.index.hnsw import connect_with_vss
from store.maintenance.backups import size_on_disk

_OPTIONAL = ("entailment", "ollama", "ocr")


def run_checks(
    settings: Settings, stats: Callable[[], Stats], *, thorough: bool
) -> Iterator[Finding]:
    """Look at each part. To be `thorough` is to run each model, and download it if need be."""
    checks: dict[str, Callable[[Settings], str]] = {
        "database": partial(_database, stats),
        "vss": _vss,
        "embedder": _embedder,
        "cross-encoder": _cross_encoder,
        "reader": _reader,
        "entailment": _entailment,
        "ollama": _ollama,
        "ocr": _ocr,
    }
    models = {
        "embedder": settings.embedding.model,
        "cross-encoder": settings.cross_encoder.model,
        "reader": settings.reader.model,
        "entailment": settings.entailment.model,
    }
    for name, check in checks.items():
        try:
            if models.get(name) and not thorough:
                yield _check_download(name, models[name])
            else:
                yield Finding(name, "ok", check(settings))
        except ThroughlineError as error:
            yield Finding(name, "warning" if name in _OPTIONAL else "failed", str(error))


def _check_download(name: str, model: str) -> Finding:
    if _is_on_disk(model):
        return Finding(name, "ok", f"{model} is on disk")
    remedy = "It is downloaded on first use. To fetch it now, run: throughline doctor"
    return Finding(name, "warning", f"{model} is not on disk. {remedy}")


def _is_on_disk(model: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    names = [model, MINILM_EXPORT] if model == DEFAULT_EMBEDDER else [model]
    cached = (
        try_to_load_from_cache(n, f) for n in names for f in ("tokenizer.json", "config.json")
    )
    with suppress(ValueError):  # no hub has a model of such a name
        return Path(model).is_dir() or any(isinstance(each, str) for each in cached)
    return False


def _database(stats: Callable[[], Stats], settings: Settings) -> str:
    if not (path := settings.store.path).exists():
        return f"{path} will be created on first use"
    documents = pluralize(stats().documents, "document")
    return f"{path} holds {documents} in {format_bytes(size_on_disk(path))}"


def _vss(_: Settings) -> str:
    connect_with_vss().close()
    return "DuckDB's vector extension loads"


def _embedder(settings: Settings) -> str:
    embedder = load_embedder(settings.embedding)
    dimension = len(embedder.embed_query("Is it working?"))
    return f"{embedder.model.name}: {dimension} dimensions, {embedder.window} tokens a chunk"


def _cross_encoder(settings: Settings) -> str:
    CrossEncoder(settings.cross_encoder).score("Is it working?", ["It is."])
    return settings.cross_encoder.model


def _reader(settings: Settings) -> str:
    if not settings.reader.model:
        return "switched off"
    AnswerReader(settings.reader).read("Is it working?", [("", "It is.")])
    return settings.reader.model


def _entailment(settings: Settings) -> str:
    Entailment(settings.entailment).score("It works.", ["It is working."])
    return settings.entailment.model


def _ollama(settings: Settings) -> str:
    Llm(settings.llm).check()
    return f"{settings.llm.model} at {settings.llm.base_url}"


def _ocr(_: Settings) -> str:
    if not ocr.is_installed():
        raise ModelUnavailableError(f"Scans and pictures are not read. {ocr.INSTALL}")
    return "RapidOCR is installed"
