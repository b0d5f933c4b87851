"""Gathering: embedding a question and opening a view on the current corpus."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from rag.core.errors import NotFoundError, QueryError
from rag.core.settings import VectorSettings
from rag.models.embedder import Embedder
from rag.retrieve.corpus import Corpus
from rag.retrieve.nearest import Approximate
from rag.retrieve.timing import timed
from rag.retrieve.view import View
from rag.text.encoding import clean
from rag.text.words import words
from store import graph
from store.database import Database, corpus_version

LONGEST_QUERY = 1000
EMPTY = "The knowledge base is empty. Add documents on the Ingest page, or run: throughline ingest"


class Retriever:
    """Keeps the in-memory corpus in step with the file, and gathers views on it."""

    def __init__(
        self, database: Database, embedder: Callable[[], Embedder], settings: VectorSettings
    ) -> None:
        self._database = database
        self._embedder = embedder
        self._approximate = Approximate(settings)
        self._lock = threading.Lock()
        self._corpus: Corpus | None = None

    def corpus(self) -> Corpus:
        """Return the current version of the corpus, loading it if the file has changed."""
        with self._lock, self._database.read() as cursor:
            if self._corpus is None or self._corpus.version != corpus_version(cursor):
                self._corpus = Corpus(cursor, self._database.path.name)
            return self._corpus

    def gather(self, query: str, collection: str | None = None) -> View:
        """Embed a question and return its view of the corpus."""
        query, warnings = _checked(query)
        corpus, timings = self.corpus(), dict[str, float]()
        vector = np.empty(0, dtype=np.float32)
        if corpus.size:
            embedder = self._embedder()
            with timed(timings, "embed"):
                vector = embedder.embed_query(query)
        else:
            warnings.append(EMPTY)
        allowed = _in_collection(corpus, collection) if collection else None
        nearest = self._approximate.nearest
        return View(query, corpus, vector, allowed, nearest, self._walk, timings, warnings)

    def close(self) -> None:
        """Stop any index build."""
        self._approximate.close()

    def _walk(self, seeds: Sequence[str], depth: int) -> list[graph.Path]:
        with self._database.read() as cursor:
            return graph.walk(cursor, seeds, depth)


def _checked(query: str) -> tuple[str, list[str]]:
    query, warnings = clean(query).strip(), []
    if len(query) > LONGEST_QUERY:
        query = query[:LONGEST_QUERY]
        warnings.append(f"The question was cut to its first {LONGEST_QUERY:,} characters.")
    if not words(query):
        raise QueryError("The question has no words or numbers in it. Type what to look for.")
    return query, warnings


def _in_collection(corpus: Corpus, collection: str) -> NDArray[np.bool_]:
    names = corpus.table["collection"].to_numpy()
    allowed: NDArray[np.bool_] = names == collection
    if not allowed.any():
        known = ", ".join(sorted(set(names))) or "none yet"
        raise NotFoundError(f"No collection is named {collection}. There are: {known}.")
    return allowed
