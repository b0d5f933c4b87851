"""What search does for a large corpus, made to happen for a small one."""

import shutil
import threading
import time

import numpy as np
import pytest

from benchmarks.scale_corpus import SYNTHETIC, BagOfWords, entries
from rag import Workbench
from rag.retrieve.index.base_segment import BaseSegment
from rag.retrieve.index.binary_quantization import BinaryIndex, quantize
from store.index import segment_files
from tests.helpers.files import found, query

QUESTION = "Who makes the turbine blades?"
ZEBRAS = [("new.txt", b"Zebras graze at Quillon.")]


@pytest.fixture
def builds(monkeypatch):
    """Have every corpus count as large, and list the versions of which a base is built."""
    built, read = [], BaseSegment.read

    def counting(cursor, data, stamp, *others, **options):
        built.append(stamp.version)
        return read(cursor, data, stamp, *others, **options)

    monkeypatch.setattr("rag.retrieve.index.corpus_loader.CACHED_FROM", 1)
    monkeypatch.setattr("store.index.corpus._PASSAGE_BATCH", 7)
    monkeypatch.setattr("store.index.segment_files._READ_FROM_BYTES", 1)
    monkeypatch.setattr(BaseSegment, "read", counting)
    return built


def cached_bytes(path):
    return b"".join(x.read_bytes() for x in segment_files.folder_of(path).rglob("*.*"))


def test_neither_a_restart_nor_a_change_builds_a_base(demo, demo_copy, open_workbench, builds):
    expected, cards = demo.search(QUESTION).candidates, demo.cards.listing()
    builds.clear()
    with open_workbench() as workbench:
        ours = workbench.search(QUESTION).candidates
        assert [(c.passage.id, c.score) for c in ours] == [
            (c.passage.id, c.score) for c in expected
        ]
    with Workbench(db=demo_copy, read_only=True) as replica:
        assert (replica.search(QUESTION).candidates, replica.cards.listing()) == (ours, cards)
    with open_workbench() as workbench:
        workbench.upload(ZEBRAS)
    with Workbench(db=demo_copy, read_only=True) as replica:
        assert found(replica.search("zebras", profile="bm25")) == ["new.txt"]
    assert len(builds) == 1


def test_a_change_is_taken_in_before_the_next_search(demo_copy, workbench):
    workbench.search(QUESTION)
    loader = workbench._retriever._loader
    for change in (lambda: workbench.upload(ZEBRAS), lambda: workbench.delete("new.txt")):
        before = loader._corpus
        change()
        after = loader._corpus
        assert after is not before
        assert after is loader.current()
        assert after.base is before.base


def test_many_changes_are_merged_in_the_background(demo_copy, workbench, builds, monkeypatch):
    monkeypatch.setattr("rag.retrieve.index.corpus_loader.MERGED_FROM", 1)
    view, loader = workbench.gather(QUESTION), workbench._retriever._loader
    expected = workbench.rank(view).candidates
    workbench.upload(ZEBRAS)
    loader.wait_for_merge()
    assert loader.current().base.stamp.version == loader.current().version == builds[1]
    assert len(list(segment_files.folder_of(demo_copy).iterdir())) == 1
    assert found(workbench.search("zebras", profile="bm25")) == ["new.txt"]
    assert workbench.rank(view).candidates == expected


def test_a_purge_leaves_no_text_in_the_cache(demo_copy, workbench, builds):
    workbench.upload(ZEBRAS)
    workbench.search(QUESTION)
    assert b"Zebras" in cached_bytes(demo_copy)
    workbench.purge("new.txt")
    assert not segment_files.folder_of(demo_copy).exists()
    workbench.search(QUESTION)
    assert b"quillon" not in cached_bytes(demo_copy).lower()


def test_the_cache_of_a_copy_that_went_another_way_is_not_used(demo_copy, open_workbench, builds):
    other = shutil.copy(demo_copy, demo_copy.with_name("other.duckdb"))
    for name, text in (("kb.duckdb", b"Zebras graze."), ("other.duckdb", b"Otters swim.")):
        with open_workbench(name) as workbench:
            workbench.upload([("new.txt", text)])
            workbench.search(QUESTION)
    shutil.copy(other, demo_copy)
    assert open_workbench().passages("new.txt")[0].text == "Otters swim."


@pytest.mark.parametrize("file", ["vectors.npy", "passages.arrow", "pair.npy"])
@pytest.mark.parametrize("left", [None, 0, 200])
def test_a_damaged_cache_is_built_again(demo_copy, open_workbench, builds, file, left):
    with open_workbench() as workbench:
        expected = workbench.search(QUESTION).candidates
    [path] = segment_files.folder_of(demo_copy).rglob(file)
    start = path.read_bytes()[:left]
    path.unlink()
    if left is not None:
        path.write_bytes(start)
    assert (open_workbench().search(QUESTION).candidates, len(builds)) == (expected, 2)


def test_indexes_that_cannot_be_kept_still_answer(holding, builds, tmp_path, caplog):
    segment_files.folder_of(tmp_path / "kb.duckdb").touch()
    assert found(holding(only="Zebras graze.").search("zebras")) == ["only"]
    assert "The next start will build the search indexes again" in caplog.text


def test_signs_shortlist_the_nearest_vectors(monkeypatch):
    monkeypatch.setattr("rag.retrieve.index.binary_quantization._BLOCK", 300)
    made, embedder = entries(0), BagOfWords(SYNTHETIC)
    vectors = embedder.embed_passages([each.text for each in made])
    signs, questions = (
        BinaryIndex(quantize(vectors.__getitem__, len(vectors))),
        embedder.embed_passages([e.question for e in made[:50]]),
    )
    kept = [
        np.isin(np.argsort(-vectors @ q)[:10], signs.nearest(q, 12, 150, [])) for q in questions
    ]
    assert np.mean(kept) >= 0.95


def test_a_shortlist_is_ranked_by_true_cosines(demo, demo_copy, open_workbench):
    workbench = open_workbench(vectors={"signs_from": 1, "shortlist": 1})
    ours, exact = (each.search(QUESTION, profile="dense").results for each in (workbench, demo))
    assert [(c.passage.id, c.cosine) for c in ours] == [(c.passage.id, c.cosine) for c in exact]
    methods = [each.search(QUESTION).vector_search for each in (workbench, demo)]
    assert methods == ["binary quantization", "exact"]
    workbench.upload([("new.txt", QUESTION.encode())])
    workbench.delete(best := ours[0].passage.document)
    after = found(workbench.search(QUESTION, profile="dense"))
    assert (after[0], best in after) == ("new.txt", False)


def test_duckdb_gets_its_memory_back_after_a_very_large_load(holding, monkeypatch):
    monkeypatch.setattr("store.index.corpus._LIMIT_FROM_CHUNKS", 1)
    monkeypatch.setattr("store.index.corpus._BYTES_PER_CHUNK", 2**28)
    workbench = holding(only="Zebras graze.")
    limit = "SELECT DISTINCT memory_limit FROM pragma_database_size()"
    assert found(workbench.search("zebras")) == ["only"]
    assert query(workbench, limit)[0][0].endswith("GiB")


def test_a_purge_calls_off_a_merge(demo_copy, workbench, builds, monkeypatch):
    monkeypatch.setattr("rag.retrieve.index.corpus_loader.MERGED_FROM", 1)
    workbench.search(QUESTION)
    began = threading.Event()

    def endless(cursor, data, *_):
        began.set()
        for _ in data.until_cancelled(range(600)):
            time.sleep(0.1)
        pytest.fail("The merge was not called off.")

    with monkeypatch.context() as patch:
        patch.setattr("rag.retrieve.index.base_segment.read_chunks", endless)
        workbench.upload(ZEBRAS)
        assert began.wait(60)
        workbench.purge("new.txt")
        assert workbench._retriever._loader._merge_is_off.is_set()
    assert found(workbench.search("zebras", profile="bm25")) == []


def test_a_start_that_finds_many_changes_merges_them(
    demo_copy, open_workbench, builds, monkeypatch
):
    monkeypatch.setattr("rag.retrieve.index.corpus_loader.MERGED_FROM", 1)
    with open_workbench() as workbench:
        workbench.search(QUESTION)
    with open_workbench() as workbench:
        workbench.upload([(f"{n}.txt", b"Otter %d swims." % n) for n in range(5)])
        corpus = workbench._retriever.corpus()
    assert corpus.base.stamp.version == corpus.version


def test_a_linked_cache_is_renewed_by_a_repair_and_emptied_by_a_purge(
    open_workbench, builds, tmp_path
):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    segment_files.folder_of(tmp_path / "kb.duckdb").symlink_to(elsewhere)
    with open_workbench() as workbench:
        workbench.upload(ZEBRAS)
        workbench.search(QUESTION)
    [path] = elsewhere.rglob("passages.arrow")
    path.write_bytes(path.read_bytes().replace(b"Zebras", b"Xxxxxx"))
    workbench = open_workbench()
    workbench.check(repair=True)
    assert workbench.passages()[0].text.startswith("Zebras")
    workbench.purge("new.txt")
    assert list(elsewhere.iterdir()) == []
