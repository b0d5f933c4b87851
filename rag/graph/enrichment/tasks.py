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

_WARN_UNDER, _LARGER_UNDER = 0.8, 0.7


@dataclass(frozen=True)
class Failure:
    """A reply that gave nothing usable, or was cut off, as the model wrote it."""

    chunk_id: int
    document: str
    model: str
    status: Status
    reply: str


@dataclass(frozen=True)
class Health:
    """How a model's replies fared. `repaired` are among the valid; `dropped` counts items."""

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
        """A warning, if too few were."""
        if self.success >= _WARN_UNDER:
            return ""
        remedy = "Try a larger model." if self.success < _LARGER_UNDER else "Retry the failures."
        remedy += " Some were cut off: raise enrich.max_tokens." * bool(self.counts["truncated"])
        return f"Only {self.success:.0%} of {self.model}'s replies were valid. {remedy}"


@dataclass(frozen=True)
class Enrichment:
    """Makes tasks for `jobs.run` or `jobs.submit`. A valid reply is cached by text and model."""

    _database: Database
    _settings: Settings

    def task(
        self, documents: Iterable[str] = (), *, model: str | None = None, only_failed: bool = False
    ) -> Task:
        """Have an LLM extract entities and relations from some files or records, or from all."""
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
        """Have the NER model, and no LLM, tell people, organisations and places apart."""
        texts, model = self._texts(documents), self._settings.enrich.ner_model
        return _task(
            f"Type the entities of {pluralize(len(texts), 'chunk')}", texts, [model], ner=True
        )

    def trial_task(self, models: Sequence[str], *, sample: int = 10) -> Task:
        """Have some models read the same chunks, for `health(sample=…)`. It adds nothing."""
        texts, models = self._sample(sample), [self._model(each) for each in dict.fromkeys(models)]
        title = f"Compare {' and '.join(models)} on {pluralize(len(texts), 'chunk')}"
        return _task(title, texts, models, trial=True)

    def health(self, *, sample: int | None = None) -> list[Health]:
        """Sum up each model's latest replies: to every stored chunk, or to a trial's sample."""
        with self._database.read() as cursor:
            logged = extractions.replies(cursor)
        wanted = {each.digest for each in self._sample(sample)} if sample else None
        by_model: dict[str, list[Extraction]] = {}
        for each in (e for e in logged if wanted is None or e.digest in wanted):
            by_model.setdefault(each.model, []).append(each)
        return [_health(model, own) for model, own in by_model.items()]

    def failures(self, model: str | None = None) -> list[Failure]:
        """List the failures of a model, or of all."""
        with self._database.read() as cursor:
            failed = [e for e in extractions.replies(cursor, model=model) if e.status != "valid"]
            texts = extractions.texts(cursor, digests=[e.digest for e in failed]) if failed else []
        places = {each.digest: (each.chunk_id, each.document) for each in texts}
        return [Failure(*places[e.digest], e.model, e.status, e.reply) for e in failed]

    def withdraw(self) -> None:
        """Take what models added out of the graph. The cache stays, so adding it again is quick."""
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
        """Digests fall at random, so the lowest are a fair sample, and the same every time."""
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


def _health(model: str, own: Sequence[Extraction]) -> Health:
    counts = Counter(each.status for each in own)
    return Health(
        model,
        len(own),
        {status: counts[status] for status in get_args(Status)},
        sum(each.is_repaired and each.status == "valid" for each in own),
        sum(each.dropped for each in own),
        *(mean(getattr(each, name) for each in own) for name in ("entities", "triples", "seconds")),
    )
