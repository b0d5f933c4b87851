"""Noticing collections that are mostly not English, and switching a file to models for them."""

from dataclasses import dataclass, replace

from rag.core.config.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from rag.core.jobs import Task
from rag.ingest.embedders import WITH_CROSS_ENCODER
from rag.ingest.tasks import Tasks
from store import documents
from store.database import Database
from store.index import vectors
from store.key_value import PREFERENCES

_CHOSEN = "multilingual models"


@dataclass(frozen=True)
class Multilingual:
    """The multilingual models: an embedder for the whole file, and a second cross-encoder."""

    _database: Database

    def wanted_by(self) -> dict[str, str]:
        """Return the language of each collection that the file's English embedder serves badly."""
        with self._database.read() as cursor:
            model = vectors.active_model(cursor)
            is_english = model and model.name == DEFAULT_EMBEDDER
            return documents.mostly_not_english(cursor) if is_english else {}

    def choose(self, tasks: Tasks) -> Task:
        """Return the task that re-embeds. The cross-encoder is used once that is done."""
        with self._database.record() as cursor:
            PREFERENCES.put(cursor, _CHOSEN, "true")
        task = tasks.switch_model(MULTILINGUAL_EMBEDDER)
        return replace(task, arguments={**task.arguments, WITH_CROSS_ENCODER: True})

    def is_on(self) -> bool:
        """Tell whether they were chosen, and the file still has their embedder."""
        with self._database.read() as cursor:
            model = PREFERENCES.get(cursor, _CHOSEN) and vectors.active_model(cursor)
        return bool(model and model.name == MULTILINGUAL_EMBEDDER)
