"""Checking each thing that Throughline depends on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from rag.core.documents import ignore_progress
from rag.core.errors import ModelUnavailableError, ThroughlineError
from rag.core.settings import Settings
from rag.ingest.readers.printed import ocr
from rag.models.cross_encoder import CrossEncoder, Entailment
from rag.models.embedder import load_embedder
from rag.models.llm import Llm
from rag.serve.cli.client import connect
from rag.serve.cli.terminal import warn
from rag.text.phrasing import counted
from store.hnsw import connect_with_vss


@dataclass(frozen=True)
class Finding:
    """One check's outcome. `warning` marks what Throughline can work without."""

    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def examine(settings: Settings) -> Iterator[Finding]:
    """Try each part for real. This downloads the models that are not on disk yet."""
    checks: dict[str, Callable[[Settings], str]] = {
        "database": _database,
        "vss": _vss,
        "embedder": _embedder,
        "cross-encoder": _cross_encoder,
        "entailment": _entailment,
        "ollama": _ollama,
        "ocr": _ocr,
    }
    for name, check in checks.items():
        try:
            yield Finding(name, "ok", check(settings))
        except ThroughlineError as error:
            yield Finding(
                name, "warning" if check in (_entailment, _ollama, _ocr) else "failed", str(error)
            )


def _database(settings: Settings) -> str:
    if not settings.store.path.exists():
        return f"{settings.store.path} will be created on first use"
    with connect(settings, ignore_progress, warn) as service:
        return f"{settings.store.path} holds {counted(service.stats().documents, 'document')}"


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
