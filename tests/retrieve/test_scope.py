import pytest

from rag import Profile
from tests.helpers.files import found


def best(trace):
    return sorted(each.passage.document for each in trace.scope.best) if trace.scope else []


@pytest.mark.parametrize(
    ("question", "documents", "subject"),
    [
        (
            "Which law governs the Supply Agreement between Acme Works, Inc. and Borealis GmbH?",
            ["c1.txt"],
            "Which law governs this agreement?",
        ),
        ("Can our contract with Dunmore be ended?", ["c2.txt"], "Can this agreement be ended?"),
        ("is there a cap in the cedar labs deal", ["c2.txt"], "is there a cap in this agreement"),
        ("What is the term of the Borealsi contract?", ["c1.txt"], None),
        ("What does c3.txt say about payment?", ["c3.txt"], None),
        ("What were Orlo's net sales in FY19?", ["r1.md"], "What were the company's net sales?"),
        ("What were Orlo's net sales in 2021?", ["r2.md"], None),
        ("How many people does Orlo Foods employ?", ["r2.md"], None),
        ("Compare Orlo's net sales in 2019 and 2022", ["r1.md", "r2.md"], None),
        ("What is the hotel allowance in the 2023 travel policy?", ["Travel policy 2023.md"], None),
    ],
)
def test_a_question_is_split_into_scope_and_subject(look_alikes, question, documents, subject):
    trace = look_alikes.search(question)
    assert trace.scope.is_firm
    assert best(trace) == documents
    assert found(trace)[0] in documents
    assert subject in (None, trace.subject)


@pytest.mark.parametrize(
    "question",
    ["What did American Airlines earn?", "How are the works paid for?", "Who signs a contract?"],
)
def test_a_word_that_is_only_like_a_name_gives_no_scope(look_alikes, question):
    assert best(look_alikes.search(question)) == []


def test_a_year_alone_prefers_its_edition_and_cuts_nothing(look_alikes):
    for year in (2023, 2024):
        trace = look_alikes.search(f"What is the hotel allowance in {year}?")
        assert not trace.scope.is_firm
        assert found(trace)[0] == f"Travel policy {year}.md"
        assert len(set(found(trace))) > 1


def test_each_side_of_a_comparison_gets_a_turn(look_alikes):
    trace = look_alikes.search("Compare the governing law of the Acme and Cedar contracts", top_k=2)
    assert sorted(found(trace)) == ["c1.txt", "c2.txt"]
    assert {each.headings[-1] for each in trace.passages} == {"4. Governing Law"}


def test_a_measure_finds_the_table_that_has_its_rows(look_alikes):
    question = "What was Orlo's gross margin in 2022?"
    [first, *_] = look_alikes.search(question).results
    assert first.passage.headings[-1] == "Statement of Operations"
    assert any("it has the row" in each.reason for each in first.adjustments)
    without = look_alikes.search(question, profile=Profile(tables=0))
    assert without.passages[0].headings[-1] == "Discussion"


def test_the_parts_of_a_score_add_up_within_a_scope(look_alikes):
    trace = look_alikes.search("Can the Acme contract be ended without cause?")
    assert "feedback" in trace.results[1].score_parts
    for each in trace.candidates:
        shares = sum(lane.share for lane in each.lanes.values())
        assert sum(each.score_parts.values()) == pytest.approx(each.score, abs=1e-5)
        assert shares + each.rerank_shift + each.lift + each.boost == pytest.approx(
            each.score, abs=1e-5
        )


def test_a_scope_only_narrows_the_filters(look_alikes):
    trace = look_alikes.search(
        "Which law governs the Acme contract?", document=["c2.txt", "c3.txt"]
    )
    assert set(found(trace)) <= {"c2.txt", "c3.txt"}
    assert "Acme" not in trace.scope.in_words


def test_a_passage_outside_the_scope_is_explained_and_the_slider_brings_it_in(look_alikes):
    context = look_alikes.gather("What insurance does the Acme contract require?")
    [passage] = look_alikes.passages("product liability insurance")
    diagnosis = look_alikes.why_missing(context, passage)
    assert diagnosis.headline == "Lost at: Scope."
    assert ("scope", 0) in [(each.setting, each.value) for each in diagnosis.remedies]


def test_a_chain_goes_on_from_a_scope_to_a_page_about_a_name(look_alikes):
    note = "5. Disputes. Every dispute shall be decided by the arbitrator Henrietta Quillfeather."
    text = look_alikes.show("c1.txt")[0].text.replace("IN WITNESS", f"{note}\n\nIN WITNESS")
    page = b"# Henrietta Quillfeather\n\nHenrietta Quillfeather was born in Tarn in 1961."
    look_alikes.upload([("c1.txt", text.encode()), ("hq.md", page)], replace=True)
    trace = look_alikes.search("Where was the arbitrator under the Acme contract born?")
    assert trace.scope.is_firm
    assert "hq.md" in found(trace)


def test_an_faq_is_ranked_more_by_meaning(holding):
    workbench = holding(
        a=("How do I close my account?", "Write to us."), b=("How do I pay?", "By card.")
    )
    share = [
        workbench.search("close account", profile=Profile(faq_weights=is_on))
        .results[0]
        .lanes["dense"]
        .share
        for is_on in (False, True)
    ]
    assert share[1] > 2 * share[0]
