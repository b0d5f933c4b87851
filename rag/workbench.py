"""The Workbench: one open knowledge base. Its methods only call on its parts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any, Self, Unpack

from rag.answer.generate.llm_writer import StreamListener, ignore
from rag.answer.result import Answer, Mode, Source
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
from rag.core.filters import FilterOptions, Filters
from rag.core.jobs import Job
from rag.evaluate.evaluator import Evaluator
from rag.ingest.ingest_job import report_of
from rag.ingest.report import IngestReport
from rag.ingest.tasks import IngestOptions
from rag.maintenance.integrity_check import check, refresh_indexes
from rag.maintenance.purge import Purger
from rag.maintenance.reports import CheckReport, Purged
from rag.models.llm import Llm
from rag.retrieve.explain.diagnosis import Diagnosis, diagnose
from rag.retrieve.explain.trace_builder import rank
from rag.retrieve.query_context import QueryContext
from rag.retrieve.trace import Trace
from rag.text.encoding import clean
from rag.wiring import Wiring
from store.index import corpus
from store.maintenance import backups


class Workbench(Wiring, Evaluator):
    """A knowledge base in one DuckDB file. Threads may share it; models load on first use.

    Any method that writes raises `ReadOnlyError` on a read-only workbench, and `DiskFullError` if
    the disk has no room.

    Args:
        settings: By default, they are read from config.toml and the environment.
        db: The file to open, in place of `settings.store.path`. It is created if it is missing.
        any_model: Open a file that was embedded with another model than the settings name, so
            that `reembed` can switch it.
        read_only: Change nothing. Several processes may open a file so, while none writes to it.

    Attributes:
        library: The stored files, with their versions and originals.
        history: The stored conversations.
        profiles: The saved search profiles.
        preferences: The saved model settings.
        graph: Explores the entities and their relations. `edits` corrects them.
        question_sets: The saved questions. `runs` and `answer_runs` hold their evaluations.
        cards: Each document's title, type, parties, date and period, and corrections to them.
        grids: Asks every document the same questions.
        jobs: Runs a task of `tasks`, `enrichment` or `review`, here or in the background.
        watch: The folders whose files are ingested as they change, once it is started.
        gaps: The unanswered questions. `conflicts`, `topics` and `handoffs` hold the rest of
            what awaits a person.
        backups: Copies of the file.
        keys: The API keys.

    Raises:
        StoreLockedError: The file is open in another workbench or process.
        ModelMismatchError: The file was embedded with another model than the settings name.
        StoreError: The file cannot be opened.
        SettingsError: A setting is unknown or has a wrong value.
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
        settings = settings.replace(store={"path": db}) if db else settings
        super().__init__(settings, any_model=any_model, read_only=read_only)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ingest(
        self,
        paths: str | Path | Iterable[str | Path],
        *,
        collection: str = DEFAULT_COLLECTION,
        on_progress: OnProgress = ignore_progress,
        **options: Unpack[IngestOptions],
    ) -> IngestReport:
        """Add or update files and folders. A file that cannot be read is reported, not raised.

        Args:
            paths: A file or folder, or several. Folders are read with their subfolders.
            collection: The collection to put them in.
            on_progress: Called with each step's `Progress`. Raise from it to cancel.
            **options: `kind`, `password`, `chunking`, `encoding`; `columns`, which corrects the
                roles of a table's columns; `remove_gone`, which deletes the files that left a
                folder; and `ray`, the address of a Ray cluster to do the work on.

        Returns:
            A status for each file; `ok` is false if any failed.

        Raises:
            SettingsError: An option has a wrong value.
            ModelUnavailableError: The embedding model cannot be loaded.
            ClusterError: The Ray cluster cannot be used.
            JobError: The job was cancelled.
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
        """Ingest files that are held in memory.

        Args:
            contents: Pairs of a file name and its bytes.
            collection: The collection to put them in.
            replace: Replace an uploaded file of the same name. By default the new one gets a
                number.
            on_progress: Called with each step's `Progress`. Raise from it to cancel.
            **options: As for `ingest`.

        Returns:
            A status for each file; `ok` is false if any failed.

        Raises:
            SettingsError: An option has a wrong value.
            ModelUnavailableError: The embedding model cannot be loaded.
            JobError: The job was cancelled.
        """
        task = self.tasks.upload(contents, collection=collection, replace=replace, **options)
        return self.report(self.jobs.run(task, on_progress).id)

    def report(self, job: int) -> IngestReport:
        """Report on an ingest, which may still be running.

        Args:
            job: The job's id, as `jobs.submit` or `jobs.listing` gives it.

        Returns:
            The status of each file so far.

        Raises:
            NotFoundError: There is no such job.
        """
        return report_of(self._database, self.jobs.get(job))

    def reembed(
        self, model: str | None = None, *, on_progress: OnProgress = ignore_progress
    ) -> Job:
        """Embed every passage with another model. If it is interrupted, run it again to resume.

        Args:
            model: The embedding model; by default that of the settings.
            on_progress: Called with each step's `Progress`. Raise from it to cancel.

        Returns:
            The finished job.

        Raises:
            ModelUnavailableError: The model cannot be loaded.
            JobError: The job was cancelled.
        """
        return self.jobs.run(self.tasks.switch_model(model), on_progress)

    def files(self) -> list[StoredFile]:
        """List the ingested files.

        Returns:
            The files of every collection.
        """
        return self.library.files()

    def show(self, name: str, *, collection: str | None = None) -> list[StoredDocument]:
        """Show a file or record as it was indexed.

        Args:
            name: A record's id, or a file's name or path.
            collection: Where to look, if the name is used in several collections.

        Returns:
            The text and chunks of the record, or of each document in the file.

        Raises:
            NotFoundError: Nothing has that name.
            AmbiguousNameError: Several things have that name.
        """
        return self.library.show(name, collection=collection)

    def delete(self, name: str, *, collection: str | None = None) -> Deleted:
        """Delete a file or record. Stored answers keep what they quoted; `purge` clears that too.

        Args:
            name: A record's id, or a file's name or path.
            collection: Where to look, if the name is used in several collections.

        Returns:
            What was deleted.

        Raises:
            NotFoundError: Nothing has that name.
            AmbiguousNameError: Several things have that name.
        """
        return self.library.delete(name, collection=collection)

    def purge(self, *names: str, collection: str | None = None) -> Purged:
        """Delete files or records, and clear their text from everywhere in the database file.

        That includes stored answers and question sets, but not backups.

        Args:
            *names: Records' ids, or files' names or paths. They may have been deleted already.
            collection: Where to look, if a name is used in several collections.

        Returns:
            What was purged, how many answers were redacted, and notes on any copies that remain.

        Raises:
            NotFoundError: Nothing has, or had, one of the names.
            AmbiguousNameError: Several things have one of the names.
        """
        whole = self._whole
        purger = Purger(whole._database, whole.question_sets, whole.runs)
        return purger(names, collection, self.viewer)

    def check(
        self, *, repair: bool = False, on_progress: OnProgress = ignore_progress
    ) -> CheckReport:
        """Verify the vectors, postings, mentions and edges against the chunks.

        Args:
            repair: Rebuild what is found to be wrong.
            on_progress: Called with each step's `Progress`. Raise from it to cancel.

        Returns:
            The `problems`; `ok` is true if there are none.
        """
        return check(self._database, self._embedders, self.settings, repair, on_progress)

    def restore(self, backup: str | Path) -> Path | None:
        """Replace the knowledge base with a backup. The present keys, people and merchants stay.

        Args:
            backup: The backup file.

        Returns:
            Where the replaced file was moved to.

        Raises:
            StoreError: The file is missing, or is no backup.
            JobError: A job is running.
        """
        self._database.require_writable()
        with self.jobs.idle():
            aside = backups.restore(self._database.path, located(backup), self._database)
        refresh_indexes(self._database)
        return aside

    def stats(self) -> Stats:
        """Count what the knowledge base holds.

        Returns:
            The counts for the whole file.
        """
        with self._database.read() as cursor:
            return corpus.stats(cursor)

    def profile(self, profile: Profile | str | None = None, *, top_k: int | None = None) -> Profile:
        """Look up a search profile.

        Args:
            profile: A `Profile`, or the name of a saved one. None means the settings' own.
            top_k: The number of results, in place of the profile's.

        Returns:
            The profile.

        Raises:
            NotFoundError: No profile has that name.
            SettingsError: `top_k` is out of range.
        """
        profile = self.profiles.resolve(profile)
        return profile if top_k is None else profile.replace(top_k=top_k)

    def gather(self, query: str, **filters: Unpack[FilterOptions]) -> QueryContext:
        """Embed a question once, so that `rank` can try any number of profiles on it.

        Args:
            query: The question.
            **filters: As for `search`.

        Returns:
            A context that is only for passing to `rank` and `why_missing`.

        Raises:
            QueryError: The question has no words or numbers.
            SettingsError: A filter is unknown or has a wrong value.
        """
        return self._retriever.gather(query, Filters.checked(filters))

    def rank(self, view: QueryContext, profile: Profile | str | None = None) -> Trace:
        """Rank the passages for a gathered question, without embedding it again.

        Args:
            view: What `gather` returned.
            profile: A `Profile`, or the name of a saved one. None means the settings' own.

        Returns:
            The same trace as `search` gives.

        Raises:
            NotFoundError: No profile has that name.
            SearchError: Every retriever failed, or a stage did under a strict profile.
        """
        return rank(view, self.profile(profile))

    def why_missing(
        self, view: QueryContext, passage: Passage, profile: Profile | str | None = None
    ) -> Diagnosis:
        """Explain why a passage is not among the results.

        Args:
            view: What `gather` returned.
            passage: The expected passage, for example from `passages`.
            profile: A `Profile`, or the name of a saved one. None means the settings' own.

        Returns:
            The stage that dropped it, and the smallest changes of settings that bring it in.

        Raises:
            NotFoundError: The passage has been deleted, or no profile has that name.
        """
        return diagnose(view, self.profile(profile), passage.id)

    def passages(self, text: str = "", *, limit: int = 50) -> list[Passage]:
        """Look up passages by their words, with no ranking.

        Args:
            text: Words that must all be in the passage or in its document's name.
            limit: The most passages to return.

        Returns:
            The matching passages.
        """
        return self._retriever.corpus().containing(clean(text), limit)

    def search(
        self,
        query: str,
        *,
        top_k: int | None = None,
        profile: Profile | str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Trace:
        """Find the passages that are relevant to a question, and say why each was found.

        Args:
            query: The question.
            top_k: The number of results, in place of the profile's.
            profile: A `Profile`, or the name of a saved one. None means the settings' own.
            **filters: `collection`, `kind`, `document` and `language`, each a value or a list; and
                `metadata`, a dict of those by field.

        Returns:
            A trace: the top-k `results`, and every candidate with its scores.

        Raises:
            QueryError: The question has no words or numbers.
            SettingsError: A filter is unknown or has a wrong value.
            NotFoundError: No profile has that name.
            SearchError: Every retriever failed, or a stage did under a strict profile.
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
        **filters: Unpack[FilterOptions],
    ) -> Answer:
        """Answer a question with checked citations, or refuse if the documents lack the answer.

        If the LLM cannot be reached, the answer quotes the documents and says so in its `notes`.

        Args:
            question: The question.
            mode: "answer" has the LLM write, "quote" quotes word for word, and "summary" summarises
                a document or a topic.
            profile: A `Profile`, or the name of a saved one. None means the settings' own.
            conversation: An id from `history.start`. The question follows its turns and is stored.
            redo: The id of a turn of that conversation to answer again.
            rewrite: What the question means, a line for each part. It replaces the automatic
                rewrite.
            settings: Changes to the `llm`, `answer` and `desk` settings, for this call only.
            on_text: Called with each piece of text as the LLM writes it, before it is checked.
            on_sources: Called with the sources before the LLM starts.
            stop: Set it to stop the LLM. What it has written is checked and returned.
            image: An image from the user, which is handled as `desk.images` says.
            **filters: As for `search`.

        Returns:
            The answer, with its `sources` and its `trace`. A refusal has the `layer` "refused".

        Raises:
            QueryError: The question has no words, the rewrite has too many parts, or the image is
                too large.
            SettingsError: The mode, a setting or a filter is wrong.
            NotFoundError: There is no such profile, conversation or turn.
            SearchError: Every retriever failed, or a stage did under a strict profile.
        """
        return self._chat.ask(
            question,
            mode,
            self.profile(profile),
            Filters.checked(filters),
            conversation=conversation,
            redo=redo,
            rewrite=rewrite,
            changes=settings,
            listener=StreamListener(on_text, on_sources),
            stop=stop,
            image=image,
        )

    def models(self) -> list[str]:
        """List the LLMs that the model server has.

        Returns:
            Their names, sorted.

        Raises:
            ModelUnavailableError: The server cannot be reached.
        """
        return Llm(self.settings.llm).installed()
