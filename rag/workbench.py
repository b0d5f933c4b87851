"""The Workbench: one open knowledge base. It wires the parts together and holds no logic."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any, Self, Unpack

from rag.answer.generate.llm_writer import StreamListener, ignore
from rag.answer.result import Answer, Mode, Source
from rag.conversation.chat import Chat
from rag.conversation.history import History
from rag.conversation.saved_settings import Preferences
from rag.conversation.turn import TurnModels
from rag.core.config.paths import located
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.core.documents import (
    DEFAULT_COLLECTION,
    Deleted,
    OnProgress,
    Passage,
    Stats,
    StoredDocument,
    StoredFile,
    ignore_progress,
)
from rag.core.errors import DiskFullError, ReadOnlyError
from rag.core.filters import Filters
from rag.core.jobs import BACK_UP, ENRICH, INGEST, REVIEW, SWITCH_MODEL, Job
from rag.evaluate.answers import AnswerRuns
from rag.evaluate.evaluator import Evaluator
from rag.evaluate.questions.saved_sets import QuestionSets
from rag.evaluate.runs import Runs
from rag.graph.build.incremental_update import refresh_graph
from rag.graph.enrichment.enrich_job import EnrichJob
from rag.graph.enrichment.tasks import Enrichment
from rag.graph.explore.edits import Edits
from rag.graph.explore.explorer import Graph
from rag.ingest.embedders import Embedders, ReembedJob
from rag.ingest.ingest_job import IngestJob, report_of
from rag.ingest.library import Library
from rag.ingest.report import IngestReport
from rag.ingest.tasks import IngestOptions, Tasks
from rag.jobs.queue import Jobs
from rag.jobs.run import Handler
from rag.maintenance.api_keys import Keys
from rag.maintenance.backups import Backups
from rag.maintenance.integrity_check import check
from rag.maintenance.purge import Purger
from rag.maintenance.reports import CheckReport, Purged
from rag.models.cross_encoder import CrossEncoder, Entailment
from rag.models.llm import Llm
from rag.retrieve.explain.diagnosis import Diagnosis, diagnose
from rag.retrieve.explain.trace_builder import rank
from rag.retrieve.profiles import Profiles
from rag.retrieve.query_context import QueryContext
from rag.retrieve.retriever import Retriever
from rag.retrieve.trace import Trace
from rag.support.conflicts.rulings import Conflicts
from rag.support.desk import SupportDesk
from rag.support.handoff_queue import Handoffs
from rag.support.knowledge_gaps import Gaps
from rag.support.review_job import ReviewJob
from rag.support.topic_summaries import Topics
from rag.text.encoding import clean
from store.database import Database
from store.index import corpus
from store.maintenance import backups


class Workbench(Evaluator):
    """A knowledge base in one DuckDB file. Threads may share it; models load on first use.

    With no settings, it reads config.toml and the environment. `db` overrides the file to open.
    `any_model` opens a file that has another embedding model than they name, to `reembed` it.
    Several processes may open one file `read_only`, while none has it open to write.
    `library`, `history`, `profiles`, `question_sets`, `runs` and `answer_runs` hold what is saved.
    `graph` explores the entities, and `edits` corrects them.
    `gaps`, `conflicts`, `topics` and `handoffs` hold what awaits a person.
    `jobs.submit` runs a task of `tasks`, `enrichment` or `review` in the background.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        db: str | Path | None = None,
        any_model: bool = False,
        read_only: bool = False,
    ) -> None:
        settings = settings or Settings.load()
        self.settings = settings = settings.replace(store={"path": db}) if db else settings
        self.read_only = read_only
        self._database = database = Database(settings.store.path, read_only=read_only)
        self._embedders = embedders = Embedders(database, settings.embedding)
        self.library = Library(database)
        self.profiles = Profiles(database, settings.search)
        self.runs, self.answer_runs = Runs(database), AnswerRuns(database)
        self.history, self.preferences = History(database), Preferences(database, settings)
        self.graph, self.edits = Graph(database), Edits(database, embedders.of)
        self.enrichment = Enrichment(database, settings)
        self.backups, self.keys = Backups(database, settings), Keys(database)
        self.tasks = Tasks(database, embedders)
        cross_encoder = CrossEncoder(settings.cross_encoder)
        self._retriever = retriever = Retriever(
            database, embedders.of, cross_encoder, settings.vectors
        )
        self.question_sets = QuestionSets(database, retriever.corpus)
        self.conflicts = Conflicts(database, retriever.corpus, settings.review)
        self.topics = Topics(database, retriever.corpus, settings.review.topic_entries)
        self.review = ReviewJob(database, embedders, settings, self.conflicts, self.topics)
        self.gaps = Gaps(database, retriever, self._ask_again, self.upload)
        self.handoffs = Handoffs(database, self.history, lambda: self.preferences.applied().desk)
        models = TurnModels(retriever, cross_encoder, Entailment(settings.entailment))
        desk = SupportDesk(database, self.history, self.conflicts)
        self._chat = Chat(models, desk, self.history, settings)
        handlers: dict[str, Handler] = {
            INGEST: IngestJob(database, embedders, settings),
            SWITCH_MODEL: ReembedJob(database, embedders, settings),
            ENRICH: EnrichJob(database, embedders.of, settings),
            BACK_UP: self.backups.daily,
            REVIEW: self.review,
        }
        self.jobs = Jobs(database, handlers, patient=[ENRICH, REVIEW])
        try:
            if not any_model:
                embedders.check()
            with suppress(DiskFullError, ReadOnlyError):
                refresh_graph(database)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file. A background job goes on at the next `jobs.start`."""
        self.jobs.close()
        self._retriever.close()
        self._database.close()

    def ingest(
        self,
        paths: str | Path | Iterable[str | Path],
        *,
        collection: str = DEFAULT_COLLECTION,
        on_progress: OnProgress = ignore_progress,
        **options: Unpack[IngestOptions],
    ) -> IngestReport:
        """Ingest files and folders. A bad file is reported, not raised.

        Args:
            paths: One file or folder, or several.
            collection: The collection to put them in.
            on_progress: Called as the work goes on.
            **options: The fields of `IngestOptions`, such as `password` and `encoding`.

        Returns:
            What became of each file.

        Raises:
            SettingsError: An option has a value that cannot be used.
        """
        task = self.tasks.ingest(paths, collection=collection, **options)
        return self.report(self.jobs.run(task, on_progress).id)

    def upload(
        self,
        contents: Iterable[tuple[str, bytes]],
        *,
        collection: str = DEFAULT_COLLECTION,
        replace: bool = False,
        on_progress: OnProgress = ignore_progress,
        **options: Unpack[IngestOptions],
    ) -> IngestReport:
        """Ingest pairs of name and bytes. A name in use gets a number, unless `replace` is set."""
        task = self.tasks.upload(contents, collection=collection, replace=replace, **options)
        return self.report(self.jobs.run(task, on_progress).id)

    def report(self, job: int) -> IngestReport:
        """Return what has become of each file of an ingest so far."""
        return report_of(self._database, self.jobs.get(job))

    def reembed(
        self, model: str | None = None, *, on_progress: OnProgress = ignore_progress
    ) -> Job:
        """Switch to an embedding model; by default that of the settings. Run again, it resumes."""
        return self.jobs.run(self.tasks.switch_model(model), on_progress)

    def files(self) -> list[StoredFile]:
        """List the ingested files."""
        return self.library.files()

    def show(self, name: str, *, collection: str | None = None) -> list[StoredDocument]:
        """Return the indexed text of a record, or of each document in a file."""
        return self.library.show(name, collection=collection)

    def delete(self, name: str, *, collection: str | None = None) -> Deleted:
        """Delete a record or a file, and say what went. Old answers keep what they quoted."""
        return self.library.delete(name, collection=collection)

    def purge(self, *names: str, collection: str | None = None) -> Purged:
        """Delete files or records, unless that was done, and clear their text from the file."""
        return Purger(self._database, self.question_sets, self.runs)(names, collection)

    def check(
        self, *, repair: bool = False, on_progress: OnProgress = ignore_progress
    ) -> CheckReport:
        """Verify the vectors, postings, mentions and edges against the chunks."""
        return check(self._database, self._embedders, self.settings, repair, on_progress)

    def restore(self, backup: str | Path) -> Path | None:
        """Go back to a backup, keys apart, and return where the file that it replaced is kept."""
        self._database.require_writable()
        with self.jobs.idle(), self.keys.preserved():
            aside = backups.restore(self._database.path, located(backup), self._database)
        refresh_graph(self._database)
        return aside

    def stats(self) -> Stats:
        """Count what the knowledge base holds."""
        with self._database.read() as cursor:
            return corpus.stats(cursor)

    def profile(self, profile: Profile | str | None = None, *, top_k: int | None = None) -> Profile:
        """Return a profile by name; None means the settings' own."""
        profile = self.profiles.resolve(profile)
        return profile if top_k is None else profile.replace(top_k=top_k)

    def gather(self, query: str, **filters: Any) -> QueryContext:
        """Embed a question once, to `rank` it under any number of profiles."""
        return self._retriever.gather(query, Filters.checked(filters))

    def rank(self, view: QueryContext, profile: Profile | str | None = None) -> Trace:
        """Rank what `gather` returned, with no embedding."""
        return rank(view, self.profile(profile))

    def why_missing(
        self, view: QueryContext, passage: Passage, profile: Profile | str | None = None
    ) -> Diagnosis:
        """Find the stage that lost a passage, and the least changes that would bring it in."""
        return diagnose(view, self.profile(profile), passage.id)

    def passages(self, text: str = "", *, limit: int = 50) -> list[Passage]:
        """Look up passages that have each word of a text, in their own or their document's name."""
        return self._retriever.corpus().containing(clean(text), limit)

    def search(
        self,
        query: str,
        *,
        top_k: int | None = None,
        profile: Profile | str | None = None,
        **filters: Any,
    ) -> Trace:
        """Find the passages that bear on a question, with the reasons.

        The filters, here and in `gather`, `ask` and `evaluate`, are `collection`, `kind`,
        `document` and `language`, each a value or a list, and `metadata`, a dict of such by field.
        """
        chosen = self.profile(profile, top_k=top_k)
        return self._retriever.search(query, Filters.checked(filters), chosen)

    def ask(
        self,
        question: str,
        *,
        mode: Mode = "answer",
        profile: Profile | str | None = None,
        conversation: int | None = None,
        redo: int | None = None,
        rewrite: str = "",
        settings: Mapping[str, Any] | None = None,
        on_text: Callable[[str], None] = ignore,
        on_sources: Callable[[Sequence[Source]], None] = ignore,
        stop: Event | None = None,
        image: bytes | None = None,
        **filters: Any,
    ) -> Answer:
        """Answer with checked citations, or refuse.

        In a `conversation`, the question follows its turns and is stored; `redo` is the id of one
        of them to answer again. `rewrite` says what the question means, a line for each part.
        `settings` changes `llm`, `answer` and `desk` for this call. `on_sources` and then `on_text`
        get a generated answer as it is written, unchecked, until `stop` is set. An `image` from
        the user is dealt with as `desk.images` says.
        """
        return self._chat.ask(
            *(question, mode, self.profile(profile), Filters.checked(filters)),
            conversation=conversation,
            redo=redo,
            rewrite=rewrite,
            changes=settings,
            listener=StreamListener(on_text, on_sources),
            stop=stop,
            image=image,
        )

    def models(self) -> list[str]:
        """List the models that are installed in Ollama."""
        return Llm(self.settings.llm).installed()

    def _ask_again(self, question: str, profile: Profile, filters: Filters) -> Answer:
        changes = self.preferences.changes()
        return self._chat.ask(question, "answer", profile, filters, changes=changes, is_trial=True)
