from rag.serve.operations import Service


def test_documents_are_tied_to_their_parties_by_role(look_alikes):
    look_alikes.cards.correct("c2.txt", parties=["ACME WORKS", "Dunmore Ltd"])
    subgraph = Service(look_alikes).party_map()
    acme = [(x.label, x.document) for x in subgraph.edges if x.source == "Acme Works, Inc."]
    assert acme == [("buyer of", "c1.txt"), ("party of", "c2.txt")]
    names = [node.name for node in subgraph.nodes]
    assert len(names) == len(set(names))
    assert not any("Travel" in name for name in names)
