from unittest.mock import patch

import pytest

from rag import ModelUnavailableError, Profile, SearchError
from rag.models.embedder import Embedder
from rag.retrieve.index.bm25 import Bm25Index
from rag.retrieve.index.graph.graph_walk import Neighbours
from tests.helpers.files import found, write

QUESTION = "Who leads Project Kestrel?"
FAULTS = {
    "dense": (Embedder, "embed_query"),
    "bm25": (Bm25Index, "score"),
    "graph": (Neighbours, "walk"),
}


@pytest.fixture
def fresh(demo_copy, workbench):
    return workbench


def test_a_result_is_reused_only_for_the_same_settings_and_corpus(fresh, tmp_path):
    first, again = fresh.search(QUESTION), fresh.search(QUESTION)
    assert not first.cached
    assert again.cached
    assert again.candidates == first.candidates
    with patch.object(Embedder, "embed_query") as embed:
        assert not fresh.search(QUESTION, top_k=6).cached
        assert not fresh.search(QUESTION, collection="demo").cached
        fresh.ingest(write(tmp_path, "new.txt", "Nobody leads Project Kestrel now."))
        assert "new.txt" in found(fresh.search(QUESTION))
    embed.assert_not_called()


@pytest.mark.parametrize("lane", FAULTS)
def test_the_other_lanes_answer_when_one_fails(fresh, lane):
    with patch.object(*FAULTS[lane], side_effect=ModelUnavailableError("It is down.")):
        trace = fresh.search(QUESTION)
        with pytest.raises(SearchError, match=f"The {lane} lane failed. It is down."):
            fresh.search(QUESTION, profile=Profile(strict=True))
        with pytest.raises(SearchError, match="No lane could answer"):
            fresh.search(QUESTION, profile=Profile().only(lane))
    assert f"The {lane} lane failed and was left out. It is down." in trace.warnings
    assert "projects/kestrel.md" in found(trace)
    assert set(trace.results[0].lanes) == FAULTS.keys() - {lane}
    assert fresh.search(QUESTION).warnings == ()


def test_a_missing_reranker_costs_only_the_reranking(demo_copy, open_workbench, tmp_path):
    workbench = open_workbench(cross_encoder={"model": str(tmp_path / "none")})
    trace = workbench.search(QUESTION, profile="classic")
    assert len(trace.results) == 5
    assert trace.warnings[0].startswith("Reranking failed")
