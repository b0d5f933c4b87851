import pytest

from rag import Profile, Settings, SettingsError
from tests.helpers.files import found

LADDER = (0.7, 0.5, 0.25)


def test_the_ladder_is_descended_until_three_passages_clear_a_floor(demo):
    profile = demo.profile("dense").replace(floor_ladder=(0.99, 0.9, 0.25, 0.1))
    trace = demo.search("Who supplies the gearbox?", profile=profile)
    assert [(rung.floor, rung.passages >= 3) for rung in trace.ladder] == [
        (0.99, False),
        (0.9, False),
        (0.25, True),
    ]
    assert min(each.cosine for each in trace.candidates) >= 0.25
    bounded = demo.search("Who supplies the gearbox?", profile=profile.replace(floor=0.95))
    assert ([rung.floor for rung in bounded.ladder], bounded.results) == ([0.99, 0.95], ())


def test_a_short_query_is_expanded_by_the_key_terms_of_its_best_passages(holding):
    workbench = holding(a="Biofouling is barnacles on a hull.", b="Scrape barnacles off.", c="Tax.")
    plain = workbench.profile("bm25")
    assert found(workbench.search("biofouling", profile=plain)) == ["a"]
    trace = workbench.search("biofouling", profile=plain.replace(expand=True))
    assert (found(trace), trace.expansion) == (["a", "b"], ("barnacles",))


def test_a_long_query_is_expanded_only_when_the_ladder_runs_out(demo):
    question = "Who supplies the gearbox for the turbine?"
    assert not demo.search(question, profile=Profile(floor_ladder=LADDER, expand=True)).expansion
    assert demo.search(question, profile=Profile(floor_ladder=(0.99,), expand=True)).expansion


def test_a_ladder_must_descend(monkeypatch):
    monkeypatch.setenv("THROUGHLINE_SEARCH__FLOOR_LADDER", "[0.7, 0.5, 0.25]")
    assert Settings.load().search.floor_ladder == LADDER
    with pytest.raises(SettingsError, match="lower than the one before"):
        Profile().replace(floor_ladder=[0.25, 0.5])
