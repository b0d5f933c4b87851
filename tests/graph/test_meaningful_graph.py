import pytest

from rag import NotFoundError, Workbench
from rag.graph.extraction.document_names import DocumentNames
from store.key_value import PREFERENCES
from tests.helpers.files import write

DEAL = """SERVICES AGREEMENT

This Services Agreement (the "Agreement") is made between {0}, a Delaware corporation
(the "Company"), and {1}, an Ohio company (the "Provider").

1. Fees. "Service Fees" means the monthly charges. The Company shall pay the Provider.
The Provider invoices the Service Fees monthly.

2. Notices. Notices go to the Company, Attention: Dana R. Whitlock.
"""


def shown(workbench):
    return {each.name: each.type for each in workbench.graph.search(limit=100)}


@pytest.fixture
def deals(workbench, tmp_path):
    workbench.ingest(write(tmp_path, "a.txt", DEAL.format("Acme Pharma, Inc.", "Borealis LLC")))
    workbench.ingest(write(tmp_path, "b.txt", DEAL.format("Corvid Foods Inc.", "Dunmore LLC")))
    return workbench


def test_a_defined_term_belongs_to_its_document(deals):
    terms = [name for name, type_ in shown(deals).items() if name.startswith("Service Fees")]
    assert [list(deals.graph.about(each).documents) for each in sorted(terms)] == [
        ["a.txt"],
        ["b.txt"],
    ]
    assert {shown(deals)[each] for each in terms} == {"term"}
    assert "term" not in {each.entity.type for each in deals.graph.overview().central}
    assert deals.check().problems == ()


def test_a_bare_term_finds_its_only_definition_and_a_part_number_is_shown(deals, tmp_path):
    with pytest.raises(NotFoundError, match=r"Did you mean.*Service Fees \("):
        deals.graph.about("Service Fees")
    parts = '\n3. Parts. "Spare Parts" means blades of type CB-920, as in Exhibit A-1.\n'
    deals.ingest(write(tmp_path, "c.txt", DEAL.format("Elm Inc.", "Fir LLC") + parts))
    assert list(deals.graph.about("spare parts").documents) == ["c.txt"]
    assert {"CB-920", "A-1"} & shown(deals).keys() == {"CB-920"}


def test_edits_outlast_the_reading_of_their_entity_as_a_term(workbench, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:  # as format 2 read a contract
        patch.setattr(DocumentNames, "of", lambda *_: None)
        workbench.ingest(write(tmp_path, "a.txt", DEAL.format("Acme Pharma, Inc.", "Borealis LLC")))
        workbench.edits.rename("Service Fees", "Monthly Dues")
        workbench.edits.link("Dana R. Whitlock", "approves", "Monthly Dues")
    with workbench._database.write() as cursor:
        PREFERENCES.remove(cursor, "index rules")
    workbench.close()
    with Workbench(workbench.settings) as opened:
        terms = [
            name.partition(" (")[0] for name, type_ in shown(opened).items() if type_ == "term"
        ]
        assert terms == ["Agreement"]
        edges = set(map(str, opened.graph.among().edges))
        assert "Dana R. Whitlock → approves → Monthly Dues" in edges
        assert opened.check().problems == ()


def test_an_entity_is_found_by_the_name_that_it_is_shown_under(deals):
    with deals._database.write() as cursor:  # as when a document spells it best with more words
        cursor.execute("UPDATE names SET surface = 'The State of Ohio' WHERE key = 'ohio'")
    assert deals.graph.about("The State of Ohio").entity.key == "ohio"


def test_the_company_is_its_party(deals):
    edges = set(map(str, deals.graph.among().edges))
    assert "Acme Pharma, Inc. → shall pay → Borealis LLC" in edges
    assert "Corvid Foods Inc. → shall pay → Dunmore LLC" in edges
    types = shown(deals)
    assert "Company" not in types
    assert [types[x] for x in ("Borealis LLC", "Dana R. Whitlock", "Ohio")] == [
        "organisation",
        "person",
        "location",
    ]


def test_namesakes_stay_apart(holding):
    workbench = holding(
        a=("Tom Hale (painter)", "Tom Hale (born 1901) was a painter. He lived in Lima."),
        b=("Tom Hale (sailor)", "Tom Hale (born 1960) is a sailor. He lived in Oslo."),
    )
    around = workbench.graph.neighbourhood("Tom Hale (sailor)")
    assert {each.name for each in around.nodes} == {"Tom Hale (sailor)", "Oslo"}
    assert len(workbench.search("Where did Tom Hale live?").results) == 2
    assert workbench.check().problems == ()


@pytest.mark.parametrize(
    ("sentence", "labelled"),
    [
        (
            "He was married to Teutberga (died 875), daughter of Boso Arles.",
            {"Carl Moe → married to → Teutberga", "Teutberga → daughter of → Boso Arles"},
        ),
        ("If Ann Lee sells Quillon Works, we leave.", set()),
        ("The friends of Ann Lee founded Quillon Works.", set()),
        ("We hear that Ann Lee visited Quillon Works's rival.", set()),
        ("He is a poet who met a man killed by Ann Lee.", set()),
        (
            "He was born in Lima and studied at Quillon College.",
            {"Carl Moe → born in → Lima", "Carl Moe → studied at → Quillon College"},
        ),
    ],
)
def test_an_edge_has_a_label_that_its_sentence_supports_or_none(holding, sentence, labelled):
    edges = holding(a=("Carl Moe", sentence)).graph.among().edges
    assert {str(each) for each in edges if each.label != "mentions"} == labelled


def test_what_earlier_rules_indexed_is_derived_again_at_opening(deals):
    before, settings = shown(deals), deals.settings
    with deals._database.write() as cursor:
        cursor.execute("DELETE FROM name_spans WHERE kind = 'defined'; DELETE FROM mentions")
        PREFERENCES.remove(cursor, "index rules")
    deals.close()
    with Workbench(settings, read_only=True) as reading:
        assert reading.check().problems == ()
    with Workbench(settings) as opened:
        assert shown(opened) == before


def test_what_is_only_reported_asked_or_possible_is_not_stated(holding):
    workbench = holding(
        a="Reports that Paul Stone robbed Jane Hill are false.",
        b="We hear this. Anna Roth may acquire Nordwind Energy.",
        c="We wonder. Did Peter Moss leave Atlas Mining?",
    )
    names = ("Jane Hill", "Nordwind Energy", "Atlas Mining")
    labels = {edge.label for name in names for edge in workbench.graph.neighbourhood(name).edges}
    assert labels <= {"mentions", "may acquire"}
