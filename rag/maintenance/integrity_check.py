"""The integrity check: compare the indexes with the text that they derive from, and repair them."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rag.core.config.settings import Settings
from rag.core.documents import Findings, OnProgress, Progress
from rag.core.graph import Mention, NameSpan, TextEdge
from rag.graph.build.incremental_update import all_names, make_linker, refresh_graph, update_graph
from rag.ingest.embedders import Embedders, embed_chunks
from rag.ingest.indexer import Indexer, examine
from rag.maintenance.reports import CheckReport, Problem
from store import documents
from store.database import Cursor, Database
from store.graph import derivation, lookup
from store.index import changes, vectors
from store.key_value import PREFERENCES
from store.maintenance import integrity

Item = TypeVar("Item")

# Raise it with any change to how terms, names, mentions or edges are derived from a text.
_RULES_VERSION, _RULES_KEY = "6", "index rules"
_BATCH = 500
_SAMPLE = 32  # vectors that are computed again
_MIN_COSINE = 0.9  # not 1, since a changed chunk size trims the headings that are embedded
_INDEXES = {
    "postings": ("term", "frequency"),
    "name_spans": NameSpan._fields,
    "word_cases": ("word", "capitalised", "lower"),
}


def check(
    database: Database,
    embedders: Embedders,
    settings: Settings,
    repair: bool,
    on_progress: OnProgress,
) -> CheckReport:
    """Compare every index with the chunks. A repair is one transaction."""
    with database.write() if repair else database.read() as cursor:
        checker = _Checker(cursor, repair, on_progress)
        checker.rules()
        is_current = repair or PREFERENCES.get(cursor, _RULES_KEY) == _RULES_VERSION
        if is_current:
            checker.indexes()
        if model := vectors.active_model(cursor):
            checker.vectors(Indexer(embedders.of(model), settings))
        is_linking = derivation.is_stale(cursor) and not checker.has_repaired
        if is_current and not (is_linking or checker.has_repaired):
            checker.graph()
        if checker.has_repaired:
            integrity.unlink_all(cursor)
        if repair:
            changes.clear(cursor)  # so that a damaged cache of the search indexes goes too
        chunks = vectors.count(cursor)
    if repair:
        refresh_graph(database)
    notes = ["The graph was not compared, since an ingest is changing it."] if is_linking else []
    if not is_current:
        notes = ["An earlier version made the indexes. They are made again at a writable opening."]
    return CheckReport(chunks, tuple(checker.problems), tuple(notes))


def refresh_indexes(database: Database) -> None:
    """Finish a pending graph update, and derive again what an earlier version's rules indexed."""
    with database.write() as cursor:
        if PREFERENCES.get(cursor, _RULES_KEY) != _RULES_VERSION:
            if vectors.count(cursor):
                _Checker(cursor, repair=True, on_progress=lambda _: None).indexes()
                integrity.unlink_all(cursor)
            PREFERENCES.put(cursor, _RULES_KEY, _RULES_VERSION)
        update_graph(cursor)


class _Checker:
    def __init__(self, cursor: Cursor, repair: bool, on_progress: OnProgress) -> None:
        self.problems: list[Problem] = []
        self._cursor, self._repair, self._on_progress = cursor, repair, on_progress

    @property
    def has_repaired(self) -> bool:
        return self._repair and bool(self.problems)

    def rules(self) -> None:
        for rule in integrity.rules(self._cursor):
            if count := integrity.count(self._cursor, rule):
                self._add_problem(rule.name, count, rule.remedy)
                if self._repair:
                    integrity.repair(self._cursor, rule)

    def indexes(self) -> None:
        wrong: Counter[str] = Counter()
        for ids in self._batches(integrity.ids(self._cursor, "documents"), "Checking the text", 0):
            contents = documents.contents(self._cursor, ids)
            chunk_ids = [id_ for content in contents for id_ in content.chunks]
            texts = integrity.rows_by_chunk(self._cursor, "chunks", ["text"], chunk_ids)
            stored = {
                table: integrity.rows_by_chunk(self._cursor, table, columns, chunk_ids)
                for table, columns in _INDEXES.items()
            }
            mended = {}
            for id_, text, found in _recomputed(contents, stored["name_spans"]):
                cases = [(word, *case) for word, case in found.cases.items()]
                expected = zip(_INDEXES, (found.terms.items(), found.names, cases), strict=True)
                bad = [table for table, rows in expected if _differ(rows, stored[table][id_])]
                if texts[id_] != [(text,)]:
                    bad.append("text")
                    if self._repair:
                        integrity.set_text(self._cursor, id_, text)
                wrong.update(bad)
                if bad:
                    mended[id_] = found
            if mended and self._repair:
                integrity.clear(self._cursor, list(_INDEXES), list(mended))
                documents.add_indexes(self._cursor, mended)
        for table, count in wrong.items():
            self._add_problem(f"chunks with wrong {table.replace('_', ' ')}", count)

    def vectors(self, indexer: Indexer) -> None:
        cursor, model_id = self._cursor, vectors.active_id(self._cursor)
        table, ids = vectors.table_of(model_id), integrity.ids(cursor, "chunks")
        self._add_problem("chunks with no vector", len(vectors.unembedded_chunks(cursor, model_id)))
        if mismatched := self._mismatched_vectors(
            indexer, table, random.sample(ids, min(len(ids), _SAMPLE))
        ):
            self._add_problem(
                f"vectors unlike their text, in a sample of {_SAMPLE}", len(mismatched)
            )
            if self._repair:  # the sample may have missed others
                integrity.clear(cursor, [table], ids)
        lacking = vectors.unembedded_chunks(cursor, model_id) if self._repair else []
        for batch in self._batches(lacking, "Embedding", 1):
            embed_chunks(cursor, indexer, model_id, batch)

    def graph(self) -> None:
        cursor = self._cursor
        accepted = all_names(cursor)
        self._add_problem(
            "wrong names", len({name.key for name in accepted ^ set(lookup.names(cursor))})
        )
        linker, wrong = make_linker(cursor, list(accepted)), {"mentions": 0, "edges": 0}
        for ids in self._batches(integrity.ids(cursor, "chunks"), "Checking the graph", 2):
            mentions = integrity.rows_by_chunk(cursor, "mentions", Mention._fields, ids)
            edges = integrity.rows_by_chunk(cursor, "edges", TextEdge._fields, ids)
            for chunk in derivation.chunks_to_link(cursor, ids):
                found, found_edges = linker.link(chunk)
                if _differ(found, mentions[chunk.id]):
                    wrong["mentions"] += 1
                if _differ(found_edges, set(edges[chunk.id])):  # `rules` reports duplicates
                    wrong["edges"] += 1
        for table, count in wrong.items():
            self._add_problem(f"chunks with wrong {table}", count)

    def _mismatched_vectors(self, indexer: Indexer, table: str, ids: Sequence[int]) -> list[int]:
        stored = integrity.rows_by_chunk(self._cursor, table, ["vector"], ids)
        texts = {
            id_: parts for id_, parts in vectors.texts(self._cursor, ids).items() if stored[id_]
        }
        recomputed = indexer.embedder.embed_passages(
            [indexer.embedded_text(*t) for t in texts.values()]
        )
        pairs = zip(texts, recomputed, strict=True)
        return [id_ for id_, vector in pairs if not vector @ stored[id_][0][0] > _MIN_COSINE]

    def _add_problem(self, name: str, count: int, remedy: str = "") -> None:
        if count and remedy:
            self.problems.append(Problem(name, count, remedy=remedy))
        elif count:
            problem = Problem(name, count)
            self.problems.append(
                replace(problem, repaired=True, remedy="") if self._repair else problem
            )

    def _batches(self, items: Sequence[Item], message: str, phase: int) -> Iterator[Sequence[Item]]:
        for start in range(0, len(items), _BATCH):
            self._on_progress(Progress(message, (phase + start / len(items)) / 3))
            yield items[start : start + _BATCH]


def _recomputed(
    contents: Iterable[documents.Content], spans: dict[int, list[tuple[Any, ...]]]
) -> Iterator[tuple[int, str, Findings]]:
    """Yield each chunk's id, and its text and findings as its document gives them."""
    for _, document, language, has_own_title, chunks in contents:
        found = examine(document, list(chunks.values()), language, has_own_title=has_own_title)
        for (id_, span), findings in zip(chunks.items(), found, strict=True):
            if not document.blocks:  # format 1 kept too little to find its names again
                findings = findings._replace(names=tuple(NameSpan(*row) for row in spans[id_]))
            yield id_, document.text[span.start : span.end], findings


def _differ(expected: Iterable[tuple[Any, ...]], stored: Iterable[tuple[Any, ...]]) -> bool:
    def counted(rows: Iterable[tuple[Any, ...]]) -> Counter[tuple[Any, ...]]:
        return Counter(tuple(np.float32(x) if isinstance(x, float) else x for x in r) for r in rows)

    return counted(expected) != counted(stored)
