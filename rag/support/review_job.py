"""The job that looks for conflicts and refreshes the topic summaries."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from rag.answer.generate.llm_writer import LlmWriter, StreamListener
from rag.answer.generate.summaries import TEMPLATE
from rag.core.config.settings import Settings
from rag.core.documents import FileKey, Progress, ignore_progress
from rag.core.errors import ModelUnavailableError
from rag.core.jobs import REVIEW, Task
from rag.graph.build.incremental_update import refresh_graph
from rag.ingest.embedders import Embedders
from rag.ingest.pipeline import FileOptions, IngestPipeline
from rag.jobs.run import JobRun
from rag.models.cross_encoder import Entailment
from rag.models.llm import IN_CHAT, Llm
from rag.support.conflicts.contradiction_detection import ContradictionDetector
from rag.support.conflicts.rulings import Conflicts
from rag.support.topic_summaries import Topics
from store.database import Database, corpus_version
from store.index import vectors
from store.key_value import PREFERENCES
from store.support import conflicts as stored_conflicts


@dataclass(frozen=True)
class ReviewJob:
    """Runs after the corpus changes, and never delays a write. Without an LLM it uses rules."""

    _database: Database
    _embedders: Embedders
    _settings: Settings
    _conflicts: Conflicts
    _topics: Topics

    def task(self, *, model: str | None = None) -> Task:
        """Describe a review of the passages that are new, or could not be checked before.

        Args:
            model: The LLM to use; by default that of the settings. "" uses none.

        Returns:
            A task for `jobs.run` or `jobs.submit`.
        """
        return Task(REVIEW, "Look for conflicts and topics", {"model": model, "again": True})

    def due(self) -> Task | None:
        """Return the task, if reviews are automatic and the corpus has changed since the last."""
        with self._database.read() as cursor:
            is_new = PREFERENCES.get(cursor, REVIEW) != str(corpus_version(cursor))
            if not (self._settings.review.automatic and is_new and vectors.active_model(cursor)):
                return None
        return replace(self.task(), arguments={"model": None, "again": False})

    def __call__(self, run: JobRun) -> str:
        """Find conflicts, and then refresh the topic summaries."""
        with self._database.write() as cursor:
            version = corpus_version(cursor)
            stored_conflicts.sweep(cursor)
        entailment, llm = Entailment(self._settings.entailment), self._llm(run)

        def report(phase: int, step: Progress) -> None:
            run.report(replace(step, fraction=(phase + step.fraction) / 2))

        detector = ContradictionDetector(entailment, llm if llm.settings.model else None)
        self._conflicts.find(detector, partial(report, 0), again=run.arguments["again"])
        writer_for_language = partial(
            LlmWriter, llm, entailment, template=TEMPLATE, history=(), listener=StreamListener()
        )
        try:
            self._topics.refresh(writer_for_language, self._store, partial(report, 1))
        finally:
            refresh_graph(self._database)
        with self._database.record() as cursor:
            PREFERENCES.put(cursor, REVIEW, str(version))
        return ""

    def _llm(self, run: JobRun) -> Llm:
        chosen = run.arguments["model"]
        llm = Llm(self._settings.llm, IN_CHAT, run.stopping, {})
        llm = llm if chosen is None else llm.using(model=chosen)
        with suppress(ModelUnavailableError):
            llm.check()
            return llm
        return llm.using(model="")

    def _store(self, key: FileKey, content: bytes) -> None:
        pipeline = IngestPipeline(
            self._database, self._embedders.active(), self._settings, ignore_progress
        )
        pipeline.ingest(key, content, FileOptions(chunking="structural"))
