"""Keeping a file and its embedding model in agreement, and switching it to another."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache

from rag.core.config.settings import EmbeddingSettings, Settings
from rag.core.documents import EmbeddingModel, Progress
from rag.core.errors import ModelMismatchError, NotFoundError
from rag.ingest.indexer import Indexer
from rag.jobs.run import JobRun
from rag.models.cross_encoder import CrossEncoder
from rag.models.embedder import Embedder, load_embedder, pinned_to
from rag.models.lazy import Lazy
from rag.text.humanize import pluralize
from store.database import Cursor, Database
from store.index import vectors

WITH_CROSS_ENCODER = "with_cross_encoder"  # an argument of the job: fetch the multilingual one too
_BATCH = 64


class Embedders:
    """The file's embedder, which during and after a switch need not be that of the settings."""

    def __init__(self, database: Database, settings: EmbeddingSettings) -> None:
        self._database, self._settings = database, settings
        self._lock = threading.Lock()
        self._loaded: LRUCache[EmbeddingSettings, Lazy[Embedder]] = LRUCache(6)

    def check(self) -> None:
        """Refuse settings that name a model which the file neither has nor is switching to."""
        settings = self._settings
        with self._database.read() as cursor:
            stored, accepted = vectors.active_model(cursor), vectors.accepted_names(cursor)
        if stored is None or settings.model in accepted:
            return
        if stored.name != settings.model:
            key, was, now = "model", stored.name, settings.model
        elif settings.passage_prefix not in (None, stored.passage_prefix):
            key, was, now = "passage_prefix", stored.passage_prefix, str(settings.passage_prefix)
        else:
            return
        raise ModelMismatchError(
            f'{self._database.path} was embedded with embedding.{key} = "{was}", but the settings '
            f'say "{now}". Set it back, or switch the file over by running: throughline reembed'
        )

    def active(self) -> Embedder:
        """Return the embedder for new chunks."""
        with self._database.read() as cursor:
            stored = vectors.active_model(cursor)
        return self.of(stored)

    def of(self, stored: EmbeddingModel | None) -> Embedder:
        """Return the embedder of some stored vectors, or with None that of the settings."""
        if stored is None:
            return self.load(self._settings)
        settings = pinned_to(stored, self.settings_for(stored.name))
        embedder = self.load(settings)
        if Path(stored.name).is_dir() and stored.weights not in ("", embedder.model.weights):
            raise ModelMismatchError(
                f"The weights in {stored.name} have changed since {self._database.path} was "
                "embedded with them. Put them back, or run: throughline reembed"
            )
        if embedder.model.passage_prefix == stored.passage_prefix:
            return embedder
        return self.load(settings.replace(passage_prefix=stored.passage_prefix))

    def settings_for(self, model: str | None) -> EmbeddingSettings:
        """Return the settings for a model, or with None the file's settings."""
        return self._settings.for_model(model)

    def load(self, settings: EmbeddingSettings) -> Embedder:
        """Load a model, unless it is one of the last few. It is kept by its revision too."""
        with self._lock:
            lazy = self._loaded.setdefault(settings, Lazy(lambda: load_embedder(settings)))
        embedder = lazy()
        with self._lock:
            self._loaded.setdefault(embedder.settings, lazy)
        return embedder


@dataclass(frozen=True)
class ReembedJob:
    """The job that embeds every chunk anew. Searches use the old vectors until it ends."""

    database: Database
    embedders: Embedders
    settings: Settings

    def __call__(self, run: JobRun) -> str:
        """Embed the chunks that the model has not had yet, and then switch to it."""
        wanted = EmbeddingSettings.checked(
            {k: v for k, v in run.arguments.items() if k != WITH_CROSS_ENCODER}
        )
        run.report(Progress(f"Loading {wanted.model}", 0))
        indexer = Indexer(self.embedders.load(wanted), self.settings)
        if run.arguments.get(WITH_CROSS_ENCODER):
            run.report(Progress(f"Loading {self.settings.cross_encoder.multilingual_model}", 0))
            CrossEncoder(self.settings.cross_encoder.multilingual).score("Is it there?", ["It is."])
        with self.database.write() as cursor:
            if not (total := vectors.count(cursor)):
                raise NotFoundError(
                    "There is nothing to embed. Set embedding.model in config.toml."
                )
            model = indexer.embedder.model
            model_id = vectors.pending_id(cursor, model) or vectors.create(cursor, model)
            lacking = vectors.unembedded_chunks(cursor, model_id)
        too_long = 0
        for start in range(0, len(lacking), _BATCH):
            run.report(Progress(f"Embedding with {model.name}", 1 - (len(lacking) - start) / total))
            with self.database.write() as cursor:
                too_long += embed_chunks(cursor, indexer, model_id, lacking[start : start + _BATCH])
        with self.database.write() as cursor:
            vectors.activate(cursor, model_id, self.settings.embedding.model)
        warning = (
            f"This model reads {indexer.embedder.window} tokens, too few for "
            f"{pluralize(too_long, 'chunk')}. Re-chunk their files to cut them to size."
        )
        return warning if too_long else ""


def embed_chunks(cursor: Cursor, indexer: Indexer, model_id: int, ids: Sequence[int]) -> int:
    """Store a model's vectors of some chunks, and count those that are too long for it."""
    found, embedder = vectors.texts(cursor, ids), indexer.embedder
    texts = [indexer.embedded_text(*parts) for parts in found.values()]
    if texts:
        vectors.add(cursor, model_id, list(found), embedder.embed_passages(texts))
    return sum(len(embedder.token_offsets(text)) > embedder.window for text in texts)
