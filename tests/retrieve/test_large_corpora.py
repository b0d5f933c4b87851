"""What search does for a large corpus, made to happen for a small one."""

import numpy as np
import pytest

from benchmarks.scale_corpus import SYNTHETIC, BagOfWords, entries
from rag import Workbench
from rag.core.errors import DiskFullError
from rag.retrieve.index.binary_quantization import BinaryIndex
from rag.retrieve.index.corpus import Corpus
from store.index import cache
from tests.helpers.files import found, query, write

QUESTION = "Who makes the turbine blades?"
KEPT = "SELECT DISTINCT corpus_version FROM index_cache"


@pytest.fixture
def builds(monkeypatch):
    """Have every corpus count as large, and list the versions whose indexes are built."""
    built, build = [], Corpus._index
    monkeypatch.setattr("rag.retrieve.index.corpus.CACHED_FROM", 1)
    monkeypatch.setattr("store.index.cache._VALUES_PER_ROW", 1000)
    monkeypatch.setattr(Corpus, "_index", lambda c, *a: built.append(c.version) or build(c, *a))
    return built


def test_a_restart_builds_no_index_until_the_corpus_changes(
    demo_copy, open_workbench, builds, tmp_path
):
    with open_workbench() as workbench:
        expected = workbench.search(QUESTION).candidates
    with Workbench(db=demo_copy, read_only=True) as replica:
        assert (replica.search(QUESTION).candidates, len(builds)) == (expected, 1)
    with open_workbench() as workbench:
        workbench.ingest(write(tmp_path, "new.txt", "Zebras graze."))
    with Workbench(db=demo_copy, read_only=True) as replica:
        assert found(replica.search("zebras", profile="bm25")) == ["new.txt"]
    workbench = open_workbench()
    assert found(workbench.search("zebras", profile="bm25")) == ["new.txt"]
    assert query(workbench, KEPT) == [(builds[-1],)]
    workbench.purge("new.txt")
    assert query(workbench, KEPT) == []


def test_indexes_that_cannot_be_kept_still_answer(holding, builds, monkeypatch, caplog):
    def refuse(*_):
        raise DiskFullError("The disk is full.")

    monkeypatch.setattr(cache, "_insert", refuse)
    workbench = holding(only="Zebras graze.")
    assert (found(workbench.search("zebras")), query(workbench, KEPT)) == (["only"], [])
    assert "The disk is full" in caplog.text


def test_indexes_of_an_earlier_state_are_not_kept(holding):
    workbench = holding(only="Zebras graze.")
    generation, version = workbench._retriever.corpus().state
    for state in ((generation, version - 1), (generation - 1, version)):
        cache.save(workbench._database, state, {"some": np.arange(3)})
    assert query(workbench, KEPT) == []


def test_signs_shortlist_the_nearest_vectors(monkeypatch):
    monkeypatch.setattr("rag.retrieve.index.binary_quantization._BLOCK", 300)
    made, embedder = entries(0), BagOfWords(SYNTHETIC)
    vectors = embedder.embed_passages([each.text for each in made])
    signs, questions = (
        BinaryIndex(vectors),
        embedder.embed_passages([e.question for e in made[:50]]),
    )
    kept = [np.isin(np.argsort(-vectors @ q)[:10], signs.shortlist(q, 150)) for q in questions]
    assert np.mean(kept) >= 0.95


def test_a_shortlist_is_ranked_by_true_cosines(demo, demo_copy, open_workbench):
    workbench = open_workbench(vectors={"signs_from": 1, "shortlist": 1})
    ours, exact = (each.search(QUESTION, profile="dense").results for each in (workbench, demo))
    assert [(c.passage.id, c.cosine) for c in ours] == [(c.passage.id, c.cosine) for c in exact]
    assert "binary_index" in vars(workbench._retriever.corpus())


def test_duckdb_gets_its_memory_back_after_a_very_large_load(holding, monkeypatch):
    monkeypatch.setattr("store.index.corpus._LIMIT_FROM_CHUNKS", 1)
    monkeypatch.setattr("store.index.corpus._BYTES_PER_CHUNK", 2**28)
    workbench = holding(only="Zebras graze.")
    limit = "SELECT DISTINCT memory_limit FROM pragma_database_size()"
    assert found(workbench.search("zebras")) == ["only"]
    assert query(workbench, limit)[0][0].endswith("GiB")
