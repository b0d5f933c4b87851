import json
from collections import Counter

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from rag import NotFoundError, UnreadableFileError
from rag.core.paths import DEMO_FOLDER
from rag.evaluate.metrics import CUTOFFS, measure
from tests.support.files import write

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
    assert {theirs: measured[ours] for ours, theirs in names.items()} == pytest.approx(
        expected["q"]
    )


def test_the_demo_scores_better_with_all_lanes_than_with_one(demo):
    run = demo.evaluate(DEMO_FOLDER)
    assert set(run.lanes) == {"dense", "bm25", "graph"}
    assert run.metrics["recall@5"] >= 0.95
    assert all(run.metrics["ndcg@10"] > lane["ndcg@10"] for lane in run.lanes.values())
    assert run.warnings == ("12 questions have no relevant document and were not scored.",)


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
