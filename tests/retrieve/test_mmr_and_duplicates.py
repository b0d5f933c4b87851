import pytest

from rag import Profile
from tests.helpers.files import found, write

RULE = (
    "Staff who travel for field work may claim the cost of a hotel room up to 140 pounds a night, "
    "provided that they book through the office and hand in an itemised receipt on their return."
)


def test_copies_give_way_and_are_named(workbench, tmp_path):
    texts = {"a": RULE, "b copy": RULE, "c": RULE.replace(", ", "\n"), "d": "Trains."}
    workbench.ingest([write(tmp_path, f"{name}.txt", text) for name, text in texts.items()])
    trace = workbench.search("hotel costs")
    best, other = trace.results
    assert {best.passage.document, *best.also_in} == {"a.txt", "b copy.txt", "c.txt"}
    assert other.passage.document == "d.txt"
    assert [each.duplicate_of for each in trace.candidates[2:]] == [best.passage.id] * 2
    assert len(workbench.search("hotel costs", profile=Profile(duplicates=0)).results) == 4


@pytest.mark.parametrize(
    "change",
    [
        ("140", "160"),
        ("may claim", "may not claim"),
        ("Staff", "Interns"),
        ("itemised", "unitemised"),
        ("return", "departure"),
    ],
)
def test_passages_that_disagree_are_not_copies(holding, change):
    assert len(holding(old=RULE, new=RULE.replace(*change)).search("hotel costs").results) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Alpha shall indemnify Beta.", "Beta shall indemnify Alpha."),
        ("Pets may stay. Smoking is not allowed.", "Pets may not stay. Smoking is not allowed."),
        ("Keep it at 20 degrees.", "Keep it at -20 degrees."),
        ("Store it at < 8 degrees.", "Store it at > 8 degrees."),
        ("It draws 5 mW.", "It draws 5 MW."),
        ("Included: ✓", "Included: ✗"),
        ("由王伟负责。", "由李伟负责。"),
    ],
)
def test_order_signs_and_characters_tell_passages_apart(holding, one, other):
    assert len(holding(a=f"{RULE} {one}", b=f"{RULE} {other}").search("hotel costs").results) == 2


def test_a_copy_that_lacks_a_little_is_folded_but_not_one_that_adds_to_it(holding):
    workbench = holding(long=f"{RULE} Thank you.", short=RULE)
    assert found(workbench.search("hotel costs, thank you")) == ["long"]
    assert found(workbench.search(RULE, profile="bm25")) == ["short", "long"]


def test_records_with_one_text_under_two_titles_are_not_copies(holding):
    assert len(holding(a=("Wales", RULE), b=("Norway", RULE)).search("hotel costs").results) == 2


def test_copies_that_fill_every_lane_do_not_shorten_the_results(holding):
    workbench = holding(**{f"c{n}": RULE for n in range(12)}, other="Hotels are dear.")
    assert "other" in found(workbench.search("field work hotel", profile=Profile(lane_size=5)))


def test_mmr_trades_a_second_of_the_same_for_something_else(holding):
    workbench = holding(
        a="Solar panels turn sunlight into renewable energy.",
        b="Solar panels make renewable energy out of sunlight.",
        c="Tidal turbines draw energy from the sea.",
    )
    assert found(workbench.search("renewable energy"))[2] == "c"
    varied = workbench.search("renewable energy", profile=Profile(mmr=0.4))
    assert found(varied)[1] == "c"
    assert varied.results[2].redundancy > 0.8
