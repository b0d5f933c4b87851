"""Starting an enrichment, and seeing how well each model does."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import get_args

from rag.core.config.settings import Settings
from rag.core.errors import NotFoundError, SettingsError
from rag.core.graph import Extraction, Status
from rag.core.jobs import ENRICH, Item, Task, subject_of
from rag.graph.build.incremental_update import update_graph
from rag.ingest.name_lookup import resolve
from rag.text.humanize import pluralize
from store.database import Database
from store.graph import extractions
from store.graph.extractions import Text

_WARN_BELOW, _TOO_SMALL_BELOW = 0.8, 0.7  # shares of a model's replies that are valid


@dataclass(frozen=True)
class Failure:
    """A reply that gave nothing usable, or was cut off, as the model wrote it.

    Where the `status` is failed there was none, and `reply` says why.
    """

    chunk_id: int
    document: str
    model: str
    status: Status
    reply: str


@dataclass(frozen=True)
class Health:
    """Statistics on one model's replies.

    `counts` has the number of replies of each status. `repaired` counts valid replies whose JSON
    needed repair. `dropped` counts entities and triples that were discarded.
    """

    model: str
    chunks: int
    counts: dict[str, int]
    repaired: int
    dropped: int
    entities_a_chunk: float
    triples_a_chunk: float
    seconds_a_chunk: float

    @property
    def success(self) -> float:
        """The share of the replies that were valid."""
        return self.counts["valid"] / self.chunks

    @property
    def advice(self) -> str:
        """A warning with a remedy if under 80% of the replies were valid, or else ""."""
        if self.success >= _WARN_BELOW:
            return ""
        remedy = "Try a larger model." if self.success < _TOO_SMALL_BELOW else "Retry the failures."
        if self.counts["truncated"]:
            remedy += " Some were cut off: raise enrich.max_tokens."
        return f"Only {self.success:.0%} of {self.model}'s replies were valid. {remedy}"


@dataclass(frozen=True)
class Enrichment:
    """Makes tasks for `jobs.run` or `jobs.submit`. A valid reply is cached by text and model."""

    _database: Database
    _settings: Settings

    def task(
        self, documents: Iterable[str] = (), *, model: str | None = None, only_failed: bool = False
    ) -> Task:
        """Make a task in which an LLM extracts entities and relations.

        Args:
            documents: Names of files or records. By default, all.
            model: An LLM. By default `enrich.model`, or else `llm.model`.
            only_failed: Take only the chunks on which this model failed before.

        Returns:
            A task for `jobs.run` or `jobs.submit`.

        Raises:
            NotFoundError: A document is unknown, or there is no chunk to work on.
            AmbiguousNameError: A name fits several documents.
            SettingsError: No model is named or set.
        """
        model, texts = self._model(model), self._texts(documents)
        if only_failed:
            with self._database.read() as cursor:
                failed = {
                    e.digest
                    for e in extractions.replies(cursor, model=model)
                    if e.status != "valid"
                }
            if not (texts := [each for each in texts if each.digest in failed]):
                raise NotFoundError(f"{model} has no failure to retry.")
        return _task(f"Enrich {pluralize(len(texts), 'chunk')} with {model}", texts, [model])

    def typing_task(self, documents: Iterable[str] = ()) -> Task:
        """Make a task in which the NER model types people, organisations and places, with no LLM.

        Args:
            documents: Names of files or records. By default, all.

        Returns:
            A task for `jobs.run` or `jobs.submit`.

        Raises:
            NotFoundError: A document is unknown, or the knowledge base is empty.
            AmbiguousNameError: A name fits several documents.
        """
        texts, model = self._texts(documents), self._settings.enrich.ner_model
        return _task(
            f"Type the entities of {pluralize(len(texts), 'chunk')}", texts, [model], ner=True
        )

    def trial_task(self, models: Sequence[str], *, sample: int = 10) -> Task:
        """Make a task that compares models on the same chunks, without changing the graph.

        Args:
            models: The LLMs to compare.
            sample: How many chunks each reads. Pass the same number to `health` afterwards.

        Returns:
            A task for `jobs.run` or `jobs.submit`.

        Raises:
            NotFoundError: The knowledge base is empty.
        """
        texts, models = self._sample(sample), [self._model(each) for each in dict.fromkeys(models)]
        title = f"Compare {' and '.join(models)} on {pluralize(len(texts), 'chunk')}"
        return _task(title, texts, models, trial=True)

    def health(self, *, sample: int | None = None) -> list[Health]:
        """Summarise each model's latest replies.

        Args:
            sample: Count only the chunks of a trial of this size. By default, all chunks.

        Returns:
            One `Health` for each model that has replied.
        """
        with self._database.read() as cursor:
            all_replies = extractions.replies(cursor)
        wanted = {each.digest for each in self._sample(sample)} if sample else None
        by_model: dict[str, list[Extraction]] = {}
        for each in (e for e in all_replies if wanted is None or e.digest in wanted):
            by_model.setdefault(each.model, []).append(each)
        return [_health(model, replies) for model, replies in by_model.items()]

    def failures(self, model: str | None = None) -> list[Failure]:
        """List the replies that were not valid.

        Args:
            model: Only this model's. By default, those of every model.

        Returns:
            Each failure, with its chunk and the reply as the model wrote it.
        """
        with self._database.read() as cursor:
            failed = [e for e in extractions.replies(cursor, model=model) if e.status != "valid"]
            texts = extractions.texts(cursor, digests=[e.digest for e in failed]) if failed else []
        places = {each.digest: (each.chunk_id, each.document) for each in texts}
        return [Failure(*places[e.digest], e.model, e.status, e.reply) for e in failed]

    def withdraw(self) -> None:
        """Remove what models added to the graph. Replies stay cached, so redoing it is quick."""
        with self._database.write() as cursor:
            extractions.withdraw(cursor)
            update_graph(cursor)

    def _model(self, model: str | None) -> str:
        if not (model := model or self._settings.enrich.model or self._settings.llm.model):
            raise SettingsError("No model is set. Name one, or set llm.model.")
        return model

    def _texts(self, documents: Iterable[str]) -> list[Text]:
        with self._database.read() as cursor:
            named = [
                resolve(cursor, name, None)
                for name in ([documents] if isinstance(documents, str) else documents)
            ]
            texts = extractions.texts(
                cursor, within=[(each.file_id, each.record) for each in named]
            )
        if not texts:
            raise NotFoundError("There is nothing to enrich. Add documents first.")
        return texts

    def _sample(self, size: int) -> list[Text]:
        """Take the texts with the lowest hashes: a random sample that is the same every time."""
        return sorted(self._texts(()))[: max(1, size)]


def _task(
    title: str,
    texts: Sequence[Text],
    models: Sequence[str],
    *,
    ner: bool = False,
    trial: bool = False,
) -> Task:
    items = [
        Item(t.document, subject_of(t.collection, t.location), {"digest": t.digest, "model": model})
        for model in models
        for t in texts
    ]
    return Task(ENRICH, title, {"ner": ner, "trial": trial}, items)


def _health(model: str, replies: Sequence[Extraction]) -> Health:
    counts = Counter(each.status for each in replies)
    return Health(
        model,
        len(replies),
        {status: counts[status] for status in get_args(Status)},
        sum(each.is_repaired and each.status == "valid" for each in replies),
        sum(each.dropped for each in replies),
        entities_a_chunk=mean(each.entities for each in replies),
        triples_a_chunk=mean(each.triples for each in replies),
        seconds_a_chunk=mean(each.seconds for each in replies),
    )
