"""Checking each thing that Throughline depends on."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from rag.core.config.settings import MULTILINGUAL_EMBEDDER, EmbeddingSettings, Settings
from rag.core.documents import Stats
from rag.core.errors import ModelUnavailableError, ThroughlineError
from rag.ingest.readers.layout import ocr
from rag.ingest.virus_scan import require_clean
from rag.models.answer_reader import AnswerReader
from rag.models.cross_encoder import CrossEncoder, Entailment, classifier_files
from rag.models.embedder import embedder_files, load_embedder, pinned_to
from rag.models.llm import Llm
from rag.models.llm.privacy import privacy_warning
from rag.models.model_cache import ModelFiles
from rag.models.onnx_runtime import files_to_convert
from rag.serve.messages.system import Finding
from rag.text.humanize import format_bytes, pluralize
from store.index.hnsw import connect_with_vss
from store.maintenance.backups import size_on_disk

_OPTIONAL = ("entailment", "ollama", "model server", "ocr", "multilingual")


def run_checks(
    settings: Settings, stats: Callable[[], Stats], *, thorough: bool
) -> Iterator[Finding]:
    """Look at each part. To be `thorough` is to run each model, and download it if need be."""
    stats = cache(stats)
    settings = settings.replace(embedding=_embedding_in_use(settings, stats).model_dump())
    checks: dict[str, Callable[[Settings], str]] = {
        "database": partial(_database, stats),
        "vss": _vss,
        "embedder": _embedder,
        "cross-encoder": _cross_encoder,
        "reader": _reader,
        "entailment": _entailment,
        "ollama" if settings.llm.api == "ollama" else "model server": partial(_llm, thorough),
        "ocr": _ocr,
    }
    if settings.ingest.clamd:
        checks["virus scan"] = _virus_scan
    files = {
        "embedder": embedder_files(settings.embedding),
        "cross-encoder": classifier_files(settings.cross_encoder),
        "reader": files_to_convert(settings.reader.model),
        "entailment": classifier_files(settings.entailment),
    }
    if settings.embedding.model == MULTILINGUAL_EMBEDDER:
        second = settings.cross_encoder.multilingual
        checks["multilingual"] = lambda given: _cross_encoder(
            given.replace(cross_encoder=second.model_dump())
        )
        files["multilingual"] = classifier_files(second)
    for name, check in checks.items():
        try:
            if name in files and files[name].name and not thorough:
                yield _check_download(name, files[name])
            else:
                yield Finding(name, "ok", check(settings))
        except ThroughlineError as error:
            yield Finding(name, "warning" if name in _OPTIONAL else "failed", str(error))
    if (folder := Path(settings.embedding.model)).is_dir() and not any(folder.glob("modules.json")):
        lack = "has no modules.json, so its pooling and its window are guessed"
        yield Finding("embedder's folder", "warning", f"{folder} {lack}. Copy the whole model.")
    if leaving := privacy_warning(settings.llm, *settings.llm_names()):
        yield Finding("privacy", "warning", leaving)


def _embedding_in_use(settings: Settings, stats: Callable[[], Stats]) -> EmbeddingSettings:
    """A file keeps the model and the weights that it was embedded with."""
    with suppress(ThroughlineError):  # the check of the database reports it
        stored = stats().embedding if settings.store.path.exists() else None
        if stored:
            return pinned_to(stored, settings.embedding.for_model(stored.name))
    return settings.embedding


def _check_download(name: str, files: ModelFiles) -> Finding:
    if files.on_disk():
        return Finding(name, "ok", f"{files.name} is on disk")
    files.require_downloadable()
    remedy = "It is downloaded on first use. To fetch it now, run: throughline doctor"
    return Finding(name, "warning", f"{files.name} is not on disk, or only in part. {remedy}")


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


def _llm(thorough: bool, settings: Settings) -> str:
    llm = Llm(settings.llm)
    unlisted = [x for x in settings.llm_names() or [""] if not llm.using(model=x).is_listed()]
    if thorough:
        llm.try_out()
    if unlisted:
        raise ModelUnavailableError(
            f"The server does not list {unlisted[0]}, so another model may reply in its name. "
            f"It lists: {', '.join(llm.installed()) or 'none'}."
        )
    return f"{settings.llm.model} at {settings.llm.base_url}, {llm.context():,} tokens of context"


def _virus_scan(settings: Settings) -> str:
    require_clean("A test", b"Is it working?", settings.ingest.clamd)
    return f"clamd answers at {settings.ingest.clamd}"


def _ocr(_: Settings) -> str:
    if not ocr.is_installed():
        raise ModelUnavailableError(f"Scans and pictures are not read. {ocr.INSTALL}")
    return "RapidOCR is installed"
