import json

import pytest

from rag import NotFoundError, Profile, SettingsError
from tests.helpers.files import found, write

GERMAN = "Die Pumpe wird jedes Jahr im Frühling von unseren Technikern gründlich gewartet."


@pytest.fixture
def shop(workbench, tmp_path):
    records = [{"_id": f"p{n}", "text": f"Pump {n} for water.", "year": 2020} for n in range(60)]
    records += [
        {"_id": "hose", "text": "A hose.", "year": 2021.0, "tags": ["Red", "long"], "by": {"x": 1}},
        {"_id": "de", "text": GERMAN, "year": 2021},
    ]
    workbench.ingest(write(tmp_path, "shop.jsonl", "\n".join(map(json.dumps, records))))
    workbench.ingest(write(tmp_path, "in/a.txt", "A note."), collection="notes")
    return workbench


def test_filters_apply_before_the_best_are_taken(shop):
    cases = [
        ({"collection": "notes"}, {"a.txt"}),
        ({"document": ["hose", "in/a.txt"]}, {"hose", "a.txt"}),
        ({"language": "DE"}, {"de"}),
        ({"metadata": {"Year": "2021"}}, {"hose", "de"}),
        ({"metadata": {"tags": ["red", "blue"], "by.x": 1}}, {"hose"}),
        ({"metadata": {"year": 2021}, "language": "en"}, {"hose"}),
    ]
    for filters, expected in cases:
        assert set(found(shop.search("pump for water", **filters))) == expected, filters


def test_a_filter_that_nothing_passes_is_never_dropped(shop):
    profile = Profile(floor_ladder=(0.7, 0.25), expand=True)
    trace = shop.search("pump", profile=profile, collection="notes", language="de")
    assert (trace.candidates, trace.warnings) == ((), ("No passage passes the filters.",))


def test_a_chain_stays_inside_the_filter(demo):
    trace = demo.search("Where did Project Kestrel's leader study?", document="kestrel.md")
    assert {each.passage.document for each in trace.candidates} == {"projects/kestrel.md"}


def test_an_unknown_name_is_an_error_that_lists_the_known(shop):
    cases = {
        "There are: documents, notes": {"collection": "note"},
        "No file or record is named b.txt": {"document": "b.txt"},
        "two-letter.*de, en": {"language": "German"},
        "There are: by.x, tags, year": {"metadata": {"colour": "red"}},
    }
    for message, filters in cases.items():
        with pytest.raises(NotFoundError, match=message):
            shop.search("pump", **filters)
    with pytest.raises(SettingsError, match="Did you mean collection"):
        shop.search("pump", colection="notes")
