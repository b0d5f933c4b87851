import pytest

from tests.helpers.files import found, write

TEXTS = {
    "player": "Sony PS-LX350H turntable with belt drive.",
    "other": "Sony PS-LX250H turntable with belt drive.",
    "cafe": "The café in Tromsø opened in 1987.",
    "german": "Die Verträge wurden gestern von beiden Gesellschaften in Hamburg unterschrieben.",
    "chinese": "黑豹队的防守只丢了三百零八分。",
    "late": "A late payment fee applies after ten days.",
    "shuffled": "The fee for payment is never late: late payments, late fees, payment fee.",
}


@pytest.fixture
def shelf(holding):
    return holding(**TEXTS)


def test_codes_digits_accents_stems_and_unspaced_words_match(shelf):
    queries = {
        "PSLX350H": "player",
        "ps lx-350h": "player",
        "cafe tromso": "cafe",
        "1987": "cafe",
        "Vertrag Gesellschaft": "german",
        "防守": "chinese",
    }
    assert {query: found(shelf.search(query, profile="bm25"))[0] for query in queries} == queries


def test_a_question_that_is_all_quoted_finds_only_those_very_words(shelf):
    assert found(shelf.search("late payment fee", profile="bm25"))[0] == "shuffled"
    for query in ('"late payment fee"', "“Late Payment fee”", '"late payment" "ten days"'):
        assert found(shelf.search(query)) == ["late"]
    assert found(shelf.search("「防守只」")) == ["chinese"]
    trace = shelf.search('"payment late"')
    assert trace.results == ()
    assert "word for word" in trace.warnings[0]


def test_a_phrase_among_other_words_is_one_term(shelf):
    trace = shelf.search('Is there a "late payment fee" in Hamburg?', profile="bm25")
    assert found(trace) == ["late", "german"]
    assert trace.results[0].matched_terms == ('"late payment fee"',)
    trace = shelf.search('Is there a "payment late" rule?', profile="bm25")
    assert set(found(trace)) == {"late", "shuffled"}
    assert "count singly" in trace.warnings[0]


def test_inch_marks_quote_nothing(shelf):
    assert shelf.search('turntable 12" or 7" records').warnings == ()


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("war crimes", "War crimes were tried at length.", "Financial crimes."),
        ("Lothair I", "The reign of Lothair I was long.", "Lothair II reigned."),
        ("vitamin A", "Carrots have much vitamin A.", "Take vitamin C."),
        ("1500 euros", "It costs 1,500 euros.", "900 euros."),
        ("1.5 inch", "The pipe is 1.5 inch wide.", "5.1 inch."),
    ],
)
def test_small_words_and_whole_numbers_count(holding, query, right, wrong):
    assert found(holding(a=wrong, b=right).search(query, profile="bm25"))[0] == "b"


def test_a_short_record_is_in_the_language_of_its_file(holding):
    workbench = holding(a="Dichtungen, 10 Stück", b=TEXTS["german"], c="Schrauben aus Edelstahl")
    assert found(workbench.search("Dichtung", profile="bm25", language="de")) == ["a"]


def test_a_phrase_is_found_across_the_children_of_one_parent(open_workbench, tmp_path):
    workbench = open_workbench(ingest={"chunking": "parent-child", "child_tokens": 16})
    text = " ".join(f"Pump {n} is serviced each spring by a crew of {n + 2}." for n in range(4))
    workbench.ingest(
        [write(tmp_path, "a.txt", text), write(tmp_path, "b.txt", "Pump 1, crew of 2.")]
    )
    assert found(workbench.search('"crew of 2. Pump 1"')) == ["a.txt"]
