"""The Workbench: one open knowledge base. It wires the parts together and holds no logic."""

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from rag.answer.answering import Answerer, ignore_text
from rag.answer.result import Answer, Mode
from rag.conversation import history
from rag.core.conversations import Conversation
from rag.core.documents import (
    DEFAULT_COLLECTION,
    Deleted,
    OnProgress,
    Stats,
    StoredDocument,
    StoredFile,
    ignore_progress,
)
from rag.core.filters import Filters
from rag.core.graph import Entity, Subgraph
from rag.core.paths import expanded
from rag.core.profile import Profile, named_profile
from rag.core.settings import Chunking, Settings
from rag.evaluate.questions import read_beir
from rag.evaluate.run import Evaluation, evaluate
from rag.graph import explore
from rag.graph.linking import refresh_graph
from rag.ingest import embedding, library, sources
from rag.ingest.indexing import Indexer
from rag.ingest.pipeline import Ingestion
from rag.ingest.report import IngestReport
from rag.models.cross_encoder import CrossEncoder
from rag.models.embedder import load_embedder
from rag.models.lazy import Lazy
from rag.models.llm import Llm
from rag.retrieve.retriever import Retriever
from rag.retrieve.trace import Trace
from rag.retrieve.tracing import rank
from rag.retrieve.view import View
from store import corpus, files
from store.database import Database


class Workbench:
    """A knowledge base in one DuckDB file. Threads may share it; models load on first use.

    With no settings, it reads config.toml and the environment. `db` overrides the file to open.
    """

    def __init__(self, settings: Settings | None = None, *, db: str | Path | None = None) -> None:
        settings = settings or Settings.load()
        self.settings = settings = settings.replace(store={"path": db}) if db else settings
        self._database = Database(settings.store.path)
        self._changing = threading.Lock()
        self._embedder = Lazy(lambda: load_embedder(settings.embedding))
        cross_encoder = CrossEncoder(settings.cross_encoder)
        self._retriever = Retriever(self._database, self._embedder, cross_encoder, settings.vectors)
        self._answerer = Answerer(cross_encoder, Llm(settings.llm))
        try:
            embedding.check_model(self._database, settings.embedding)
            refresh_graph(self._database)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file."""
        self._retriever.close()
        self._database.close()

    @staticmethod
    def reembed(settings: Settings, *, on_progress: OnProgress = ignore_progress) -> list[str]:
        """Switch a file that is not open to the embedding model of `settings`; return warnings."""
        return embedding.reembed(settings, on_progress)

    def ingest(
        self,
        paths: str | Path | Iterable[str | Path],
        *,
        collection: str = DEFAULT_COLLECTION,
        kind: str | None = None,
        password: str | None = None,
        chunking: Chunking | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> IngestReport:
        """Ingest files and folders. A bad file is reported, not raised."""
        found = sources.from_paths([paths] if isinstance(paths, str | Path) else paths, collection)
        return self._ingest(found, kind, password, chunking, on_progress)

    def upload(
        self,
        contents: Iterable[tuple[str, bytes]],
        *,
        collection: str = DEFAULT_COLLECTION,
        password: str | None = None,
        replace: bool = False,
        chunking: Chunking | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> IngestReport:
        """Ingest pairs of name and bytes. A name in use gets a number, unless `replace` is set."""
        found = sources.from_uploads(self._database, contents, collection, replace=replace)
        return self._ingest(found, None, password, chunking, on_progress)

    def files(self) -> list[StoredFile]:
        """List the ingested files."""
        with self._database.read() as cursor:
            return files.listing(cursor)

    def show(self, name: str, *, collection: str | None = None) -> list[StoredDocument]:
        """Return the indexed text of a record, or of each document in a file."""
        return library.show(self._database, name, collection)

    def delete(self, name: str, *, collection: str | None = None) -> Deleted:
        """Delete a record or a file, and say what went."""
        with self._changing:
            return library.delete(self._database, name, collection)

    def stats(self) -> Stats:
        """Count what the knowledge base holds."""
        with self._database.read() as cursor:
            return corpus.stats(cursor)

    def profile(self, profile: Profile | str | None = None, *, top_k: int | None = None) -> Profile:
        """Return a profile by name; None means the settings' own."""
        if not isinstance(profile, Profile):
            profile = named_profile(profile or "default", self.settings.search)
        return profile if top_k is None else profile.replace(top_k=top_k)

    def gather(self, query: str, **filters: Any) -> View:
        """Embed a question once, to `rank` it under any number of profiles."""
        return self._retriever.gather(query, Filters.checked(filters))

    def rank(self, view: View, profile: Profile | str | None = None) -> Trace:
        """Rank what `gather` returned, with no embedding."""
        return rank(view, self.profile(profile))

    def search(
        self,
        query: str,
        *,
        top_k: int | None = None,
        profile: Profile | str | None = None,
        **filters: Any,
    ) -> Trace:
        """Find the passages that bear on a question, with the reasons.

        The filters, here and in `gather`, `ask` and `evaluate`, are `collection`, `document` and
        `language`, each one value or a list, and `metadata`, a dict of such by field.
        """
        chosen = self.profile(profile, top_k=top_k)
        return self._retriever.search(query, Filters.checked(filters), chosen)

    def ask(
        self,
        question: str,
        *,
        mode: Mode = "answer",
        profile: Profile | str | None = None,
        on_text: Callable[[str], None] = ignore_text,
        **filters: Any,
    ) -> Answer:
        """Answer with citations, or refuse. `on_text` gets a generated answer as it is written."""
        trace = self.search(question, profile=profile, **filters)
        return self._answerer.answer(trace, mode, on_text)

    def record(self, answer: Answer, *, conversation: int | None = None) -> int:
        """Store a question and its answer in a conversation, or a new one; return its id."""
        return history.record(self._database, answer, conversation)

    def conversations(self) -> list[Conversation]:
        """List conversations, newest first."""
        return history.listing(self._database)

    def answers(self, conversation: int) -> list[Answer]:
        """Return a conversation's turns, oldest first."""
        return history.answers(self._database, conversation)

    def entities(self, text: str = "", *, limit: int = 20) -> list[Entity]:
        """Find entities by part of a name; with no text, return the most mentioned."""
        return explore.find_entities(self._database, text, limit)

    def neighbourhood(self, entity: str, *, depth: int = 1, limit: int = 60) -> Subgraph:
        """Return an entity with its neighbours, up to `depth` edges away."""
        return explore.neighbourhood(self._database, entity, depth, limit)

    def evaluate(
        self,
        folder: str | Path,
        *,
        profile: Profile | str | None = None,
        on_progress: OnProgress = ignore_progress,
        **filters: Any,
    ) -> Evaluation:
        """Score a BEIR folder's questions against what is ingested."""
        questions = read_beir(expanded(folder))
        chosen, scope = self.profile(profile), Filters.checked(filters)
        return evaluate(self._retriever, questions, chosen, scope, on_progress)

    def _ingest(
        self,
        incoming: Sequence[sources.Incoming],
        kind: str | None,
        password: str | None,
        chunking: Chunking | None,
        on_progress: OnProgress,
    ) -> IngestReport:
        settings = self.settings.ingest.replace(chunking=chunking or self.settings.ingest.chunking)
        indexer = Indexer(self._embedder(), settings)
        ingestion = Ingestion(self._database, indexer, settings, kind, password, on_progress)
        with self._changing:
            return ingestion.run(incoming)
