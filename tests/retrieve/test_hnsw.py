import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rag.core.config.settings import VectorSettings
from store.index.hnsw import HnswIndex
from tests.helpers.files import found, query, write, write_records

QUESTION = "Who makes the turbine blades?"


def unit_vectors(rng, count):
    vectors = rng.normal(size=(count, 16)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.integers(20, 1500))
def test_hnsw_finds_what_exact_search_finds(seed, size):
    rng = np.random.default_rng(seed)
    vectors, index = unit_vectors(rng, size), HnswIndex(16, VectorSettings())
    for part in np.array_split(np.arange(size), 3):
        index.add(part, vectors[part])
    shared = [
        len(set(index.nearest(vector, 10)) & set(np.argsort(-vectors @ vector)[:10]))
        for vector in unit_vectors(rng, 20)
    ]
    assert np.mean(shared) >= 9.5
    assert "HNSW_INDEX_SCAN" in index.plan(vectors[0])


def test_hnsw_follows_changes_and_stays_out_of_the_file(demo, demo_copy, open_workbench, tmp_path):
    workbench = open_workbench(vectors={"index": "hnsw"})
    best = found(workbench.search(QUESTION, profile="dense"))
    assert best == found(demo.search(QUESTION, profile="dense"))
    workbench.delete(best[0])
    workbench.ingest(write(tmp_path, "new.txt", QUESTION))
    after = found(workbench.search(QUESTION, profile="dense"))
    assert after[0] == "new.txt"
    assert (len(after), workbench.search(QUESTION).vector_search) == (5, "HNSW")
    assert best[0] not in after
    assert query(workbench, "SELECT count(*) FROM duckdb_indexes()") == [(0,)]


def test_auto_picks_by_size_and_searches_exactly_while_it_builds(demo, demo_copy, open_workbench):
    expected = found(demo.search(QUESTION))
    assert demo._retriever._approximate._index is None
    workbench = open_workbench(vectors={"hnsw_from": 10})
    assert found(workbench.search(QUESTION)) == expected
    workbench._retriever._approximate._builder.join()
    assert workbench._retriever._approximate._index is not None
    assert found(workbench.search(QUESTION)) == expected


def test_a_writer_runs_beside_searching_threads(demo_copy, open_workbench, tmp_path):
    workbench = open_workbench(vectors={"index": "hnsw"})

    def change():
        for n in range(6):
            workbench.ingest(write_records(tmp_path, {f"r{n}": ("Blades", f"Blade number {n}.")}))
        workbench.purge("records.jsonl")

    def search(writer):
        counts = []
        while not (counts and writer.done()):
            counts.append(len(workbench.search(QUESTION).results))
            time.sleep(0.05)
        return set(counts)

    with ThreadPoolExecutor(9) as pool:
        writer = pool.submit(change)
        assert list(pool.map(search, [writer] * 8)) == [{5}] * 8
        writer.result()
