import math

import pytest

from rag import Profile
from store.database import mark_changed
from tests.helpers.files import found, write

TWO_HOPS = "Where did the leader of Project Kestrel earn her doctorate?"
RIVERS = {
    f"r{n}": (f"River {name}", f"River {name} flows through a town where a founder was born.")
    for n, name in enumerate(["Aln", "Bure", "Cam", "Dart", "Exe", "Fal"])
}


def test_a_chain_finds_the_second_hop_and_says_how(demo):
    trace = demo.search(TWO_HOPS)
    assert set(found(trace)[:2]) == {"projects/kestrel.md", "people/ingrid-solvang.md"}
    second = next(r for r in trace.results if r.passage.document == "people/ingrid-solvang.md")
    [hop] = second.chain
    assert (hop.entity, hop.sentence) == ("Ingrid Solvang", "Ingrid Solvang leads the project.")
    assert second.lift > 0
    assert second.path == ("Ingrid Solvang",)
    assert hop.strength == pytest.approx(1 / (1 + math.exp(-sum(hop.cues.values()))))
    unchained = demo.search(TWO_HOPS, profile=Profile(hops=1))
    assert "people/ingrid-solvang.md" not in found(unchained)[:2]


def test_a_third_hop_is_reached_with_both_bridges(holding):
    workbench = holding(
        firm=("Quillon Works", "Quillon Works is a foundry. Marit Oyen started it."),
        person=("Marit Oyen", "Marit Oyen, a native of Tessfjord, is an engineer."),
        town=("Tessfjord", "Tessfjord lies on the Glomma."),
        **RIVERS,
    )
    question = "Which river flows through the town where the founder of Quillon Works was born?"
    town = next(c for c in workbench.search(question).candidates if c.passage.document == "town")
    assert [(hop.document, hop.entity) for hop in town.chain] == [
        ("firm", "Marit Oyen"),
        ("person", "Tessfjord"),
    ]
    shorter = workbench.search(question, profile=Profile(hops=2))
    assert town.score > next(c for c in shorter.candidates if c.passage.document == "town").score


@pytest.mark.parametrize("origin", ["llm", "field"])
def test_stated_edges_are_walked_as_far_as_they_are_trusted(holding, origin):
    workbench = holding(
        pump=("Vortan Pump", "The Vortan Pump moves brine at the desalination plant."),
        maker=("Quillon Works", "Quillon Works has its seat in Tessfjord."),
        **RIVERS,
    )

    def maker(confidence):
        with workbench._database.write() as cursor:
            cursor.execute("DELETE FROM edges WHERE origin <> 'text'")
            cursor.execute(
                "INSERT INTO edges (source, target, label, confidence, origin) "
                "VALUES ('quillon works', 'vortan pump', 'makes', ?, ?)",
                [confidence, origin],
            )
            mark_changed(cursor)
        trace = workbench.search("Who makes what moves brine at the desalination plant?")
        return next(c for c in trace.candidates if c.passage.document == "maker")

    sure, doubtful = maker(1.0), maker(0.5)
    if origin == "field":  # only the graph lane walks those
        assert not sure.chain
    else:
        assert (sure.rank, sure.chain[0].edge) == (2, "Quillon Works makes Vortan Pump")
        assert doubtful.lift == pytest.approx(sure.lift / 2)
    named = workbench.search("Vortan Pump", profile=Profile().only("graph"))
    assert named.results[1].graph_path == ("Vortan Pump", "Quillon Works")


def test_a_long_document_that_the_question_names_leaves_room_for_the_next_hop(holding, tmp_path):
    workbench = holding(person=("Marit Oyen", "Marit Oyen studied in Bergen."), **RIVERS)
    sections = "".join(
        f"## Phase {n}\n\nPhase {n} of the work takes a year.\n\n" for n in range(12)
    )
    text = f"# Project Heron\n\nMarit Oyen is the leader.\n\n{sections}"
    workbench.ingest(write(tmp_path, "heron.md", text))
    assert "person" in found(workbench.search("Where did the leader of Project Heron study?"))[:3]


def test_reranking_does_not_bury_the_second_hop(demo):
    trace = demo.search(TWO_HOPS, profile=Profile(rerank=20, rerank_weight=1))
    assert sum(each.rerank is not None for each in trace.candidates) == 20
    assert any(each.rerank_shift for each in trace.candidates)
    assert "people/ingrid-solvang.md" in found(trace)[:2]
