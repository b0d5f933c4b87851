"""Searching, walking and surveying the graph, and taking it out."""

import json
from dataclasses import replace
from io import BytesIO
from random import Random

import networkx as nx
import pytest

from rag import NotFoundError, SettingsError
from tests.helpers.files import write

CONTRACT = """# Supply Agreement

This is made between Acme Pharma, Inc., a Delaware corporation ("Acme"), \
and Borealis Labs, Inc. ("Borealis").

## 3. PRODUCT DEVELOPMENT

3.1 Effect of Termination. Acme shall pay Borealis in March, as Section 4 and Exhibit A say,
and shall Market the Products.
NEITHER PARTY SHALL BE LIABLE FOR ANY INDIRECT, SPECIAL, INCIDENTAL OR EXEMPLARY DAMAGES.

## References

Carl Writer, Handbook of Things, Dorling Press. Retrieved as PDF.
"""


def names(subgraph):
    return [node.name for node in subgraph.nodes]


@pytest.mark.parametrize("typed", ["ingrid solvang", "Solvang", "Ingird Solvnag", "solvagn"])
def test_an_entity_is_found_despite_typos(demo, typed):
    assert demo.graph.search(typed)[0].name == "Ingrid Solvang"


def test_two_entities_that_are_spelt_alike_are_told_apart(holding):
    graph = holding(
        a=("HT-1500", "The HT-1500 hums. Ann Lee likes the HT-1500, and she sells the HT-1500."),
        b="In the end, Carl Moe broke the HT1500.",
    ).graph
    assert [each.name for each in graph.search("HT 1500")][:2] == ["HT-1500", "HT1500"]
    assert [str(each) for each in graph.neighbourhood("HT1500").edges] == [
        "Carl Moe → broke → HT1500"
    ]


def test_graphml_leaves_out_what_xml_cannot_hold(demo):
    found = demo.graph.neighbourhood("Ingrid Solvang", limit=2)
    found = replace(found, edges=(replace(found.edges[0], label="a\x1b\x00b"),))
    graph = nx.read_graphml(BytesIO(demo.graph.export(found, "graphml")))
    assert [label for *_, label in graph.edges(data="label")] == ["ab"]


def test_an_unknown_name_gets_a_suggestion(demo):
    assert demo.graph.search("zzqx") == []
    with pytest.raises(NotFoundError, match="Did you mean Project Kestrel"):
        demo.graph.neighbourhood("Project Kestral")


def test_the_text_gives_types(demo):
    expected = {
        "Ingrid Solvang": "person",
        "University of Nordvarre": "organisation",
        "Drummock Gearworks": "organisation",
        "Halden Tidal": "organisation",
        "Port Averil": "location",
        "Port Averil Chamber Orchestra": "organisation",
        "HT-1500": "technology",
    }
    assert {name: demo.graph.about(name).entity.type for name in expected} == expected


def test_boilerplate_is_not_shown_as_entities(workbench, tmp_path):
    workbench.ingest(write(tmp_path, "terms.md", CONTRACT))
    shown = {entity.name for entity in workbench.graph.search(limit=100)}
    assert shown == {"Acme Pharma, Inc.", "Borealis Labs, Inc.", "Delaware"}
    edges = map(str, workbench.graph.among().edges)
    assert "Acme Pharma, Inc. → shall pay → Borealis Labs, Inc." in edges


def test_a_statutes_source_note_shows_no_entities(holding):
    note = "It was added by Pub. L. 104, on Sept. 21, 1996, in 110 Stat. 2419, for Ann Lee."
    shown = {entity.name for entity in holding(a=note).graph.search(limit=100)}
    assert "Ann Lee" in shown
    assert shown & {"Pub", "Sept", "Stat"} == set()


def test_a_list_shares_its_label(holding):
    graph = holding(a=("Sea Song", "It is a film starring Ann Lee, Bob Ray and Cy Young.")).graph
    assert {edge.label for edge in graph.neighbourhood("Sea Song").edges} == {"is a film starring"}


def test_a_hub_shows_its_best_neighbours_and_expands(demo):
    whole = demo.graph.neighbourhood("Halden Tidal")
    few = demo.graph.neighbourhood("Halden Tidal", neighbours=5)
    assert len(few.nodes) == 6
    assert few.nodes[0].more == len(whole.nodes) - 6
    assert whole.nodes[0].more == 0
    more = demo.graph.neighbourhood("Halden Tidal", neighbours=5, expand=["Halden Tidal"])
    assert names(more)[:6] == names(few)
    assert len(more.nodes) == 21


def test_filters_narrow_the_walk(demo):
    def around(**filters):
        return demo.graph.neighbourhood("Project Kestrel", depth=2, **filters)

    assert {node.type for node in around(type="person").nodes[1:]} == {"person"}
    assert around(type="Person", document="kestrel.md") == around(
        type="person", document="projects/kestrel.md"
    )
    with pytest.raises(NotFoundError, match="No file"):
        around(document="nope.md")
    assert {e.document for e in around(document="projects/kestrel.md").edges} == {
        "projects/kestrel.md"
    }
    assert {"develop" in edge.label for edge in around(relation="Develop").edges} == {True}
    assert min(edge.confidence for edge in around(confidence=0.8).edges) == 0.8
    assert names(around(origin="llm")) == ["Project Kestrel"]
    with pytest.raises(SettingsError, match="text, llm, field, person"):
        around(origin="rumour")


def test_paths_are_as_short_as_networkx_finds_and_each_step_has_evidence(demo):
    whole = demo.graph.among()
    reference = nx.Graph((edge.source, edge.target) for edge in whole.edges)
    random = Random(0)
    for start, goal in (random.sample(sorted(reference), 2) for _ in range(15)):
        paths = demo.graph.paths(start, goal)
        assert bool(paths) == nx.has_path(reference, start, goal)
        for path in paths:
            assert names(path) in list(nx.all_shortest_paths(reference, start, goal))
            assert all(step.evidence and step.document for step in path.steps)
    assert demo.graph.paths("Project Kestrel", "Port Averil", origin="person") == []


def test_the_overview_ranks_and_groups_every_linked_entity(demo, workbench):
    overview = demo.graph.overview()
    assert overview.central[0].entity.name == "Halden Tidal"
    assert overview.central[0].betweenness == max(each.betweenness for each in overview.central)
    assert sum(each.pagerank for each in overview.central) == pytest.approx(1)
    assert len(overview.communities) > 3
    assert all(each.entity in overview.communities[each.community] for each in overview.central)
    assert workbench.graph.overview().central == ()


def test_a_search_has_a_subgraph_with_its_chain_marked(demo):
    trace = demo.search("Where did the leader of Project Kestrel earn her doctorate?")
    subgraph = demo.graph.of_search(trace)
    roles = {node.name: node.role for node in subgraph.nodes}
    assert (roles["Project Kestrel"], roles["Ingrid Solvang"]) == ("question", "chain")
    assert roles["University of Nordvarre"] == ""
    marked = [{e.source, e.target} for e in subgraph.edges if e.is_highlighted]
    assert {"Project Kestrel", "Ingrid Solvang"} in marked


def test_exports_hold_the_evidence_and_no_name_is_markup(holding):
    title = "</script><b>Acme & Sons"
    graph = holding(a=(title, "It was founded by Ada Byron.")).graph
    subgraph = graph.among()
    [edge] = json.loads(graph.export(subgraph, "json"))["edges"]
    assert (edge["source"], edge["evidence"]) == (title, "It was founded by Ada Byron.")
    read = nx.read_graphml(BytesIO(graph.export(subgraph, "graphml")))
    assert read.edges[title, "Ada Byron"]["label"] == edge["label"] == "founded by"
    assert graph.export(subgraph, "html").count(b"</script>") == 1


def test_a_name_that_opens_a_clause_is_not_labelled_with_the_last_one(holding):
    text = "At the yard, Corvane Works makes the blades, and Drummock Gears supplies the gearbox."
    edges = holding(a=("Sea Song", text)).graph.neighbourhood("Drummock Gears", depth=1).edges
    labels = [edge.label for edge in edges if "→ Drummock Gears" in str(edge)]
    assert labels == ["mentions", "mentions"]
