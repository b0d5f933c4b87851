import json
from collections import Counter

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from rag import Label, NotFoundError, Question, QuestionSet, UnreadableFileError
from rag.core.config.paths import DEMO_FOLDER
from rag.evaluate.metrics import CUTOFFS, measure
from tests.helpers.files import write

DOCUMENTS = st.sampled_from(list("abcdefghijklmn"))
QUESTION = '{"_id": "q", "text": "Who leads Project Kestrel?"}'


@given(
    st.lists(DOCUMENTS, min_size=1, unique=True),
    st.dictionaries(DOCUMENTS, st.integers(0, 3)).filter(lambda grades: any(grades.values())),
)
def test_metrics_agree_with_trec_eval(ranking, relevance):
    names = {"mrr": "recip_rank"}
    for ours, theirs in {"recall": "recall", "precision": "P", "ndcg": "ndcg_cut"}.items():
        names |= {f"{ours}@{k}": f"{theirs}_{k}" for k in CUTOFFS}
    run = {"q": {document: -float(rank) for rank, document in enumerate(ranking)}}
    expected = pytrec_eval.RelevanceEvaluator({"q": relevance}, set(names.values())).evaluate(run)
    measured = measure(ranking, relevance)
    assert all(measured[f"all_found@{k}"] == (expected["q"][f"recall_{k}"] == 1) for k in CUTOFFS)
    assert {theirs: measured[ours] for ours, theirs in names.items()} == pytest.approx(
        expected["q"]
    )


def test_the_demo_scores_better_with_all_lanes_than_with_one(demo):
    run = demo.evaluate(DEMO_FOLDER)
    assert set(run.lanes) == {"dense", "bm25", "graph"}
    assert run.metrics["recall@5"] >= 0.95
    assert all(run.metrics["ndcg@10"] > lane["ndcg@10"] for lane in run.lanes.values())
    assert run.warnings == ()
    assert 0 < run.latency_ms["search"]["p50"] <= run.latency_ms["search"]["p99"]
    assert demo.runs.get(demo.runs.listing()[0].id) == run


@pytest.mark.parametrize("chunking", ["structural", "fixed", "parent-child"])
def test_a_quote_is_found_however_its_document_is_cut(open_workbench, tmp_path, chunking):
    workbench = open_workbench(
        ingest={"chunking": chunking, "chunk_tokens": 40, "child_tokens": 16}
    )
    filler = "Invoices are filed by month, and kept for seven years. " * 5
    workbench.ingest(
        write(tmp_path, "a.md", f"{filler}\n\nThe **heron** nests in\nApril.\n\n{filler}")
    )
    labels = (Label("a.md", "the heron nests in April"), Label("a.md", "No such words."))
    run = workbench.evaluate(
        QuestionSet("q", (Question("1", "When does the heron nest?", labels),))
    )
    assert (run.results[0].ranks, run.metrics["all_found@5"]) == ((1, None), 0)
    assert "1 of the 2 labels, such as “No such words.”" in run.warnings[0]


def test_two_quotes_in_one_passage_are_found_together(holding):
    labels = (Label("a", "Herons nest."), Label("a", "Owls hunt."))
    workbench = holding(a="Herons nest. Owls hunt.", b="Tax.")
    run = workbench.evaluate(QuestionSet("q", (Question("1", "herons", labels),)))
    assert (run.metrics["recall@1"], run.metrics["ndcg@10"]) == (1, 1)


def test_the_interval_is_that_of_a_paired_t_test(demo):
    a, b = (demo.evaluate(DEMO_FOLDER, profile=name) for name in ("dense", "default"))
    comparison = b.against(a, "mrr")
    before, after = ([result.metrics["mrr"] for result in run.results] for run in (a, b))
    expected = ttest_rel(after, before).confidence_interval()
    assert (comparison.low, comparison.high) == pytest.approx(tuple(expected))
    assert len(comparison.wins) == sum(y > x for x, y in zip(before, after, strict=True))
    assert b.against(b).verdict() == "B and A score the same on every question."


def test_a_cancelled_run_is_not_stored(demo):
    def cancel(progress):
        if progress.fraction:
            raise InterruptedError

    before = demo.runs.listing()
    with pytest.raises(InterruptedError):
        demo.evaluate(DEMO_FOLDER, on_progress=cancel)
    assert demo.runs.listing() == before


def test_the_demos_labels_quote_its_documents(demo):
    lines = (DEMO_FOLDER / "queries.jsonl").read_text(encoding="utf-8").splitlines()
    labels = [json.loads(line)["metadata"] for line in lines]
    assert len(labels) >= 60
    assert set(Counter(label["type"] for label in labels)) == {"plain", "multi-hop", "unanswerable"}
    for evidence in (each for label in labels for each in label["evidence"]):
        assert evidence["quote"] in demo.show(evidence["document"])[0].text


@pytest.mark.parametrize(
    ("queries", "qrels", "error", "message"),
    [
        (f"{QUESTION}\n{{oops", "", UnreadableFileError, "queries.jsonl: line 2 is not valid JSON"),
        (QUESTION, "q\ta\t1\nq a 1", UnreadableFileError, "test.tsv: line 2 should be"),
        (QUESTION, "q\tother.md\t1", NotFoundError, "such as other.md.*Ingest the corpus"),
        (QUESTION, "query-id\tcorpus-id\tscore", NotFoundError, "No question has a relevant"),
    ],
)
def test_a_question_set_that_cannot_be_scored_says_why(
    demo, tmp_path, queries, qrels, error, message
):
    write(tmp_path, "queries.jsonl", queries)
    write(tmp_path, "qrels/test.tsv", qrels)
    with pytest.raises(error, match=message):
        demo.evaluate(tmp_path)
