"""Searching the current version of the corpus, with caches of recent vectors and searches."""

import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import date

import numpy as np
from cachetools import LRUCache

from rag.core.config.profile import Profile
from rag.core.config.settings import VectorSettings
from rag.core.documents import EmbeddingModel, Floats, Mask, Passage
from rag.core.errors import NotFoundError, QueryError
from rag.core.filters import Filters
from rag.core.scope import Scope
from rag.models.cross_encoder import CrossEncoder
from rag.models.embedder import Embedder
from rag.retrieve.explain.trace_builder import rank
from rag.retrieve.filters import filter_mask
from rag.retrieve.index.approximate_search import ApproximateSearch
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.index.corpus_loader import CorpusLoader, GrantedCorpusLoader
from rag.retrieve.query_context import QueryContext, Services
from rag.retrieve.ranges import within_asked_limits
from rag.retrieve.retrievers.phrase_search import Phrases, find_phrases
from rag.retrieve.scope.resolver import resolve_scope
from rag.retrieve.shared_files import SharedFiles
from rag.retrieve.stage_log import StageLog
from rag.retrieve.trace import Trace
from rag.tables.measures import Glossary, load_glossary
from rag.text.encoding import clean
from rag.text.words import words
from store.database import Database

LONGEST_QUERY = 1000
EMPTY = "The knowledge base is empty. Add documents on the Ingest page, or run: throughline ingest"
_CACHED_VECTORS = 2048
_CACHED_CONTEXTS = 8
_CACHED_CANDIDATES = 20_000  # about a hundred traces


class Retriever:
    """Searches the corpus as the file now has it."""

    def __init__(
        self,
        database: Database,
        embedder: Callable[[EmbeddingModel | None], Embedder],
        cross_encoder: CrossEncoder,
        settings: VectorSettings,
        glossary: Callable[[], Glossary] = load_glossary,
    ) -> None:
        self._embedder = embedder
        self._approximate = ApproximateSearch(settings)
        self._services = Services(
            self._approximate.nearest, cross_encoder.score, self._shared, glossary
        )
        self._shared_files = SharedFiles(database.path.parent)
        if database.viewer.is_restricted:
            self._loader: CorpusLoader = GrantedCorpusLoader(database)
        else:
            self._loader = CorpusLoader(database)
            database.after_change, database.before_swap = self._loader.catch_up, self._forget
        self._cached_for: Corpus | None = None
        self._cache_lock = threading.Lock()
        self._vectors: LRUCache[object, Floats] = LRUCache(_CACHED_VECTORS)
        self._contexts: LRUCache[object, QueryContext] = LRUCache(_CACHED_CONTEXTS)
        self._traces: LRUCache[object, Trace] = LRUCache(_CACHED_CANDIDATES, _weight)

    def corpus(self) -> Corpus:
        """Return the current version of the corpus."""
        corpus = self._loader.current()
        self._keep_only(corpus)
        return corpus

    def search(self, query: str, filters: Filters, profile: Profile) -> Trace:
        """Gather and rank, or repeat the trace of the same search on the same corpus."""
        corpus, log = self.corpus(), StageLog(strict=profile.strict)
        key = (corpus.state, query, repr(filters), profile, date.today())  # rules may read dates
        with log.timed("cache"), self._cache_lock:
            trace = self._traces.get(key)
        if trace:
            timings = log.timings_ms | {"total": log.timings_ms["cache"]}
            return replace(trace, timings_ms=timings, cached=True)
        context = self._context(query, filters, corpus, log)
        trace = rank(context, profile, log)
        is_whole = not log.failures and context.is_whole
        if is_whole and not profile.shared_file and _weight(trace) <= _CACHED_CANDIDATES:
            with self._cache_lock:
                self._traces[key] = trace
        return trace

    def gather(self, query: str, filters: Filters) -> QueryContext:
        """Return a question's context: a recent one, with its work, if there is one."""
        return self._context(query, filters, self.corpus(), StageLog())

    def gather_afresh(self, query: str, filters: Filters, corpus: Corpus) -> QueryContext:
        """Gather with nothing from a cache, so that the times are those of a first search."""
        return self._gather(query, filters, corpus, StageLog(), afresh=True)

    def embed(self, query: str, corpus: Corpus, *, afresh: bool = False) -> Floats:
        """Return a question's vector under a corpus's model."""
        embedder = self._embedder(corpus.model)
        key = (embedder.model, embedder.query_prefix, query)
        with self._cache_lock:
            vector = None if afresh else self._vectors.get(key)
        vector = embedder.embed_query(query) if vector is None else vector
        with self._cache_lock:
            self._vectors[key] = vector
        return vector

    def document_of(self, passage: Passage, profile: Profile) -> list[Passage]:
        """Return all there is to answer from in the document of a passage that a profile found."""
        shared = profile.shared_file
        corpus = self._shared_files.corpus(shared) if passage.is_shared else self.corpus()
        [row] = corpus.rows_of(np.array([abs(passage.id)]))
        return corpus.document_at(row) if row >= 0 else []

    def close(self) -> None:
        """Stop any index build."""
        self._loader.close()
        self._approximate.close()

    def _forget(self) -> None:
        self._loader.forget()
        self._keep_only(None)

    def _keep_only(self, corpus: Corpus | None) -> None:
        """Drop the searches of any other version."""
        with self._cache_lock:
            if corpus is not self._cached_for:
                self._cached_for = corpus
                self._contexts.clear()
                self._traces.clear()

    def _context(self, query: str, filters: Filters, corpus: Corpus, log: StageLog) -> QueryContext:
        key = (corpus.state, query, repr(filters))
        with self._cache_lock:
            context = self._contexts.get(key)
        context = context or self._gather(query, filters, corpus, log)
        if context.is_whole:
            with self._cache_lock:
                self._contexts[key] = context
        return context

    def _gather(
        self,
        query: str,
        filters: Filters,
        corpus: Corpus,
        log: StageLog,
        *,
        afresh: bool = False,
    ) -> QueryContext:
        query, warnings = checked_query(query)
        with log.timed("filters"):
            allowed, limits = within_asked_limits(query, corpus, filter_mask(filters, corpus))
            warnings += limits
            phrases = find_phrases(query, corpus, allowed)
        if not corpus.size:
            warnings.append(EMPTY)
        elif allowed is not None and not allowed.any():
            warnings.append("No passage passes the filters.")
        elif phrases.is_all_quoted:
            allowed = _with_phrases(phrases, corpus, allowed)
            warnings += [] if allowed.any() else [f"No passage holds {query} word for word."]
        else:
            warnings += [
                f'No passage holds "{p}", so its words count singly.' for p in phrases.missing
            ]
        scope = Scope(query)
        finding = StageLog(log.timings_ms)
        with finding.optional("scope", "Finding the documents that the question names"):
            scope = resolve_scope(query, corpus, allowed, is_chosen=bool(filters.document))
        if scope.is_firm and scope.subject != query:  # a title in quotation marks is no phrase
            warnings = [each for each in warnings if "count singly" not in each]
        vector = self._embed(query, corpus, log, afresh)
        is_same = scope.subject == query
        return QueryContext(
            query,
            corpus,
            filters,
            allowed,
            phrases,
            vector,
            self._services,
            warnings=(*warnings, *finding.failures),
            scope=scope,
            has_failed=bool(finding.failures),
            subject_vector=vector if is_same else self._embed(scope.subject, corpus, log, afresh),
            timings_ms=dict(log.timings_ms),
        )

    def _embed(self, query: str, corpus: Corpus, log: StageLog, afresh: bool) -> Floats | Exception:
        if not corpus.size:
            return np.empty(0, np.float32)
        try:
            self._embedder(corpus.model)  # loading it is no part of the time
            with log.timed("embed"):
                return self.embed(query, corpus, afresh=afresh)
        except Exception as error:  # noqa: BLE001 - the dense lane reports it; the others go on
            return error

    def _shared(self, context: QueryContext, profile: Profile) -> QueryContext:
        """Gather a context's question in a profile's shared collection."""
        file = profile.shared_file
        corpus = self._shared_files.corpus(file) if file else context.corpus
        filters = context.filters.replace(collection=[profile.shared] if profile.shared else [])

        def gather() -> QueryContext:
            filter_mask(Filters(collection=filters.collection), corpus)  # it must be there
            try:
                found = self._gather(context.query, filters, corpus, StageLog())
            except NotFoundError:  # a document or a field that only the private side has
                found = self._gather(context.query, Filters(), corpus, StageLog())
                found = replace(found, allowed=np.zeros(corpus.size, dtype=np.bool_))
            exact = self._services._replace(approximate=lambda *_: None)  # it has no HNSW index
            return replace(found, services=exact)

        return context.memoized(("shared", corpus, filters.collection), gather)


def checked_query(query: str) -> tuple[str, list[str]]:
    """Return a question as it is searched, with a warning if it was cut."""
    query, warnings = clean(query).strip(), []
    if len(query) > LONGEST_QUERY:
        query = query[:LONGEST_QUERY]
        warnings.append(f"The question was cut to its first {LONGEST_QUERY:,} characters.")
    if not words(query):
        raise QueryError("The question has no words or numbers in it. Type what to look for.")
    return query, warnings


def _with_phrases(phrases: Phrases, corpus: Corpus, allowed: Mask | None) -> Mask:
    """Mark the allowed passages that hold every phrase."""
    mask: Mask = np.full(corpus.size, not phrases.missing) & (True if allowed is None else allowed)
    for phrase in phrases.found:
        mask &= np.isin(np.arange(corpus.size), phrase.rows)
    return mask


def _weight(trace: Trace) -> int:
    return len(trace.candidates) + 100
