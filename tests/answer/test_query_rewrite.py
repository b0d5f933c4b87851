"""Follow-ups, compound questions, HyDE and memory."""

import pytest

from rag.answer.query.query_rewrite import split_by_rules

LEADER = "Who leads Project Kestrel?"
DOCTORATE = "Where did Ingrid Solvang earn her doctorate?"


def chat(workbench, *questions, **options):
    conversation = workbench.history.start()
    return [workbench.ask(each, conversation=conversation, **options) for each in questions][-1]


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("Who leads Kestrel, and what is its budget?", 2),
        ("Who leads Kestrel? When did Lantern begin? Where is the factory?", 3),
        ("Which is older, Corvane or Veldmark?", 1),
        ("When and where was the firm founded?", 1),
        ("What is the difference between what Corvane makes and what Veldmark makes?", 1),
        ("Who is the man who sang and who danced?", 1),
    ],
)
def test_only_plain_compounds_are_split(question, count):
    assert len(split_by_rules(question)) == count


@pytest.mark.parametrize(
    ("before", "question", "meant", "said"),
    [
        (LEADER, "Where did she earn her doctorate?", "Ingrid Solvang", "Nordvarre"),
        (LEADER, "What about Project Lantern?", "Who leads Project Lantern?", "Yusuf Tremarne"),
        ("Who leads Project Limpet?", "What is its budget?", "Project Limpet", "3.1 million"),
        ("Who leads Project Limpet?", "What is the budget?", "Project Limpet", "3.1 million"),
        (LEADER, "What is the nightly hotel cap for field work?", "", "per night"),
        (LEADER, "Is it necessary to wear a lifejacket?", "", "lifejacket"),
        (LEADER, "When must employees submit their expense claims?", "", "receipt"),
        ("Who supplies the gearboxes?", "Where are they based?", "Drummock", "Garrowfield"),
    ],
)
def test_without_a_model_entities_are_carried_over(scripted, before, question, meant, said):
    answer = chat(scripted, before, question, mode="quote")
    assert meant in answer.rewrite, answer.rewrite
    assert bool(answer.rewrite) == bool(meant), answer.rewrite
    assert said in answer.text


def test_an_unanswerable_question_does_not_pass_on_the_last_turns_names(scripted):
    assert chat(scripted, LEADER, "How do I bake sourdough bread?", mode="quote").layer == "refused"


def test_each_part_has_its_own_search_sources_and_reply(demo):
    answer = demo.ask("Who leads Project Kestrel, and where did she study? What is Peru's capital?")
    leader, study, peru = answer.parts
    assert [part.layer for part in answer.parts] == ["quoted", "quoted", "refused"]
    assert leader.trace.query == LEADER
    assert "Ingrid Solvang" in study.trace.query
    assert "Nordvarre" in study.text
    assert peru.near_misses
    assert [source.number for source in answer.sources] == list(range(1, len(answer.sources) + 1))


def test_one_call_rewrites_a_follow_up_and_both_wordings_are_searched(scripted, fake_ollama):
    fake_ollama.pieces = ["Ingrid Solvang leads the project. [1] She is 99. [1]"]
    fake_ollama.plan = {"standalone": DOCTORATE, "parts": []}
    question = "Where did she earn her doctorate?"
    answer = chat(scripted, LEADER, question, settings={"llm": {"planning_model": "tiny"}})
    assert [each["model"] for each in fake_ollama.requests if each.get("format")] == ["tiny"]
    assert (answer.question, answer.rewrite) == (question, DOCTORATE)
    profile = scripted.profile().for_answers()
    searches = [scripted.search(x, profile=profile).candidates for x in (question, DOCTORATE)]
    for result in answer.trace.results:
        own = (c.score for each in searches for c in each if c.passage == result.passage)
        assert result.score == max(own)
    prompt = answer.prompt[1]["content"]
    assert f"User: {LEADER}\nAssistant: Ingrid Solvang leads the project.\n" in prompt
    assert "She is 99" not in prompt


def test_the_model_splits_what_rules_cannot(scripted, fake_ollama):
    parts = [LEADER, "Who leads Project Lantern?"]
    fake_ollama.pieces, fake_ollama.plan = ["No idea."], {"standalone": "", "parts": parts}
    answer = scripted.ask("Who leads Project Kestrel and Project Lantern?")
    assert [part.question for part in answer.parts] == parts


@pytest.mark.parametrize("plan", [{"standalone": "Where was Marie Curie born?", "parts": []}, [1]])
def test_a_wrong_rewrite_gives_way_to_the_rules(scripted, fake_ollama, plan):
    fake_ollama.pieces, fake_ollama.plan = ["Ingrid Solvang leads the project. [1]"], plan
    answer = chat(scripted, LEADER, "Where did she study?")
    assert answer.rewrite == "Where did Ingrid Solvang study?"
    assert "so rules were used" in " ".join(answer.notes)


def test_a_rewrite_can_be_given(demo):
    answer = demo.ask("And her doctorate?", mode="quote", rewrite=DOCTORATE)
    assert answer.trace.query == DOCTORATE
    assert "Nordvarre" in answer.text


@pytest.mark.parametrize(("collection", "calls"), [("demo", 1), ("another", 0)])
def test_hyde_searches_only_the_collections_that_have_it(scripted, fake_ollama, collection, calls):
    fake_ollama.pieces = ["Soak the sensor in white vinegar to remove marine growth."]
    answer = scripted.ask(LEADER, mode="quote", settings={"answer": {"hyde": [collection]}})
    assert len(fake_ollama.requests) == calls
    assert any("vinegar" in each.passage.text for each in answer.trace.results) == bool(calls)
    assert "Ingrid Solvang" in answer.text


def test_three_turns_are_told_in_full_and_older_ones_in_brief(scripted, fake_ollama):
    conversation, names = scripted.history.start(), ("Kestrel", "Lantern", "Limpet", "Petrel")
    for name in names:
        scripted.ask(f"Who leads Project {name}?", mode="quote", conversation=conversation)
    fake_ollama.pieces = ["No idea."]
    answer = scripted.ask(DOCTORATE, conversation=conversation, rewrite=DOCTORATE)
    prompt = answer.prompt[1]["content"]
    assert prompt.count("User: Who leads") == 3
    assert f"in brief: {LEADER}" in prompt


def test_another_conversation_is_recalled_but_is_no_source(scripted, fake_ollama):
    for question in (LEADER, "What is the nightly hotel cap for field work?"):
        chat(scripted, question, mode="quote")
    fake_ollama.pieces, question = ["No idea."], "Who is the leader of Project Kestrel?"
    assert "another conversation" not in scripted.ask(question).prompt[1]["content"]
    answer = scripted.ask(question, settings={"answer": {"recall": True}})
    assert answer.prompt[1]["content"].count("In another conversation") == 1
    assert LEADER in answer.notes[0]
    assert [source.passage for source in answer.sources] == answer.trace.passages


def test_the_two_parties_of_an_agreement_cost_no_call_to_plan(scripted, fake_ollama):
    fake_ollama.pieces = ["It is five years [1]."]
    scripted.ask("How long is the warranty in the agreement between Halden Tidal and Corvane?")
    assert ["format" in each for each in fake_ollama.requests] == [False]
