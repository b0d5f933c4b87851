import pytest

from benchmarks.sets import records
from rag import Profile, QueryError, QuestionSet, SettingsError
from rag.core.config.profile import BUILT_IN
from rag.models.embedder import Embedder
from tests.helpers.files import found, write
from tests.helpers.needs import public

TWO_HOPS = "Where did the leader of Project Kestrel earn her doctorate?"


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_score_is_the_sum_of_its_parts(demo, name):
    trace = demo.search(TWO_HOPS, profile=name)
    for each in trace.candidates:
        shares = sum(lane.share for lane in each.lanes.values())
        parts = shares + each.rerank_shift + each.lift + each.boost
        assert parts == pytest.approx(each.score, abs=1e-5)
        assert 0 <= each.score <= 1 + 1e-6
        assert set(each.lanes) == set(trace.profile.weights)
    assert trace.profile.cut or (len(trace.results), trace.warnings) == (trace.profile.top_k, ())


def test_rrf_shares_are_weighted_reciprocal_ranks(demo):
    profile = demo.profile("classic").replace(rerank=0)
    for each in demo.search(TWO_HOPS, profile=profile).candidates:
        for name, weight in {"dense": 0.5, "bm25": 0.3, "graph": 0.2}.items():
            lane = each.lanes[name]
            assert lane.share == pytest.approx(weight * 61 / (60 + lane.rank) if lane.rank else 0)


def test_cosines_are_raw_and_have_a_band(holding):
    workbench = holding(same="The tide turns twice a day.", other="Invoices are due in May.")
    same, other = workbench.search("The tide turns twice a day.").results
    assert (same.cosine, same.confidence) == (pytest.approx(1, abs=1e-4), "very high")
    assert (other.cosine, other.confidence) == (other.lanes["dense"].raw, "very low")


def test_the_graph_lane_walks_as_deep_as_the_profile_says(workbench, tmp_path):
    people = ["Ann Lee", "Bob Ray", "Cy Young", "Di Moss", "Ed Hart"]
    for n in range(4):
        workbench.ingest(write(tmp_path, f"{n}.txt", f"So {people[n]} taught {people[n + 1]}."))
    for depth in (0, 1, 2):
        trace = workbench.search("Ann Lee", profile=Profile(graph_depth=depth).only("graph"))
        assert found(trace) == [f"{n}.txt" for n in range(depth + 1)]
    assert trace.results[-1].graph_path == ("Ann Lee", "Bob Ray", "Cy Young")


def test_the_floor_trims_only_the_dense_lane(demo):
    trace = demo.search(TWO_HOPS, profile=Profile(floor=0.99))
    assert "people/ingrid-solvang.md" in found(trace)
    assert {(c.lanes["dense"].share, c.lanes["dense"].rank) for c in trace.candidates} == {
        (0, None)
    }


def test_ranking_a_gathered_view_never_embeds(demo, monkeypatch):
    expected, view = demo.search(TWO_HOPS, profile="bm25"), demo.gather(TWO_HOPS)
    monkeypatch.delattr(Embedder, "embed_query")
    assert demo.rank(view).results
    assert demo.rank(view, "bm25").candidates == expected.candidates


def test_a_view_keeps_its_version_of_the_corpus(demo_copy, workbench):
    view = workbench.gather(TWO_HOPS)
    workbench.delete("kestrel.md")
    assert "projects/kestrel.md" in found(workbench.rank(view))
    assert "projects/kestrel.md" not in found(workbench.search(TWO_HOPS))


def test_one_long_document_does_not_crowd_out_a_list_of_documents(workbench, tmp_path):
    write(tmp_path, "in/long.md", "".join(f"## Tide {n}\n\nThe tide.\n\n" for n in range(30)))
    write(tmp_path, "in/short.txt", "Something else entirely.")
    workbench.ingest(tmp_path / "in")
    profile = Profile(per_document=True, lane_size=5)
    assert found(workbench.search("tide", profile=profile)) == ["long.md", "short.txt"]


@pytest.mark.parametrize("query", ["", "  ", "?!… —"])
def test_a_query_with_no_words_is_an_error(demo, query):
    with pytest.raises(QueryError, match="no words"):
        demo.search(query)


def test_an_overlong_query_is_cut_with_a_warning(demo):
    trace = demo.search("turbine " * 200)
    assert len(trace.query) == 1000
    assert "cut" in trace.warnings[0]


def test_an_empty_knowledge_base_says_so(workbench):
    trace = workbench.search("anything")
    assert trace.results == ()
    assert "is empty" in trace.warnings[0]


def test_an_unknown_profile_is_named(demo):
    with pytest.raises(SettingsError, match="No profile is named fast"):
        demo.search("turbine", profile="fast")


def test_recall_on_part_of_hotpotqa(holding, workbench):
    folder = public("retrieval/hotpotqa")
    questions = workbench.question_sets.get(folder).questions[:30]
    gold = {label.document for question in questions for label in question.labels}
    rows = (row for at, row in enumerate(records(folder)) if at < 300 or row["_id"] in gold)
    holding(**{row["_id"]: (row["title"], row["text"]) for row in rows})
    assert workbench.evaluate(QuestionSet("part", questions)).metrics["recall@5"] >= 0.93
