"""Wiring a knowledge base's parts together: for its owner, and again for each viewer."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import partial
from threading import Event
from typing import Any, NamedTuple, Self, cast

from cachetools import LRUCache
from pydantic import TypeAdapter

from rag.access.api_keys import Keys
from rag.access.merchants import Merchants
from rag.access.people import People
from rag.access.sessions import EndedSessions
from rag.answer.figures.calculator import Calculator
from rag.answer.result import Answer
from rag.conversation.chat import Chat
from rag.conversation.history import History
from rag.conversation.saved_settings import Preferences
from rag.conversation.turn import TurnModels
from rag.core.access import Viewer
from rag.core.config.profile import Profile
from rag.core.config.settings import DeskSettings, Settings
from rag.core.errors import DiskFullError, ReadOnlyError
from rag.core.filters import Filters
from rag.core.jobs import BACK_UP, ENRICH, FILL_GRID, INGEST, REVIEW, SWITCH_MODEL
from rag.evaluate.answers import AnswerRuns
from rag.evaluate.live.experiments import Experiments
from rag.evaluate.questions.saved_sets import QuestionSets
from rag.evaluate.runs import Runs
from rag.graph.enrichment.enrich_job import EnrichJob
from rag.graph.enrichment.tasks import Enrichment
from rag.graph.explore.edits import Edits
from rag.graph.explore.explorer import Graph
from rag.grid.cell_reader import CellReader
from rag.grid.grids import Grids
from rag.ingest.embedders import Embedders, ReembedJob
from rag.ingest.folder_watch import FolderWatch
from rag.ingest.ingest_job import IngestJob
from rag.ingest.library import Library
from rag.ingest.multilingual import Multilingual
from rag.ingest.report import IngestReport
from rag.ingest.tasks import Tasks
from rag.jobs.queue import Jobs
from rag.jobs.run import Handler, JobRun
from rag.maintenance.backups import Backups
from rag.maintenance.integrity_check import refresh_indexes
from rag.models.answer_reader import AnswerReader
from rag.models.cross_encoder import CrossEncoder, Entailment
from rag.models.llm import Llm
from rag.retrieve.card_catalogue import Cards
from rag.retrieve.profiles import Profiles, is_within
from rag.retrieve.retriever import Retriever
from rag.support.bots import Bots, Workspace
from rag.support.channels.dispatcher import Channels
from rag.support.conflicts.rulings import Conflicts
from rag.support.desk import SupportDesk
from rag.support.handoff_queue import Handoffs
from rag.support.knowledge_gaps import Gaps
from rag.support.review_job import ReviewJob
from rag.support.topic_summaries import Topics
from rag.tables.measures import load_glossary
from store.database import Database

_GRANTS_IN_MEMORY = 64


class _Indexed(NamedTuple):
    """The parts that hold indexes or caches, which all who read the same collections share."""

    retriever: Retriever
    graph: Graph
    calculator: Calculator


class Wiring(ABC):
    """The parts of a Workbench. `seen_by` gives a copy whose parts see only what a viewer may."""

    def __init__(self, settings: Settings, *, any_model: bool, read_only: bool) -> None:
        self.settings, self.read_only, self._whole = settings, read_only, self
        database = Database(settings.store.path, read_only=read_only)
        self._embedders = embedders = Embedders(database, settings.embedding)
        self._glossary = partial(load_glossary, settings.tables.measures)
        self._cross_encoder = CrossEncoder(settings.cross_encoder, Multilingual(database).is_on)
        self._indexed = self._index(database)
        self._indexed_by_grant: LRUCache[Viewer, _Indexed] = LRUCache(_GRANTS_IN_MEMORY)
        self._indexed_lock = threading.Lock()
        self.backups, self.keys = Backups(database, settings), Keys(database)
        self.people, self.ended_sessions = People(database), EndedSessions(database)
        self.merchants = Merchants(database)
        self.bots = Bots(database, self.merchants, self._workspace_of)
        self.channels = Channels(database, settings, self.bots)
        self._wire(database, self._indexed)
        self.review = ReviewJob(database, embedders, settings, self.conflicts, self.topics)
        handlers: dict[str, Handler] = {
            INGEST: IngestJob(database, embedders, settings),
            SWITCH_MODEL: ReembedJob(database, embedders, settings),
            ENRICH: EnrichJob(database, embedders.of, settings),
            BACK_UP: self.backups.daily,
            REVIEW: self.review,
            FILL_GRID: self._fill_grid,
        }
        self.jobs = Jobs(database, handlers, patient=[ENRICH, REVIEW, FILL_GRID])
        self.watch = FolderWatch(database, self.tasks, self.jobs)
        try:
            if not any_model:
                embedders.check()
            with suppress(DiskFullError, ReadOnlyError):
                refresh_indexes(database)
        except BaseException:
            self.close()
            raise

    @abstractmethod
    def upload(self, contents: Iterable[tuple[str, bytes]]) -> IngestReport:
        """Ingest files that are held in memory."""

    @property
    def viewer(self) -> Viewer:
        """Who sees it."""
        return self._database.viewer

    def close(self) -> None:
        """Release the file. An unfinished background job resumes at the next `jobs.start`."""
        self.watch.close()
        self.channels.close()
        self.jobs.close()
        for each in (self._indexed, *self._indexed_by_grant.values()):
            each.retriever.close()
        self._database.whole.close()

    def seen_by(self, viewer: Viewer) -> Self:
        """Return the workbench as someone sees it. Those parts that are for admins stay whole."""
        whole = cast(Self, self._whole)
        if viewer == whole.viewer:
            return whole
        view = copy(whole)
        view.settings = whole._inherited_by(viewer) if viewer.is_restricted else whole.settings
        view._wire(whole._database.seen_by(viewer), whole._indexed_for(viewer))
        return view

    def _wire(self, database: Database, indexed: _Indexed) -> None:
        """Make the parts that depend on the viewer. None of them costs anything to make."""
        settings, embedders, retriever = self.settings, self._embedders, indexed.retriever
        self._database, self._retriever, self.graph = database, retriever, indexed.graph
        self.library, self.multilingual = Library(database), Multilingual(database)
        self.profiles = Profiles(database, settings.search)
        self.runs, self.answer_runs = Runs(database), AnswerRuns(database)
        self.experiments = Experiments(database, self.profiles)
        self.history, self.preferences = History(database), Preferences(database, settings)
        self.edits, self.enrichment = Edits(database, embedders.of), Enrichment(database, settings)
        self.tasks = Tasks(database, embedders, settings.ingest)
        self.cards = Cards(database, retriever.corpus)
        self.question_sets = QuestionSets(database, retriever.corpus)
        self.conflicts = Conflicts(database, retriever.corpus, settings.review)
        self.topics = Topics(database, retriever.corpus, settings.review.topic_entries)
        self.gaps = Gaps(database, retriever, self._ask_again, self.upload)
        self.handoffs = Handoffs(database, self.history, self._desk_in, self.channels.deliver)
        models = TurnModels(
            retriever,
            self._cross_encoder,
            Entailment(settings.entailment),
            AnswerReader(settings.reader),
            indexed.calculator,
        )
        self.grids = Grids(database, partial(self._cell_reader, models))
        desk = SupportDesk(database, self.history, self.conflicts)
        self._chat = Chat(models, desk, self.history, settings)

    def _index(self, database: Database) -> _Indexed:
        vectors, glossary = self.settings.vectors, self._glossary
        retriever = Retriever(database, self._embedders.of, self._cross_encoder, vectors, glossary)
        return _Indexed(
            retriever, Graph(database), Calculator(database, retriever.corpus, glossary)
        )

    def _indexed_for(self, viewer: Viewer) -> _Indexed:
        if not viewer.is_restricted:
            return self._indexed
        collections = viewer.collections and tuple(sorted(viewer.collections))
        grant = Viewer(merchant="", collections=collections, hidden=viewer.hidden)
        with self._indexed_lock:
            if grant not in self._indexed_by_grant:
                self._indexed_by_grant[grant] = self._index(self._database.seen_by(grant))
            return self._indexed_by_grant[grant]

    def _inherited_by(self, viewer: Viewer) -> Settings:
        """Return the file's settings, less the other collections' and the default bot's."""
        settings = self.preferences.applied() if viewer.workspace else self.settings
        hyde = tuple(filter(viewer.may_read, settings.answer.hyde))
        changes: dict[str, Any] = {"answer": settings.answer.model_copy(update={"hyde": hyde})}
        if not is_within(settings.search, viewer):
            changes["search"] = settings.search.replace(private="", shared="", shared_file="")
        if viewer.merchant:
            changes["desk"] = DeskSettings()
        return settings.model_copy(update=changes)

    def _workspace_of(self, viewer: Viewer) -> Workspace:
        view = self.seen_by(viewer)
        return Workspace(view._chat, view.profiles, view.preferences)

    def _desk_in(self, conversation: int) -> DeskSettings:
        return self.bots.desk_in(conversation) or self.preferences.applied().desk

    def _fill_grid(self, run: JobRun) -> str:
        viewer = TypeAdapter(Viewer).validate_python(run.arguments.get("viewer", {}))
        return self.seen_by(viewer).grids(run)

    def _cell_reader(self, models: TurnModels) -> CellReader:
        llm, profile = self.preferences.applied().llm, self.profiles.resolve(None)
        return models.cell_reader(profile, Llm.for_turn(llm, Event()) if llm.model else None)

    def _ask_again(self, question: str, profile: Profile, filters: Filters) -> Answer:
        changes = self.preferences.changes()
        return self._chat.ask(question, "answer", profile, filters, changes=changes, is_trial=True)
