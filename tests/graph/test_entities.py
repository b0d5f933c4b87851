import pytest

FILLER = "The weather stayed dry all week."


def entity_of(workbench, query):
    [entity] = workbench.search(query).entities
    return entity


def mentioning(workbench, name):
    trace = workbench.search(name, profile=workbench.profile().only("graph").replace(graph_depth=0))
    return {each.passage.document for each in trace.candidates}


def test_an_acronym_stands_for_its_long_form_in_other_documents(holding):
    workbench = holding(
        a="We use Machine Learning (ML) daily.", b="Our budget for ML grew.", c=FILLER
    )
    assert entity_of(workbench, "What about ML?") == "Machine Learning"
    assert mentioning(workbench, "machine learning") == {"a", "b"}


def test_an_acronym_with_two_meanings_is_an_alias_of_neither(holding):
    workbench = holding(a="We use Machine Learning (ML).", b="They prefer Maximum Likelihood (ML).")
    assert mentioning(workbench, "Machine Learning") == {"a"}


def test_a_surname_stands_for_the_full_name_before_it(holding):
    workbench = holding(a="We hired Marit Oyen in May. Later Oyen founded Quillon Works.")
    edges = workbench.graph.neighbourhood("Quillon Works").edges
    assert ("Marit Oyen", "founded") in {(edge.source, edge.label) for edge in edges}


def test_a_name_is_found_without_its_middle_name(holding):
    workbench = holding(
        a=("Marit Ingeborg Oyen", "She is an engineer."),
        b="The prize went to Marit Oyen.",
        c=FILLER,
    )
    assert mentioning(workbench, "Marit Ingeborg Oyen") == {"a", "b"}


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("Delivery Point", '"Delivery Point" means the quay.', "Risk ends at the Delivery Point."),
        ("HT1500", "We built the HT-1500 here.", "Order the HT1500 today."),
        (
            "gradient descent",
            "We train with gradient descent.",
            "The cost of gradient descent is low.",
        ),
        ("北京大学", "他在北京大学工作了很多年。", "她是北京大学的学生。"),
        ("张明远", "星河项目由张明远负责。", "张明远毕业于清华大学。"),
        ("Sparkle Services", "We pay Sparkle Services Ltd.", "We like Sparkle Services."),
        ("Blade Set", '"Blade Set" means three blades.', "We ordered two Blade Sets."),
        ("カワサキ", "カワサキは新しい工場を建てました。", "私はカワサキで働いています。"),
    ],
)
def test_terms_codes_phrases_and_caseless_names_join_documents(holding, name, one, other):
    assert mentioning(holding(a=one, b=other, c=FILLER), name) == {"a", "b"}


def test_a_defined_party_is_the_company_and_not_its_town(holding):
    text = 'It binds Halden Tidal Limited, of Port Averil (the "Buyer"). The Buyer pays Marit Oyen.'
    edges = holding(a=text).graph.neighbourhood("Marit Oyen").edges
    assert ("Halden Tidal", "pays") in {(edge.source, edge.label) for edge in edges}


def test_an_acronym_that_spells_a_function_word_needs_its_capitals(holding):
    workbench = holding(a="The World Health Organization (WHO) met.", b="Who knows? Nobody does.")
    assert mentioning(workbench, "WHO") == {"a"}
    assert workbench.search("Who met?").entities == ()
