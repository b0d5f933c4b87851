import random

import pytest

from rag import NotFoundError
from rag.core.config.paths import DEMO_FOLDER
from tests.helpers.files import graph_of, query, write


def names_in(workbench, tmp_path, text):
    workbench.ingest(write(tmp_path, "a.txt", text))
    return {entity.name for entity in workbench.graph.search(limit=100)}


def test_names_are_found_and_ordinary_capitals_are_not(workbench, tmp_path):
    text = (
        "The report came in March. Following Ada Byron, we sailed to Oslo with B. Reeves Eason. "
        "Reports say that Ada Byron taught at the University of Bergen, following old reports."
    )
    expected = {"Ada Byron", "Oslo", "B. Reeves Eason", "University of Bergen"}
    assert names_in(workbench, tmp_path, text) == expected


def test_a_numbered_name_is_never_its_namesake(workbench, tmp_path):
    text = "They crowned Lothair I and then Lothair II, not any other Lothair in the land."
    assert names_in(workbench, tmp_path, text) == {"Lothair I", "Lothair II", "Lothair"}
    assert workbench.search("Who was Lothair II?").entities == ("Lothair II",)
    assert workbench.search("Who was Lothair III?").entities == ()


def test_an_edge_has_its_words_and_its_sentence(workbench, tmp_path):
    names_in(workbench, tmp_path, "It rained. Then Ada Byron founded Acme Works. We left.")
    [edge] = workbench.graph.neighbourhood("acme works").edges
    assert (edge.source, edge.label, edge.target) == ("Ada Byron", "founded", "Acme Works")
    assert (edge.evidence, edge.origin) == ("Then Ada Byron founded Acme Works.", "text")


def test_a_neighbourhood_reaches_as_deep_as_asked(workbench, tmp_path):
    people = ["Ann Lee", "Bob Ray", "Cy Young", "Di Moss"]
    for n in range(3):
        workbench.ingest(write(tmp_path, f"{n}.txt", f"So {people[n]} taught {people[n + 1]}."))
    nodes = workbench.graph.neighbourhood("Ann Lee", depth=2).nodes
    assert [(node.name, node.distance) for node in nodes] == [
        ("Ann Lee", 0),
        ("Bob Ray", 1),
        ("Cy Young", 2),
    ]
    assert workbench.graph.neighbourhood("Ann Lee", depth=3, limit=3).left_out == 1
    with pytest.raises(NotFoundError):
        workbench.graph.neighbourhood("Nobody")


def test_the_graph_is_the_same_whatever_order_documents_came_and_went_in(open_workbench):
    files = sorted(path for path in (DEMO_FOLDER / "documents").rglob("*") if path.is_file())
    random.Random(1).shuffle(files)
    at_once, in_steps = open_workbench("a.duckdb"), open_workbench("b.duckdb")
    at_once.ingest(sorted(files[5:]))
    for start in range(0, len(files), 4):
        in_steps.ingest(files[start : start + 4])
    for file in files[:5]:
        in_steps.delete(str(file))
    assert graph_of(in_steps) == graph_of(at_once)


@pytest.mark.parametrize(
    ("first", "later", "key"),
    [
        ("Brisk Tide won in Oslo.", "It was brisk.", "brisk tide"),
        ("# Ada Augusta Byron\n\nShe met Lord Byron.", "A byron is a hat.", "ada byron"),
        (
            "# A\n\nSee the tidal turbines.\n\n# B\n\nOf tidal turbines.",
            "tidal, " * 9,
            "tidal turbines",
        ),
    ],
    ids=["opening", "variant", "phrase"],
)
def test_a_name_follows_its_words_use_in_other_documents(workbench, tmp_path, first, later, key):
    def stored_name():
        return query(workbench, f"FROM names WHERE key = '{key}'")

    workbench.ingest(write(tmp_path, "first.md", first))
    before = stored_name()
    workbench.ingest(write(tmp_path, "later.md", later))
    assert before
    assert stored_name() != before
    workbench.delete("later.md")
    assert stored_name() == before
